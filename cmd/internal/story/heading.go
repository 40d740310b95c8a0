package story

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A sentence makes no good heading if it has more characters than maxHeadline, or fewer words of its own than
// minHeadlineWords. The finding's title is then used.
const maxHeadline, minHeadlineWords = 110, 4

var plainWord = regexp.MustCompile(`[[:alnum:]]+`)

// showsDoubt matches a sentence that already says that it is not certain.
var showsDoubt = regexp.MustCompile(`(?i)\b(seems?|may|might|if|probably|would)\b`)

// Heading splits the finding's message into a heading and the rest. A heading is often read alone,
// so that of an uncertain problem says that it is uncertain.
func (f *Finding) Heading() (heading, rest string) {
	heading, rest = splitFirstSentence(f.Message)
	if !f.IsProblem() {
		return heading, rest
	}
	saysLittle := len(plainWord.FindAllString(withoutQuotes(heading), -1)) < minHeadlineWords
	onlyNamesKeys := f.ID == "outbox-tab-order"
	if saysLittle || onlyNamesKeys || utf8.RuneCountInString(heading) > maxHeadline {
		heading, rest = f.Definition.Title+".", f.Message
	}
	isFact := f.ID == "write-lost" && f.IsPossibleLoss() // it says only where the writes are
	if !f.Certain && !isFact && !showsDoubt.MatchString(withoutQuotes(heading)) {
		heading = "It seems that " + lowerFirst(heading)
	}
	return heading, rest
}

// splitFirstSentence ends the first sentence at a full stop that is not in a quoted key, or before its evidence.
func splitFirstSentence(message string) (first, rest string) {
	const evidenceStart = ", going by its "
	plain := withoutQuotes(message)
	if end := strings.Index(plain, evidenceStart); end >= 0 {
		return message[:end] + ".", "That is going by the server's " + message[end+len(evidenceStart):]
	}
	if end := strings.Index(plain, ". "); end >= 0 {
		return message[:end+1], message[end+2:]
	}
	return message, ""
}

var quotedText = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"`)

// withoutQuotes blanks out the user's text in a message, so that it cannot be taken for the message's own words.
func withoutQuotes(message string) string {
	return quotedText.ReplaceAllStringFunc(message, func(quoted string) string { return strings.Repeat("_", len(quoted)) })
}

// lowerFirst lowers the first letter of a sentence, unless its first word is a name such as SDK or HoldSend.
func lowerFirst(sentence string) string {
	first, size := utf8.DecodeRuneInString(sentence)
	restOfWord, _, _ := strings.Cut(sentence[size:], " ")
	if size == 0 || restOfWord != strings.ToLower(restOfWord) {
		return sentence
	}
	return string(unicode.ToLower(first)) + sentence[size:]
}
