package jsondoc

import (
	"math"
	"strconv"
	"strings"
)

// maxExponent is the largest power of ten that a float64 can hold.
const maxExponent = 308

// serde_json prints a float with an exponent if its magnitude is outside this range.
const (
	smallestPlainFloat = 1e-5
	plainFloatLimit    = 1e16
)

// parseNumber reads a JSON number. An integer that fits in 64 bits stays exact. Any other number becomes a float64.
func parseNumber(text string) (*Node, error) {
	if isExactInteger(text) {
		return &Node{scalar: text}, nil
	}
	unsigned, negative := strings.CutPrefix(text, "-")
	magnitude := parseFloatLikeSerde(unsigned)
	if math.IsInf(magnitude, 0) {
		return nil, errInvalid
	}
	printed := formatFloat(magnitude)
	node := &Node{scalar: printed}
	if negative {
		node.scalar = "-" + printed
	}
	if parseFloatLikeSerde(printed) != magnitude {
		node.original = text
	}
	return node, nil
}

func isExactInteger(text string) bool {
	if strings.ContainsAny(text, ".eE") || text == "-0" {
		return false
	}
	_, unsignedErr := strconv.ParseUint(text, 10, 64)
	_, signedErr := strconv.ParseInt(text, 10, 64)
	return unsignedErr == nil || signedErr == nil
}

// parseFloatLikeSerde reads a number that has no sign. It collects as many digits as fit in a uint64, and then
// multiplies or divides by a power of ten. The last digit of the result can differ from strconv's, which is exact.
func parseFloatLikeSerde(text string) float64 {
	mantissa, exponentText, _ := strings.Cut(strings.ToLower(text), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	exponent, _ := strconv.ParseInt(exponentText, 10, 32) // 0 if there is none, and clamped if it is huge

	significand, wholeDigitsUsed := appendDigits(0, whole)
	significand, fractionDigitsUsed := appendDigits(significand, fraction)
	exponent += int64(len(whole) - wholeDigitsUsed)
	exponent -= int64(fractionDigitsUsed)

	value := float64(significand)
	for ; exponent < -maxExponent && value != 0; exponent += maxExponent {
		value /= powerOfTen(maxExponent)
	}
	switch {
	case value == 0:
		return 0
	case exponent < 0:
		return value / powerOfTen(-exponent)
	}
	return value * powerOfTen(exponent)
}

// appendDigits adds decimal digits to the end of a number, and stops before the number would overflow.
func appendDigits(number uint64, digits string) (result uint64, used int) {
	for ; used < len(digits); used++ {
		digit := uint64(digits[used] - '0')
		if number > (math.MaxUint64-digit)/10 {
			break
		}
		number = number*10 + digit
	}
	return number, used
}

// powerOfTen returns the float64 that is nearest to 10^n. The result of math.Pow10 is not always the nearest.
func powerOfTen(n int64) float64 {
	power, _ := strconv.ParseFloat("1e"+strconv.FormatInt(n, 10), 64) // infinity if n is too large
	return power
}

// formatFloat prints a number that has no sign as serde_json does: "3.0", "0.00001", "1e-6", "1e+16".
func formatFloat(value float64) string {
	if value != 0 && (value < smallestPlainFloat || value >= plainFloatLimit) {
		return strings.Replace(strconv.FormatFloat(value, 'e', -1, 64), "e-0", "e-", 1)
	}
	text := strconv.FormatFloat(value, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}
