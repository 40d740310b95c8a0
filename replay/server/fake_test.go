package server_test

import (
	"bufio"
	"io"
	"maps"
	"net"
	"strings"
	"testing"

	"recached/replay"
	"recached/replay/internal/resp"
	"recached/replay/server"
)

// hangUp is the reply that makes a fake server close the connection.
const hangUp = "hang up"

// startFake starts a server with a fixed reply for each command, and returns its address.
// Commands are in upper case, and a | in a reply stands for CR LF.
func startFake(t *testing.T, replies map[string]string) string {
	t.Helper()
	all := map[string]string{"PING": "+PONG|", "AUTH " + strings.ToUpper(password): "+OK|", "PTTL K": ":-1|"}
	maps.Copy(all, replies)
	return serveTCP(t, func(conn net.Conn) { serveFake(conn, all) })
}

func serveFake(conn net.Conn, replies map[string]string) {
	defer conn.Close()
	reader := bufio.NewReader(conn)
	for {
		command, err := readCommand(reader)
		reply, known := replies[command]
		if err != nil || reply == hangUp {
			return
		}
		if !known {
			reply = "-ERR unknown command|"
		}
		if _, err := io.WriteString(conn, strings.ReplaceAll(reply, "|", "\r\n")); err != nil {
			return
		}
	}
}

// readCommand reads lines until they form a whole command, and returns it in upper case.
func readCommand(reader *bufio.Reader) (string, error) {
	frame := ""
	for {
		line, err := reader.ReadString('\n')
		if err != nil {
			return "", err
		}
		frame += line
		if _, incomplete := resp.Parse(nil, frame, resp.Strict); incomplete == nil {
			return commandIn(frame), nil
		}
	}
}

func TestRepliesThatRedisCannotBeMadeToGive(t *testing.T) {
	for name, c := range map[string]struct {
		replies map[string]string
		want    replay.State
	}{
		"Recached's JSON type": {
			map[string]string{"TYPE K": "+json|", "JGET K": `$9|{"a":1.0}|`},
			replay.State{"k": {Type: "json", Text: `{"a":1.0}`}},
		},
		"an exact time to live": {
			map[string]string{"TYPE K": "+string|", "GET K": "$1|v|", "PTTL K": ":250|"},
			replay.State{"k": {Type: "string", Text: "v", Deadline: checkedAt + 250}},
		},
		"a key in its last millisecond": {
			map[string]string{"TYPE K": "+string|", "GET K": "$1|v|", "PTTL K": ":0|"},
			replay.State{"k": {Type: "string", Text: "v", Deadline: checkedAt + 1}},
		},
		"a key that expires while it is read": {
			map[string]string{"TYPE K": "+string|", "GET K": "$1|v|", "PTTL K": ":-2|"},
			replay.State{},
		},
		"a list that looks like a push": {
			map[string]string{"TYPE K": "+list|", "LRANGE K 0 -1": "*3|$9|keychange|$1|a|$1|b|"},
			replay.State{"k": {Type: "list", Items: []string{"keychange", "a", "b"}}},
		},
		"a key that is deleted while it is read": {
			map[string]string{"TYPE K": "+string|", "GET K": "$-1|"},
			replay.State{},
		},
	} {
		t.Run(name, func(t *testing.T) {
			checkState(t, mustRead(t, startFake(t, c.replies), []string{"k"}, nil), c.want)
		})
	}
}

// A partial result would make the keys that were not read look deleted.
func TestABadReplyGivesAnErrorAndNoKeys(t *testing.T) {
	const scan = "SCAN 0 MATCH K* COUNT 1000"
	for name, badReplies := range map[string]map[string]string{
		"SCAN is refused":           {scan: "-NOSCOPE not allowed|"},
		"TYPE is refused":           {"TYPE K": "-LOADING not yet|"},
		"the key changed its type":  {"GET K": "-WRONGTYPE not a string|"},
		"the connection is closed":  {"GET K": hangUp},
		"a reply is not RESP":       {"GET K": "HTTP/1.1 400 Bad Request|"},
		"a string is not text":      {"GET K": "*1|$1|v|"},
		"a hash is not an array":    {"TYPE K": "+hash|", "HGETALL K": ":1|"},
		"the ping is not answered":  {"PING": hangUp},
		"a field has no value":      {"TYPE K": "+hash|", "HGETALL K": "*1|$1|f|"},
		"a list holds other things": {"TYPE K": "+list|", "LRANGE K 0 -1": "*1|*0|"},
	} {
		replies := map[string]string{scan: "*2|$1|0|*1|$1|k|", "TYPE K": "+string|", "GET K": "$1|v|"}
		if got := mustRead(t, startFake(t, replies), nil, []string{"k*"}); len(got) != 1 {
			t.Fatalf("with good replies: got %v", got)
		}
		maps.Copy(replies, badReplies)
		address := startFake(t, replies)
		state, err := server.Read(t.Context(), server.Query{URL: address, Patterns: []string{"k*"}})
		if state != nil || err == nil || !strings.Contains(err.Error(), address) {
			t.Errorf("%s: got %v and the error %v", name, state, err)
		}
	}
}
