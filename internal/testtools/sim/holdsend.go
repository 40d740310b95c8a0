package sim

import (
	"fmt"

	"recached/idbdump"
)

// Item returns a HoldSend item written some ms after Start, with more fields in JSON that override the usual ones.
func Item(key string, written int64, fields string) idbdump.Row {
	usual := fmt.Sprintf(`{"key":%q,"kind":"comment","payload":{"text":"See you at noon"},"writtenAt":%d,"state":"waiting","attempts":0,"touched":false}`, key, Start+written)
	more := idbdump.Value{Kind: idbdump.JSON, Data: "{" + fields + "}"}.Fields()
	return idbdump.Row{Key: idbdump.StringKey(key), Value: idbdump.Value{Kind: idbdump.JSON, Data: usual}.WithFields(more)}
}

// Outbox returns a HoldSend database that an app has renamed.
func Outbox(items ...idbdump.Row) *idbdump.Database {
	db := &idbdump.Database{Origin: Origin, Name: "comments-outbox", Version: 1, Stores: []idbdump.Store{
		{Name: "items", Schema: idbdump.Schema{KeyPath: idbdump.KeyPath{Paths: []string{"key"}}}, Rows: items}, {Name: "meta"},
	}}
	db.Sort()
	return db
}

// HoldSend returns an outbox with an item in each usual condition, as of At.
func HoldSend() *idbdump.Database {
	return Outbox(
		Item("order-0042", 0, `"kind":"order","state":"stuck","stuckReason":"attempts_exhausted","attempts":5,"touched":true,"lastError":{"message":"503"},"draftOf":7`),
		Item("comment-0007", 60_000, `"state":"sent","attempts":1,"touched":true`),
		Item("comment-0008", 120_000, `"state":"stuck","stuckReason":"key_conflict","attempts":1,"touched":true`),
		Item("comment-0009", 180_000, `"held":true`),
		Item("comment-0010", 240_000, ``),
	)
}
