package engine

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// ParseScore reads a decimal float as Rust does: without hex or underscores, and with a signed NaN.
func ParseScore(text string) (float64, bool) {
	if strings.EqualFold(text, "-nan") || strings.EqualFold(text, "+nan") {
		return math.NaN(), true
	}
	score, err := strconv.ParseFloat(text, 64)
	return score, (err == nil || errors.Is(err, strconv.ErrRange)) && !strings.ContainsAny(text, "xX_")
}

// PrintScore gives the shortest digits, never with an exponent.
func PrintScore(score float64) string {
	switch {
	case math.IsInf(score, 1):
		return "inf"
	case math.IsInf(score, -1):
		return "-inf"
	case score == 0:
		return "0"
	}
	return strconv.FormatFloat(score, 'f', -1, 64)
}
