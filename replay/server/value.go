package server

import (
	"recached/replay"
	"recached/replay/internal/engine"
)

// readCommand returns the command that reads a key. A type that a cache cannot hold is only asked for again.
func readCommand(key typedKey) string {
	switch key.valueType {
	case engine.String:
		return command("GET", key.name)
	case engine.JSON:
		return command("JGET", key.name)
	case engine.Hash:
		return command("HGETALL", key.name)
	case engine.List:
		return command("LRANGE", key.name, "0", "-1")
	case engine.Set:
		return command("SMEMBERS", key.name)
	case engine.ZSet:
		return command("ZRANGE", key.name, "0", "-1", "WITHSCORES")
	}
	return command("TYPE", key.name)
}

// valueFrom converts the answer to a [readCommand]. A type that a cache cannot hold gets a value with only its Type.
func (r *reading) valueFrom(valueType string, contents answer) (value replay.Value, fits bool) {
	switch valueType {
	case engine.String, engine.JSON:
		return replay.Value{Type: valueType, Text: contents.text}, contents.kind == stringKind
	case engine.List, engine.Set:
		items, fits := contents.strings()
		return replay.Value{Type: valueType, Items: items}, fits
	case engine.Hash, engine.ZSet:
		items, fits := contents.strings()
		return replay.Value{Type: valueType, Items: items}, fits && len(items)%2 == 0
	}
	return replay.Value{Type: r.conn.secrets.hide(valueType)}, contents.kind == statusKind && valueType != ""
}
