package replay

import (
	"slices"
	"strings"
	"time"

	"recached/internal/words"
	"recached/replay/internal/engine"
)

// maxShown is how many characters of one name or value a change shows. The row's command has the whole.
const maxShown = 60

// lengthNouns says what each type of collection is made of.
var lengthNouns = map[string]string{
	engine.List: "item", engine.Hash: "field", engine.Set: "member", engine.ZSet: "member",
}

// Change says in a few words what the row has changed, such as "5 → 7" or "added milk (3 items)".
// Long texts are shortened, and the user's backslashes are doubled.
func (s KeyStep) Change() string {
	if s.Unknown {
		return "unknown"
	}
	change := words.JoinNonEmpty("; ", s.contentChange(), s.expiryChange())
	if change == "" {
		change = "no change"
	}
	if s.Unsure {
		return "perhaps " + change
	}
	return change
}

func (s KeyStep) contentChange() string {
	before, after := s.effect.Before, s.effect.After
	switch {
	case before.Type == "" && after.Type == "":
		return ""
	case after.Type == "":
		return "deleted" + lengthNote(before)
	case before.Type == "":
		return "created: " + s.newValueText()
	case before.Type != after.Type:
		return "replaced a " + before.Type + lengthNote(before) + " with " + s.newValueText()
	case after.Type == engine.String && before.Text != after.Text:
		return s.stringChange()
	case len(s.effect.Edits) == 0:
		return ""
	case before.Length == after.Length:
		return s.editsText()
	}
	return s.editsText() + lengthNote(after)
}

func (s KeyStep) stringChange() string {
	before, after := s.effect.Before.Text, s.effect.After.Text
	if len(before) > maxShort && sharedHead(before, after) == 0 && sharedTail(before, after) == 0 {
		return "replaced with " + s.newValueText() // an earlier row shows the old text
	}
	return replacementText(before, after, stringText)
}

func (s KeyStep) expiryChange() string {
	before, after := s.effect.Before, s.effect.After
	switch {
	case after.Type == "" || before.ExpiresAt == after.ExpiresAt:
		return ""
	case after.ExpiresAt == 0:
		return "no longer expires"
	case s.isExpired:
		return "expired " + timeText(after.ExpiresAt)
	}
	return "expires " + timeText(after.ExpiresAt)
}

// timeText writes a time with spaces in it, so that it can be wrapped in a narrow column.
func timeText(millis uint64) string {
	if millis > words.LastMillis {
		return words.Millis(millis)
	}
	return time.UnixMilli(int64(millis)).UTC().Format(time.DateTime) + " UTC"
}

func lengthNote(value engine.Outline) string {
	noun, isCollection := lengthNouns[value.Type]
	if !isCollection {
		return ""
	}
	return " (" + words.Count(value.Length, noun) + ")"
}

// newValueText shows the value that the row has created.
func (s KeyStep) newValueText() string {
	switch s.effect.After.Type {
	case engine.String:
		return stringText(words.Clip(s.effect.After.Text, maxShown))
	case engine.JSON:
		return words.Clip(*s.effect.Edits[0].After, maxShown)
	}
	var parts []string
	for _, edit := range s.effect.Edits {
		parts = append(parts, s.partText(edit.Name, *edit.After))
	}
	content := strings.Join(parts, ", ") + s.moreEditsText()
	if s.effect.After.Type == engine.List {
		return "[" + content + "]"
	}
	return "{" + content + "}"
}

// editsText lists the changes inside a collection or a document. Additions that follow each other share one verb.
func (s KeyStep) editsText() string {
	var phrases []string
	for i, edit := range s.effect.Edits {
		switch {
		case edit.After == nil:
			phrases = append(phrases, "removed "+s.nameText(edit.Name))
		case edit.Before != nil:
			phrases = append(phrases, s.nameText(edit.Name)+": "+replacementText(*edit.Before, *edit.After, s.valueText))
		case i > 0 && s.effect.Edits[i-1].Before == nil:
			phrases[len(phrases)-1] += ", " + s.partText(edit.Name, *edit.After)
		default:
			phrases = append(phrases, "added "+s.partText(edit.Name, *edit.After))
		}
	}
	return strings.Join(phrases, "; ") + s.moreEditsText()
}

func (s KeyStep) moreEditsText() string {
	if s.effect.MoreEdits == 0 {
		return ""
	}
	return " and " + words.Number(s.effect.MoreEdits) + " more"
}

// partText shows an item, a member with its score, or a field with its value.
func (s KeyStep) partText(name, value string) string {
	value = s.valueText(words.Clip(value, maxShown))
	if s.effect.After.Type == engine.List || s.effect.After.Type == engine.Set {
		return value
	}
	return s.nameText(name) + ": " + value
}

func (s KeyStep) nameText(name string) string {
	name = words.Clip(name, maxShown)
	if s.effect.After.Type == engine.JSON {
		return name
	}
	return quoteIfHolds(name, ",", ";", ": ", "→")
}

func (s KeyStep) valueText(value string) string {
	if s.effect.After.Type == engine.JSON {
		return value // in a document, a backslash always starts an escape
	}
	return quoteIfHolds(value, ",", ";", "→")
}

func stringText(text string) string { return quoteIfHolds(text, ";", "→") }

// quoteIfHolds is [words.Part] for several separators.
func quoteIfHolds(text string, separators ...string) string {
	held := slices.IndexFunc(separators, func(separator string) bool { return strings.Contains(text, separator) })
	return words.Part(text, separators[max(held, 0)])
}
