package replay

import (
	"unicode/utf8"

	"recached/internal/words"
)

const (
	// maxShort is the length up to which two texts are shown whole, and not only where they differ.
	maxShort = 16
	// maxContext is how many bytes that two texts share are shown beside the place where they differ.
	maxContext = 16
)

// replacementText shows two different texts. Of long ones, it leaves out the start and the end that they share.
func replacementText(before, after string, show func(string) string) string {
	head, tail := 0, 0
	if max(len(before), len(after)) > maxShort {
		head = sharedHead(before, after)
		tail = sharedTail(before[head:], after[head:])
	}
	excerpt := func(text string) string {
		middle := text[head : len(text)-tail]
		if head > 0 {
			middle = "…" + middle
		}
		if tail > 0 {
			middle += "…"
		}
		return show(words.Clip(middle, maxShown))
	}
	return excerpt(before) + " → " + excerpt(after)
}

// sharedHead returns how many bytes can be left out at the start of both texts, without cutting a short word.
func sharedHead(a, b string) int {
	shared := 0
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	head := shared
	if head > 0 && head == min(len(a), len(b)) {
		head-- // or nothing would be left of the shorter text
	}
	for head > 0 && !isWordBreak(a[head-1]) && (shared-head < maxContext || !utf8.RuneStart(a[head])) {
		head--
	}
	return head
}

// sharedTail is [sharedHead] for the end of both texts.
func sharedTail(a, b string) int {
	shared := 0
	for shared < min(len(a), len(b)) && a[len(a)-1-shared] == b[len(b)-1-shared] {
		shared++
	}
	tail := shared
	for tail > 0 && !isWordBreak(a[len(a)-tail]) && (shared-tail < maxContext || !utf8.RuneStart(a[len(a)-tail])) {
		tail--
	}
	return tail
}

// isWordBreak reports whether a byte separates the words of a text, or the fields of JSON.
func isWordBreak(char byte) bool { return char == ' ' || char == ',' || char == '\n' }
