package text

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"recached/cmd/internal/view"
	"recached/internal/words"
	"recached/replay"
)

// An id that is longer than longID, such as a UUID, is shown on a terminal by its first shortID characters.
const (
	longID  = 12
	shortID = 8
)

func idCell(p *view.Printer, id *replay.Bytes) string {
	if id == nil {
		return ""
	}
	if p.OnTerminal() && len(*id) > longID {
		// The shortened id gets no ellipsis, so that it can be copied into repair --drop, which accepts a prefix.
		return words.Literal(strings.TrimSuffix(words.Clip(string(*id), shortID), "…"))
	}
	return words.Literal(string(*id))
}

func exactTime(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

// ageCell gives a terminal the age of a write at the time being checked, and a pipe the time of the write.
func ageCell(p *view.Printer, written *time.Time, at time.Time) string {
	switch {
	case written == nil:
		return ""
	case !p.OnTerminal():
		return exactTime(*written)
	case written.After(at):
		return "in " + words.Span(written.Sub(at))
	}
	return words.Span(at.Sub(*written))
}

// expiryCell gives a terminal the time until a key expires, and a pipe the expiry time itself.
func expiryCell(p *view.Printer, value *replay.Value, at time.Time) string {
	// A time.Duration cannot hold much more than this.
	const century = 100 * 365 * 24 * time.Hour
	if value == nil || value.Deadline == 0 {
		return ""
	}
	if value.Deadline > words.LastMillis {
		return words.Millis(value.Deadline)
	}
	expiry := time.UnixMilli(int64(value.Deadline))
	if left := expiry.Sub(at); p.OnTerminal() && left < century {
		return words.Span(left)
	}
	return exactTime(expiry)
}

// commandCells splits a command into its name, its key and its other arguments.
// If a row holds no valid command, its raw bytes are shown as the arguments.
func commandCells(command []replay.Bytes, raw *replay.Bytes) (name, key, arguments string) {
	switch len(command) {
	case 0:
		if raw == nil {
			return "?", "", ""
		}
		return "?", "", words.Literal(string(*raw))
	case 1:
		return words.Literal(string(command[0])), "", ""
	}
	name = string(command[0])
	rest := make([]string, 0, len(command)-2)
	for i := 2; i < len(command); i++ {
		rest = append(rest, words.Argument(name, i, len(command), string(command[i])))
	}
	return words.Literal(name), words.Literal(string(command[1])), strings.Join(rest, " ")
}

// commandCell gives a whole command in one cell.
func commandCell(command []replay.Bytes, raw *replay.Bytes) string {
	name, key, arguments := commandCells(command, raw)
	if len(command) > 1 {
		key = words.Part(string(command[1]), " ")
	}
	return strings.TrimSpace(name + " " + key + " " + arguments)
}

// valueCell gives a key's value on one line.
func valueCell(value *replay.Value) string {
	if value == nil {
		return "(absent)"
	}
	switch value.Type {
	case "list":
		return "[" + strings.Join(itemTexts(value.Items), ", ") + "]"
	case "set":
		return "{" + strings.Join(itemTexts(value.Items), ", ") + "}"
	case "hash", "zset":
		var pairs []string
		for pair := range slices.Chunk(value.Items, 2) {
			pairs = append(pairs, fieldNameText(pair[0])+": "+words.Part(pair[1], ","))
		}
		return "{" + strings.Join(pairs, ", ") + "}"
	case "json":
		return value.Text // in a document, a backslash always starts an escape
	}
	return words.Literal(value.Text)
}

func itemTexts(items []string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = words.Part(item, ",")
	}
	return texts
}

// fieldNameText shows a hash's field or a sorted set's member, which both a comma and a colon could seem to end.
func fieldNameText(name string) string {
	if strings.Contains(name, ",") {
		return words.Part(name, ",")
	}
	return words.Part(name, ": ")
}

// valueField shows a key's value, of which a terminal gets a few lines.
func valueField(p *view.Printer, label, value string) view.Field {
	const maxLines = 4
	return field(label, cmp.Or(p.Either(words.Clip(value, maxLines*p.Width), value), "(empty)"))
}

// textIf returns text if the condition holds, and otherwise an empty cell.
func textIf(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// countCell has no separators in a pipe, where a program may read it.
func countCell(p *view.Printer, count int) string {
	return p.Either(words.Number(count), strconv.Itoa(count))
}
