package replay

import (
	"slices"
	"strings"
)

// Size returns the number of bytes in a string or a document, or in all the parts of a collection together.
func (v *Value) Size() int {
	size := len(v.Text)
	for _, item := range v.Items {
		size += len(item)
	}
	return size
}

// Contains reports whether a string, a document, or any one part of a collection has a text in it, in any case.
func (v *Value) Contains(text string) bool {
	text = strings.ToLower(text)
	hasText := func(part string) bool { return strings.Contains(strings.ToLower(part), text) }
	return hasText(v.Text) || slices.ContainsFunc(v.Items, hasText)
}
