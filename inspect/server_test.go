package inspect_test

import (
	"strings"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/testtools/sim"
	"recached/replay"
)

func withVersion(options inspect.Options, version string) inspect.Options {
	parsed, err := replay.ParseServerVersion(version)
	if err != nil {
		panic(err)
	}
	options.ServerVersion = parsed
	return options
}

// withMark gives the server the mark of the first pending write.
func withMark(options inspect.Options, db *idbdump.Database) inspect.Options {
	first := replay.Load(db, sim.At).Pending[0]
	options.Marks = map[string]replay.Mark{first.Client: {WireID: first.WireID}}
	return options
}

// queued returns a cache of SDK 0.5 in which the commands were written in order, and are queued in the given order.
func queued(order string, commands ...string) *idbdump.Database {
	var rows []string
	for i, command := range commands {
		number := string(rune('0' + i))
		rows = append(rows, "wal "+number+",A,"+number+" "+command, "out A,"+order[i:i+1]+" A:"+number+" "+command)
	}
	return sim.Parse(strings.Join(rows, "\n"))
}

// serverCases are the findings that depend on the server's version, marks or unread keys.
func serverCases() []checkCase {
	var unknown inspect.Options
	has := func(key, value string) inspect.Options {
		return inspect.Options{Server: replay.State{key: {Type: "string", Text: value}}, LiveQueries: []string{"*"}}
	}
	edit := queued("0", "SET k new")
	reversed := queued("10", "SET k old", "SET k new")
	ran := withMark(has("k", "later"), edit)
	for client, mark := range ran.Marks {
		mark.Ran = map[int64]bool{mark.WireID: true}
		ran.Marks[client] = mark
	}
	unread := inspect.Options{Server: replay.State{}, UnreadKeys: map[string]bool{"k": true}}
	binary := queued("0", "SET k \xff")
	subscribes := sim.Parse("wal 0 SET k 1\nout 0 - SUBSCRIBE c\nout 1 A:1 SET k 1")
	large := queued("0", "SET k "+strings.Repeat("x", replay.MaxFrame))
	behindRefusal := queued("10", "SET k 1", "INCRBY n 1")
	nIsText := has("n", "text")
	document := sim.Parse(`wal 0,A,0 JSET doc $ 1`)
	newerDocument := inspect.Options{Server: replay.State{"doc": {Type: "json", Text: "2"}}, LiveQueries: []string{"*"}}
	return []checkCase{
		{"passed, and the value is not known", edit, withMark(unknown, edit), "outbox-behind-mark warning?"},
		{"passed, and the key was not read", edit, withMark(unread, edit), "outbox-behind-mark warning?"},
		{"passed, and the value lacks it", edit, withMark(has("k", "old"), edit), "outbox-behind-mark error?"},
		{"passed, and the value has it", edit, withMark(has("k", "new"), edit), ""},
		{"passed, and recorded as run", edit, ran, ""},
		{"out of order, but both have run", reversed, withMark(has("k", "new"), reversed), ""},
		{"an unread key does not differ", sim.Parse("wal 0,A,0 SET k 1"), unread, ""},

		{"binary, on any server", binary, unknown, "old-server-refuses info?"},
		{"binary, on an old server", binary, withVersion(unknown, "0.4"), "old-server-refuses error"},
		{"binary, on a new server", binary, withVersion(unknown, "0.5"), ""},
		{"subscribed, from an old SDK", subscribes, unknown, "old-server-refuses warning?,reload-drops-writes info?"},
		{"large, on a new server", large, withVersion(unknown, "0.3.4"), "frame-too-large error"},
		{"large, on an old server", large, withVersion(unknown, "0.3.2"), ""},
		{"behind a refusal, on any server", behindRefusal, nIsText, "outbox-id-order warning?"},
		{"behind a refusal, on an old server", behindRefusal, withVersion(nIsText, "0.3.2"), "outbox-id-order error"},
		{"behind a refusal, on a new server", behindRefusal, withVersion(nIsText, "0.5"), ""},
		{"a document, on any server", document, newerDocument, "server-differs info?"},
		{"a document, on an old server", document, withVersion(newerDocument, "0.3.2"), "server-differs warning?"},
		{"a document, on a new server", document, withVersion(newerDocument, "0.5"), ""},
	}
}
