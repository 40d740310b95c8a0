package holdsend

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"recached/idbdump"
	"recached/inspect/internal/mask"
	"recached/replay"
)

var (
	// bookkeepingFields hold only the library's own times, counts and states, which are no secret.
	bookkeepingFields = strings.Fields("writtenAt state attempts touched claimedAt retryAt failures noAnswerSince " +
		"timeouts held askBy approvedAt stuckReason lastAttempt sentAt")
	// contentFields are the library's other fields. Their names are no secret, but their values may be.
	contentFields = strings.Fields("key kind owner payload claimToken lastError")
)

// undefinedJSON is how a dump writes the JavaScript value undefined.
const undefinedJSON = `{"$undefined":""}`

// Redact returns a copy of an outbox that is safe to share. Everything but the library's own times, counts and
// states is replaced with a placeholder, except in the items whose key matches a pattern in keep.
func Redact(db *idbdump.Database, keep []string) *idbdump.Database {
	m := mask.New()
	return m.Database(db, defaultName, isLibraryStore, func(store string, position int) idbdump.Row {
		row := db.Rows(store)[position]
		item := readItem(row)
		switch {
		case store != Store || item.Malformed != "":
			return m.Row(row)
		case slices.ContainsFunc(keep, func(pattern string) bool { return replay.Match(pattern, item.Key) }):
			return row
		}
		return redactItem(m, &item)
	})
}

func redactItem(m *mask.Mask, item *Item) idbdump.Row {
	redacted := map[string]string{}
	for name, text := range item.Row.Value.Fields() {
		kind := jsontext.Value(text).Kind()
		isBookkeeping := slices.Contains(bookkeepingFields, name)
		switch {
		case isBookkeeping && kind != '{' && kind != '[':
			redacted[name] = text
		case isBookkeeping || text == undefinedJSON:
			// The field is left out. Either it is undefined, or it holds an object or an array where the library writes a
			// plain value, and so may hold a secret.
		case slices.Contains(contentFields, name):
			redacted[name] = m.JSON(item.Key, text)
		default:
			redacted[m.Text(name)] = m.JSON(item.Key, text)
		}
	}
	emptyObject := idbdump.Value{Kind: idbdump.JSON, Data: "{}"}
	return idbdump.Row{Key: m.Key(item.Row.Key), Value: emptyObject.WithFields(redacted)}
}
