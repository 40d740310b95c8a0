package html

import (
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"recached/cmd/internal/story"
	"recached/cmd/internal/view"
	"recached/internal/words"
)

// How many characters of the user's text are shown.
const (
	maxName     = 120
	maxValue    = 300
	maxItem     = 60
	maxSentence = 600
	// maxInIndex is for the entries that only the search shows, of which there may be thousands.
	maxInIndex = 100
)

// tabIDLength is how much of a tab id is enough to tell tabs apart.
const tabIDLength = 8

// shorten cuts the user's text to a length, and makes its invisible characters visible.
func shorten(text string, limit int) string {
	return view.Escape(words.Literal(words.Clip(text, limit)))
}

// shortenMessage is [shorten] for a text in which the user's backslashes have been doubled already.
func shortenMessage(text string, limit int) string { return view.Escape(words.Clip(text, limit)) }

// sentence makes a sentence of a message that may start in lower case, and may quote the user's text.
func sentence(text string) string {
	if text == "" {
		return ""
	}
	text = shortenMessage(text, maxSentence)
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(text[size:], ".") + "."
}

// A span is a part of a sentence, which may be a command.
type span struct {
	Text   string
	IsCode bool
}

// codeInProse matches a command in backquotes, or a flag.
var codeInProse = regexp.MustCompile("`[^`]+`|\\B--[a-z][a-z-]*")

// spans splits a text around the commands and flags that it names.
func spans(text string) (parts []span) {
	done := 0
	for _, match := range codeInProse.FindAllStringIndex(text, -1) {
		code := strings.Trim(text[match[0]:match[1]], "`")
		parts = append(parts, span{Text: text[done:match[0]]}, span{Text: code, IsCode: true})
		done = match[1]
	}
	return append(parts, span{Text: text[done:]})
}

// argumentsText joins the arguments that follow a command's key.
func argumentsText(command []string, limit int) string {
	const first = 2
	return joinSome(len(command)-first, " ", limit, func(i int) string {
		return words.Argument(command[0], first+i, len(command), words.Clip(command[first+i], limit))
	})
}

// joinSome joins the texts of count items, and stops once it has passed the limit.
func joinSome(count int, separator string, limit int, textOf func(i int) string) string {
	var texts []string
	for i := range count {
		if limit <= 0 {
			texts = append(texts, "…")
			break
		}
		text := textOf(i)
		texts = append(texts, text)
		limit -= utf8.RuneCountInString(text) + len(separator)
	}
	return view.Escape(strings.Join(texts, separator))
}

func itemsText(items []string, limit int) string {
	return joinSome(len(items), ", ", limit, func(i int) string { return words.Part(words.Clip(items[i], maxItem), ",") })
}

// pairsText joins a hash's fields and their values, or a sorted set's members and their scores.
func pairsText(items []string, limit int) string {
	return joinSome(len(items)/2, ", ", limit, func(i int) string {
		name, value := words.Clip(items[2*i], maxItem), words.Clip(items[2*i+1], maxItem)
		separator := ": "
		if strings.Contains(name, ",") {
			separator = ","
		}
		return words.Part(name, separator) + ": " + words.Part(value, ",")
	})
}

// A valueText is a key's value on one line. Note is a remark in the page's own words, such as "absent".
type valueText struct{ Text, Note string }

func describeValue(value *story.Value, limit int) valueText {
	if value == nil {
		return valueText{Note: "absent"}
	}
	var text string
	var notes []string
	more := value.MoreItems
	switch value.Type {
	case "list":
		text = "[" + itemsText(value.Items, limit) + "]"
	case "set":
		text = "{" + itemsText(value.Items, limit) + "}"
	case "hash", "zset":
		text = "{" + pairsText(value.Items, limit) + "}"
		more /= 2
	case "json": // in a document, a backslash always starts an escape
		text = shortenMessage(value.Text, limit)
	default:
		text = shorten(value.Text, limit)
	}
	if text == "" {
		notes = append(notes, "empty")
	} else if words.Clip(value.Text, limit) != value.Text {
		notes = append(notes, words.Size(int64(len(value.Text)))+" in all")
	}
	if more > 0 {
		notes = append(notes, "and "+words.Number(more)+" more")
	}
	if value.Expired {
		notes = append(notes, "expired "+words.Millis(value.Deadline))
	} else if value.Deadline > 0 {
		notes = append(notes, "expires "+words.Millis(value.Deadline))
	}
	return valueText{Text: text, Note: strings.Join(notes, "; ")}
}

const (
	dateLayout  = "2 Jan 2006"
	clockLayout = "15:04:05"
)

func moment(t time.Time) string { return t.UTC().Format(dateLayout + ", " + clockLayout) }

// timeBetween says how far apart two times are. A time.Duration cannot hold much more than two centuries.
func timeBetween(earlier, later time.Time) string {
	const manyYears = 3
	if years := later.Year() - earlier.Year(); years >= manyYears {
		return "~" + words.Number(years) + "y"
	}
	return words.Span(later.Sub(earlier))
}
