package watch

import (
	"slices"
	"strings"

	"recached/cmd/internal/report"
	"recached/idbdump"
	"recached/replay"
)

// envelopeLength counts the words before a write's own command: DEDUP, the client id and the wire id.
const envelopeLength = 3

// writeNames are the commands that count as writes even with no wire id, as old SDKs send them.
var writeNames = []string{
	"SET", "DEL", "INCRBY", "JSET", "JMERGE", "HSET", "RPUSH", "SADD", "ZADD", "PEXPIREAT", "PUBLISH",
}

// describe decodes a frame that the app has sent or stored.
func (t *Tracker) describe(frame string) *report.WatchedWrite {
	command := t.decoder.Command(frame)
	unhidden := replay.Decode(idbdump.Value{Data: frame})
	if len(command) <= envelopeLength || !strings.EqualFold(command[0], "DEDUP") {
		return &report.WatchedWrite{Command: replay.AsBytes(command), Keys: keysOf(unhidden)}
	}
	return &report.WatchedWrite{
		Client:  new(replay.Bytes(command[1])),
		WireID:  new(command[2]),
		Command: replay.AsBytes(command[envelopeLength:]),
		Keys:    keysOf(unhidden[min(envelopeLength, len(unhidden)):]),
	}
}

func nameOf(write *report.WatchedWrite) string {
	if len(write.Command) == 0 {
		return ""
	}
	return strings.ToUpper(string(write.Command[0]))
}

func isWrite(write *report.WatchedWrite) bool {
	return write.Client != nil || slices.Contains(writeNames, nameOf(write))
}

// keysOf returns the keys that a write changes, or the channel of a published message.
func keysOf(command []string) []string {
	switch {
	case len(command) < 2:
		return nil
	case strings.EqualFold(command[0], "DEL"):
		return command[1:]
	}
	return command[1:2]
}
