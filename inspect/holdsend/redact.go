package holdsend

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"recached/idbdump"
	"recached/inspect/internal/mask"
	"recached/replay"
)

// bookkeeping are the fields that hold only the library's own times, counts and states.
var bookkeeping = strings.Fields("writtenAt state attempts touched claimedAt retryAt failures noAnswerSince timeouts held askBy approvedAt stuckReason lastAttempt sentAt")

// Redact returns a copy of db with all but the library's bookkeeping replaced, except in the
// items whose key matches a pattern in keep.
func Redact(db *idbdump.Database, keep []string) *idbdump.Database {
	m := mask.New()
	return m.Database(db, "holdsend", func(store string) bool { return store == Store || store == "meta" }, func(store string, i int) idbdump.Row {
		row := db.Rows(store)[i]
		item := readItem(row)
		if store != Store || item.Malformed != "" {
			return m.Row(row)
		}
		if slices.ContainsFunc(keep, func(pattern string) bool { return replay.Match(pattern, item.Key) }) {
			return row
		}
		masked := map[string]string{}
		for name, text := range row.Value.Fields() {
			switch kind := jsontext.Value(text).Kind(); {
			case slices.Contains(bookkeeping, name) && kind != '{' && kind != '[':
				masked[name] = text
			case slices.Contains(bookkeeping, name), text == `{"$undefined":""}`:
			case slices.Contains([]string{"key", "kind", "owner", "payload", "claimToken", "lastError"}, name):
				masked[name] = m.JSON(item.Key, text)
			default:
				masked[m.Text(name)] = m.JSON(item.Key, text)
			}
		}
		return idbdump.Row{Key: m.Key(row.Key), Value: idbdump.Value{Kind: idbdump.JSON, Data: "{}"}.WithFields(masked)}
	})
}
