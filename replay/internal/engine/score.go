package engine

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// ParseScore reads the score of a sorted set's member, and reports whether it is valid. It follows Rust,
// which unlike Go allows a sign before "nan", and allows neither hexadecimal nor underscores.
func ParseScore(text string) (float64, bool) {
	if strings.EqualFold(text, "-nan") || strings.EqualFold(text, "+nan") {
		return math.NaN(), true
	}
	score, err := strconv.ParseFloat(text, 64)
	isNumber := err == nil || errors.Is(err, strconv.ErrRange) // a number that is too large becomes infinity
	return score, isNumber && !strings.ContainsAny(text, "xX_")
}

// FormatScore prints a score as Recached does: with the fewest digits that identify it, and no exponent.
func FormatScore(score float64) string {
	switch {
	case math.IsInf(score, 1):
		return "inf"
	case math.IsInf(score, -1):
		return "-inf"
	case score == 0: // negative zero too
		return "0"
	}
	return strconv.FormatFloat(score, 'f', -1, 64)
}
