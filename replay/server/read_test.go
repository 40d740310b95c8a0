package server_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"recached/internal/testtools/standin"
	"recached/replay"
	"recached/replay/server"
)

// wordsOver returns every word of up to three of some letters.
func wordsOver(letters string) (words []string) {
	shorter := []string{""}
	for range 3 {
		var longer []string
		for _, start := range shorter {
			for _, letter := range letters {
				longer = append(longer, start+string(letter))
			}
		}
		words = append(words, longer...)
		shorter = longer
	}
	return words
}

func TestAPatternFindsExactlyWhatALiveQueryCovers(t *testing.T) {
	keys := wordsOver(`a*[\`)
	slices.Sort(keys)
	recached := startStandIn(t, standin.Options{})
	for _, url := range []string{recached.URL, startRedis(t)} {
		for _, key := range keys {
			runCommands(t, url, "SET "+key+" v")
		}
		conn := dial(t, server.Config{URL: url, Password: password})
		for _, pattern := range wordsOver(`a*?[\`) {
			want := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !replay.Covers(pattern, key) })
			got, err := conn.Read(t.Context(), nil, []string{pattern}, time.Time{})
			if err != nil || !slices.Equal(got.State.Keys(), want) {
				t.Errorf("%s on %s: got %q and the error %v, want %q", pattern, url, got.State.Keys(), err, want)
			}
		}
	}
}

func TestKeysThatATokenHidesAreNotTakenForAbsent(t *testing.T) {
	recached := startStandIn(t, standin.Options{SyncSecret: "x"})
	recached.Do("SET", "mine:1", "v")
	recached.Do("SET", "theirs", "v")
	token := recached.Token("mine:*")
	conn := dial(t, server.Config{URL: recached.URL, Token: token})
	got, err := conn.Read(t.Context(), []string{"mine:1", "mine:absent", "theirs"}, []string{"mine:*"}, time.Time{})
	if err != nil || len(got.Refused) != 1 || !strings.HasPrefix(got.Refused["theirs"], "-NOSCOPE") ||
		!slices.Equal(got.Unlisted, []string{"mine:*"}) {
		t.Errorf("got %+v and the error %v", got, err)
	}
	want := replay.State{"mine:1": {Type: "string", Text: "v"}}
	checkState(t, got.State, want)

	state, _ := server.Read(t.Context(), server.Query{URL: recached.URL, Token: token, Keys: []string{"mine:1"}})
	checkState(t, state, want)
	_, err = server.Read(t.Context(), server.Query{URL: recached.URL, Token: token, Keys: []string{"theirs"}})
	checkError(t, err, `key "theirs"`)
	_, err = server.Read(t.Context(), server.Query{URL: recached.URL, Token: token, Patterns: []string{"mine:*"}})
	checkError(t, err, `pattern "mine:*"`)
}

// The commands and the replies of one batch are each more than the sockets' buffers hold.
func TestALargeBatchDoesNotDeadlock(t *testing.T) {
	recached := startStandIn(t, standin.Options{})
	filler := strings.Repeat("x", 8000)
	want := replay.State{}
	for i := range 2100 {
		recached.Do("SET", fmt.Sprint(i, filler), filler)
		want[fmt.Sprint(i, filler)] = replay.Value{Type: "string", Text: filler}
	}
	for _, url := range []string{recached.URL, recached.RedisURL} {
		checkState(t, mustRead(t, url, want.Keys(), nil), want)
	}
}
