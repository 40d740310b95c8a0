package server_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"recached/replay/server"
)

const (
	shortPatience = 300 * time.Millisecond
	stallMessage  = "did not answer for 300ms"
)

func always(int, server.Reply) bool { return true }

func saying(text string) script { return func(p peer, _ string) { p.say(text) } }

// ofAString scripts the answer to GET, for a server whose every key is a string.
func ofAString(get func(p peer)) script {
	return func(p peer, command string) {
		switch name, _, _ := strings.Cut(command, " "); name {
		case "TYPE":
			p.say("+string|")
		case "PTTL":
			p.say(":-1|")
		default:
			get(p)
		}
	}
}

func TestAServerThatNeverGreetsIsGivenUp(t *testing.T) {
	server.SetPatience(t, shortPatience)
	for _, scheme := range []string{"redis", "rediss", "ws", "wss"} {
		_, err := server.Dial(t.Context(), server.Config{URL: scheme + "://" + listen(t).Addr().String()})
		checkError(t, err, stallMessage)
	}
}

func TestAServerThatStallsIsGivenUp(t *testing.T) {
	for name, s := range map[string]script{
		"silence": func(peer, string) {},
		"endless pushes": func(p peer, _ string) {
			for isOpen := true; isOpen; {
				isOpen = p.say(">1|$9000|" + strings.Repeat("x", 9000) + "|")
			}
		},
		"a trickle": func(p peer, _ string) {
			for message := p.message(); put(message, "+"); {
				time.Sleep(10 * time.Millisecond)
			}
		},
	} {
		onBothPorts(t, name, s, func(t *testing.T, url string) {
			conn := dial(t, server.Config{URL: url}).WithPatience(shortPatience)
			sent, err := conn.Send(t.Context(), framesOf("DEL a", "DEL b"), 1, always)
			checkError(t, err, stallMessage)
			if sent != 1 {
				t.Errorf("%d frames count as sent", sent)
			}
		})
	}
	onBothPorts(t, "no reading", func(peer, string) { <-t.Context().Done() }, func(t *testing.T, url string) {
		frames := framesOf("DEL a", "SET k "+strings.Repeat("x", 16<<20), "DEL b")
		_, err := dial(t, server.Config{URL: url}).WithPatience(shortPatience).Send(t.Context(), frames, 3, always)
		checkError(t, err, stallMessage)
	})
}

func TestAFloodOrNonsenseEndsARead(t *testing.T) {
	const tooLarge, notRESP = "too large or too deeply nested", "not RESP"
	for name, c := range map[string]struct {
		get  func(p peer)
		want string
	}{
		"a huge string":    {func(p peer) { p.say("$67108865|") }, tooLarge},
		"a huge array":     {func(p peer) { p.say("*9223372036854775807|") }, tooLarge},
		"a huge map":       {func(p peer) { p.say("%1000001|") }, tooLarge},
		"deep nesting":     {func(p peer) { p.sayForever("", "*1|") }, tooLarge},
		"an endless line":  {func(p peer) { p.sayForever("+", "x") }, tooLarge},
		"an endless array": {func(p peer) { p.sayForever("*99999|", "$9000|"+strings.Repeat("x", 9000)+"|") }, tooLarge},
		"words":            {func(p peer) { p.say("hello " + password + "|") }, notRESP},
		"a bad length":     {func(p peer) { p.say("$-2|") }, notRESP},
		"a wrong length":   {func(p peer) { p.say("$1|ab|") }, notRESP},
		"a bare line feed": {func(p peer) { p.say("+OK\n") }, notRESP},
		"a number":         {func(p peer) { p.say(":1|") }, "does not fit"},
	} {
		onBothPorts(t, name, ofAString(c.get), func(t *testing.T, url string) {
			_, err := server.Read(t.Context(), server.Query{URL: url, Keys: []string{"k"}})
			checkError(t, err, c.want)
		})
	}
}

func TestAListOfKeysWithNoEndEndsARead(t *testing.T) {
	countUp := func(keys string) script {
		return func(p peer, command string) {
			cursor, _ := strconv.Atoi(strings.Fields(command)[1])
			next := strconv.Itoa(cursor + 1)
			p.say(fmt.Sprintf("*2|$%d|%s|%s", len(next), next, keys))
		}
	}
	for _, c := range []struct {
		script
		want string
	}{
		{saying("*2|$1|7|*0|"), "does not come to an end"},
		{countUp("*0|"), "does not come to an end"},
		{countUp("*5000|" + strings.Repeat("$1|k|", 5000)), "over 1000000 keys"},
	} {
		_, err := server.Read(t.Context(), server.Query{URL: c.onRedisPort(t), Patterns: []string{"*"}})
		checkError(t, err, c.want)
	}
}

func TestAReplyTooManyIsNoticed(t *testing.T) {
	twice := func(text string) script {
		return func(p peer, _ string) {
			p.say(text)
			p.say(text)
		}
	}
	onBothPorts(t, "Send", twice("+OK|"), func(t *testing.T, url string) {
		_, err := dial(t, server.Config{URL: url}).Send(t.Context(), framesOf("SET a 1", "SET b 1"), 2, always)
		checkError(t, err, "more replies than")
	})
	onBothPorts(t, "Read", twice("+none|"), func(t *testing.T, url string) {
		_, err := server.Read(t.Context(), server.Query{URL: url, Keys: []string{"a", "b"}})
		checkError(t, err, "more replies than")
	})
}
