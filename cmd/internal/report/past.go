package report

import (
	"fmt"

	"recached/inspect"
	"recached/internal/words"
)

// DescribePast says what a view of the past leaves out, and how far it can be trusted.
func DescribePast(past *inspect.Past) (leftOut, limits string) {
	leftOut = fmt.Sprintf("The cache as it was at %s, without %s and %s made later.",
		words.Moment(past.Time), words.Count(past.LaterRows, "log row"), words.Count(past.LaterWrites, "pending write"))
	limits = fmt.Sprintf("The log reaches from %s to %s. ", words.Moment(past.LogFrom), words.Moment(past.LogTo)) +
		"Writes that the server has answered since do not show as pending."
	if past.UndatedWrites > 0 {
		limits += " " + words.Counted(past.UndatedWrites, "pending write", "has", "have") +
			" no certain time, and may be later."
	}
	return leftOut, limits
}
