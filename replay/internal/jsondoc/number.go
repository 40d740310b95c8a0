package jsondoc

import (
	"math"
	"strconv"
	"strings"
)

// number keeps an integer of 64 bits exact, and makes anything else a double.
func number(literal string) (*Node, error) {
	if !strings.ContainsAny(literal, ".eE") && literal != "-0" {
		_, notUnsigned := strconv.ParseUint(literal, 10, 64)
		if _, notSigned := strconv.ParseInt(literal, 10, 64); notUnsigned == nil || notSigned == nil {
			return &Node{scalar: literal}, nil
		}
	}
	digits, negative := strings.CutPrefix(literal, "-")
	f := readDouble(digits)
	if math.IsInf(f, 0) {
		return nil, ErrInvalid
	}
	if negative {
		f = -f
	}
	node := &Node{scalar: printDouble(f)}
	if again := readDouble(strings.TrimPrefix(node.scalar, "-")); again != math.Abs(f) {
		node.literal = literal
	}
	return node, nil
}

// readDouble gathers digits until 64 bits are full, and scales once by a power of ten.
func readDouble(literal string) float64 {
	mantissa, written, _ := strings.Cut(strings.ToLower(literal), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	exponent, _ := strconv.ParseInt(written, 10, 32) // 0 if there is none, and clamped if it is huge

	var gathered uint64
	gather := func(digits string) (taken int) {
		for ; taken < len(digits); taken++ {
			digit := uint64(digits[taken] - '0')
			if gathered > (math.MaxUint64-digit)/10 {
				break
			}
			gathered = gathered*10 + digit
		}
		return taken
	}
	exponent += int64(len(whole) - gather(whole))
	exponent -= int64(gather(fraction))

	f := float64(gathered)
	for ; exponent < -308 && f != 0; exponent += 308 {
		f /= 1e308
	}
	switch {
	case f == 0:
		return 0
	case exponent < 0:
		return f / powerOfTen(-exponent)
	}
	return f * powerOfTen(exponent)
}

// powerOfTen is the nearest double, which math.Pow10 is not.
func powerOfTen(n int64) float64 {
	power, _ := strconv.ParseFloat("1e"+strconv.FormatInt(n, 10), 64) // infinity past the range
	return power
}

func printDouble(f float64) string {
	if size := math.Abs(f); size != 0 && (size < 1e-5 || size >= 1e16) {
		return strings.Replace(strconv.FormatFloat(f, 'e', -1, 64), "e-0", "e-", 1)
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}
