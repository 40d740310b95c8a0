package server_test

import (
	"strings"
	"testing"

	"recached/replay"
	"recached/replay/server"
)

func TestADecoderHidesEveryFormOfLogin(t *testing.T) {
	for sent, want := range map[string]string{
		"auth hunter2":                 "auth [hidden]",
		"AUTH default hunter2":         "AUTH [hidden] [hidden]",
		"HELLO 3 AUTH default hunter2": "HELLO 3 AUTH [hidden] [hidden]",
		"SYNC token hunter2":           "SYNC token [hidden]",
		"DEDUP A 1 AUTH hunter2":       "DEDUP A 1 AUTH [hidden]",
	} {
		var decoder server.Decoder
		got := strings.Join(decoder.Command(replay.Encode(strings.Fields(sent)...)), " ")
		if got != want {
			t.Errorf("%s is shown as %s", sent, got)
		}
		replies := decoder.Replies("-ERR hunter2 is wrong\r\n")
		if len(replies) != 1 || replies[0].Text != "-ERR [hidden] is wrong" {
			t.Errorf("after %s, the error is shown as %+v", sent, replies)
		}
	}
}

func TestADecoderShowsOnlyTheHostOfAURL(t *testing.T) {
	var decoder server.Decoder
	const token = "0123456789abcdef"
	if got := decoder.Address("wss://me:hunter2@sync.test/" + token + "?password=x"); got != "wss://sync.test" {
		t.Errorf("got %s", got)
	}
	if got := decoder.Command(replay.Encode("SET", token, token)); got[1] != token || got[2] != "[hidden]" {
		t.Errorf("got %q", got)
	}
}

func TestADecoderTakesNoPushForAReply(t *testing.T) {
	var decoder server.Decoder
	for message, want := range map[string]int{
		">2\r\n$3\r\nSET\r\n$1\r\nk\r\n":       0,
		"*2\r\n$9\r\nkeychange\r\n$1\r\nk\r\n": 0,
		`{"chat":1}`:                           0,
		"+OK\r\n:1\r\n":                        2,
	} {
		if got := decoder.Replies(message); len(got) != want {
			t.Errorf("%q gave %+v", message, got)
		}
	}
}
