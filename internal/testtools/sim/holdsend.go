package sim

import (
	"fmt"

	"recached/idbdump"
)

// waitingItem is the JSON of a HoldSend item that has not been tried. It takes the key and the time of writing.
const waitingItem = `{"key":%q,"kind":"comment","payload":{"text":"See you at noon"},"writtenAt":%d,` +
	`"state":"waiting","attempts":0,"touched":false}`

// Item returns a HoldSend item that was written so many milliseconds after Start. It is a comment that waits
// to be sent, unless fields says otherwise. That is JSON without the braces, such as `"state":"sent"`.
func Item(key string, written int64, fields string) idbdump.Row {
	item := idbdump.Value{Kind: idbdump.JSON, Data: fmt.Sprintf(waitingItem, key, Start+written)}
	overrides := idbdump.Value{Kind: idbdump.JSON, Data: "{" + fields + "}"}.Fields()
	return idbdump.Row{Key: idbdump.StringKey(key), Value: item.WithFields(overrides)}
}

// Outbox returns a HoldSend database with those items. Its app has given it a name of its own.
func Outbox(items ...idbdump.Row) *idbdump.Database {
	schema := idbdump.Schema{KeyPath: idbdump.KeyPath{Paths: []string{"key"}}}
	db := &idbdump.Database{
		Origin:  Origin,
		Name:    "comments-outbox",
		Version: 1,
		Stores:  []idbdump.Store{{Name: "items", Schema: schema, Rows: items}, {Name: "meta"}},
	}
	db.Sort()
	return db
}

// HoldSend returns an outbox with one item in each of the usual states. It is meant to be checked at At.
func HoldSend() *idbdump.Database {
	const minute = 60_000
	return Outbox(
		Item("order-0042", 0, `"kind":"order","state":"stuck","stuckReason":"attempts_exhausted",`+
			`"attempts":5,"touched":true,"lastError":{"message":"503"},"draftOf":7`),
		Item("comment-0007", 1*minute, `"state":"sent","attempts":1,"touched":true`),
		Item("comment-0008", 2*minute, `"state":"stuck","stuckReason":"key_conflict","attempts":1,"touched":true`),
		Item("comment-0009", 3*minute, `"held":true`),
		Item("comment-0010", 4*minute, ``),
	)
}
