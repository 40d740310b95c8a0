package engine

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

// now is the time in every store of these tests.
const now = 1000

// parseLine parses a command whose elements are separated by single spaces.
func parseLine(line string) (Command, error) { return ParseStrings(strings.Split(line, " ")) }

// runScript runs commands that are separated by "; " in a new store. It returns the error of the last one.
func runScript(t *testing.T, kind StoreKind, script string) (store *Store, lastErr error) {
	t.Helper()
	store = New(now, kind)
	for line := range strings.SplitSeq(script, "; ") {
		command, err := parseLine(line)
		if err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		lastErr = store.Run(&command, store.Entry(command.Args[0].Raw))
	}
	return store, lastErr
}

// describeKey gives the type, content and expiry time of the key "k".
func describeKey(store *Store) string {
	entry := store.Find("k")
	if !store.IsLive(entry) {
		return "missing"
	}
	text, items := entry.Content()
	description := entry.Type + " " + text + strings.Join(items, ",")
	if entry.ExpiresAt != 0 {
		description += fmt.Sprint(" until ", entry.ExpiresAt)
	}
	return description
}

func TestCommandsChangeAKey(t *testing.T) {
	for _, c := range []struct{ script, want string }{
		{"ſet k v", "string v"},
		{"RPUSH k a; PEXPIREAT k 5000; SET k v", "string v"},
		{"SET k v ex 2", "string v until 3000"},
		{"SET k v EX 2 PX 5", "string v until 1005"},
		{"SET k v PXAT 1001", "string v until 1001"},
		{"SET k v PXAT 1000", "missing"},
		{"SET k v; DEL other k", "missing"},
		{"SET k v; PEXPIREAT k 0", "missing"},
		{"SET k v PXAT 5; PEXPIREAT k 5000", "missing"},
		{"INCRBY k -0", "string 0"},
		{"SET k +007 PX 5; INCRBY k -10", "string -3 until 1005"},
		{"SET k 7 PXAT 5; INCRBY k 1", "string 1"},
		{"RPUSH k b a; RPUSH k b", "list b,a,b"},
		{"SADD k b a; SADD k b", "set a,b"},
		{"HSET k b 1 a 2; HSET k b 3", "hash a,2,b,3"},
		{"ZADD k 1e3 b .5 a; ZADD k -0 c", "zset a,0.5,b,1000,c,0"},
		{"SET k v PXAT 5; SADD k a", "set a"},
		{`JSET k $.a.b 1; PEXPIREAT k 5000; JMERGE k {"c":2}`, `json {"a":{"b":1},"c":2} until 5000`},
		{"JSET k $ 1; JMERGE k null", "missing"},
	} {
		for _, kind := range []StoreKind{SDKStore, ServerStore} {
			store, err := runScript(t, kind, c.script)
			if got := describeKey(store); err != nil || got != c.want {
				t.Errorf("%s: got %q and the error %v, want %q", c.script, got, err, c.want)
			}
		}
	}
}

func TestARefusedCommandLeavesTheKeyAndSaysWhy(t *testing.T) {
	for _, c := range []struct {
		script, wantKey string
		// kind is the one exported error that the refusal matches, or nil.
		kind error
	}{
		{"SET k v; RPUSH k a", "string v", nil},
		{"SET k {}; JSET k $ 1", "string {}", nil},
		{"SET k v; JMERGE k null", "string v", nil},
		{"SADD k a; INCRBY k 1", "set a", nil},
		{"SET k 1.5; INCRBY k 1", "string 1.5", nil},
		{"JSET k $[0] 1", "missing", nil},
		{"SET k 9223372036854775807; INCRBY k 1", "string 9223372036854775807", ErrOverflow},
		{"SET k -9223372036854775808; INCRBY k -1", "string -9223372036854775808", ErrOverflow},
		{"SET k v EX 18446744073709552", "missing", ErrAlways},
		{"JSET k $.. 1", "missing", ErrAlways},
		{"JSET k $ {", "missing", ErrAlways},
		{"JMERGE k {", "missing", ErrAlways},
		{"DEDUP client 1 SET k v", "missing", ErrAlways},
		{"LPUSH k a", "missing", ErrUnmodelled},
		{"SET k v NX", "missing", ErrUnmodelled},
		{"SET k v EXAT 5", "missing", ErrUnmodelled},
		{"ZADD k GT 1 a", "missing", ErrUnmodelled},
	} {
		store, err := runScript(t, SDKStore, c.script)
		if got := describeKey(store); err == nil || got != c.wantKey {
			t.Errorf("%s: got %q and the error %v, want %q", c.script, got, err, c.wantKey)
		}
		for _, kind := range []error{ErrOverflow, ErrAlways, ErrUnmodelled} {
			if errors.Is(err, kind) != errors.Is(c.kind, kind) {
				t.Errorf("%s: got the error %q, want one of the kind %v", c.script, err, c.kind)
			}
		}
	}
}

func TestAServerRefusesWhatAClientKeeps(t *testing.T) {
	for script, wantOnClient := range map[string]string{
		"ZADD k nan a":                "zset a,NaN",
		"JSET k $.a[0] 1":             `json {"a":null}`,
		"SET k v EX 9223372036854775": "string v until 9223372036854776000",
		// The time to live fits in 64 bits, but the expiry time does not.
		"SET k v EX 18446744073709551": "string v until 18446744073709551615",
	} {
		client, _ := runScript(t, SDKStore, script)
		if got := describeKey(client); got != wantOnClient {
			t.Errorf("%s on a client: got %q, want %q", script, got, wantOnClient)
		}
		server, err := runScript(t, ServerStore, script)
		if got := describeKey(server); err == nil || got != "missing" {
			t.Errorf("%s on a server: got %q and the error %v", script, got, err)
		}
	}
}

func TestParseChecksTheArguments(t *testing.T) {
	longestKey := strings.Repeat("k", 512<<10)
	longestClientID := strings.Repeat("c", 64)
	for want, lines := range map[error][]string{
		nil: {
			"DEL " + longestKey, "PEXPIREAT  5", "INCRBY k 1 surplus", "DEDUP " + longestClientID + " 0 DEL k",
			"SET k \xff", "HSET k f \xff", "RPUSH k \xff \xff",
		},
		errTooFewArgs: {"DEL", "SET k", "JSET k $", "HSET k f v g", "ZADD k 1 a 2", "ZADD k NX CH", "DEDUP c 1 SET k"},
		errBadKey:     {"SET  v", "DEL k ", "DEL k" + longestKey},
		errBadInteger: {"INCRBY k 1.0", "INCRBY k 0x1", "INCRBY k 9223372036854775808", "SET k v EX soon"},
		errBadExpiry:  {"SET k v EX 0", "SET k v PXAT -1", "PEXPIREAT k -1"},
		errBadOption:  {"SET k v EX", "SET k v SOON"},
		errBadScore:   {"ZADD k 1 a x b"},
		errBadDedup: {
			"DEDUP  1 DEL k", "DEDUP c -1 DEL k", "DEDUP c x DEL k", "DEDUP c 1 dedup c 2 DEL k",
			"DEDUP c" + longestClientID + " 0 DEL k",
		},
	} {
		for _, line := range lines {
			if _, err := parseLine(line); !errors.Is(err, want) {
				t.Errorf("%.40q: got the error %v, want %v", line, err, want)
			}
		}
	}
}

func TestOnlyValuesMayBeBinary(t *testing.T) {
	for _, line := range []string{"SET \xff v", "HSET k \xff v", "SADD k \xff", "JSET k $ \"\xff\""} {
		if _, err := parseLine(line); err == nil || !strings.Contains(err.Error(), "UTF-8") {
			t.Errorf("%q: got the error %v", line, err)
		}
	}
}

func TestScoresAreReadAndPrintedAsRustDoes(t *testing.T) {
	for text, want := range map[string]string{
		"5.": "5", "-0": "0", "1e21": "1000000000000000000000", "1e-7": "0.0000001",
		"1e999": "inf", "-Infinity": "-inf", "-nan": "NaN",
	} {
		score, ok := ParseScore(text)
		if got := FormatScore(score); !ok || got != want {
			t.Errorf("%s: got %s (valid: %t), want %s", text, got, ok, want)
		}
	}
	for _, text := range []string{"", " 1", "0x1p2", "1_0", "1,5"} {
		if _, ok := ParseScore(text); ok {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestSnapshotCommandsAreThoseOfTheSDK(t *testing.T) {
	for _, c := range []struct {
		valueType, text string
		items           []string
		expiresAt       uint64
		want            []string
	}{
		{String, "v", nil, 0, []string{"SET k v"}},
		{String, "v", nil, math.MaxUint64, []string{"SET k v PXAT 9223372036854775807"}},
		{List, "", []string{"b", "a"}, 5000, []string{"RPUSH k b a", "PEXPIREAT k 5000"}},
		{Set, "", []string{"b", "a", "b"}, 0, []string{"SADD k a b"}},
		{Hash, "", []string{"g", "1", "f", "2"}, 0, []string{"HSET k f 2 g 1"}},
		{ZSet, "", []string{"a", "2", "b", "1"}, 0, []string{"ZADD k 2 a 1 b"}},
		{JSON, `{"b": 1, "a": 2}`, nil, 0, []string{`JSET k $ {"a":2,"b":1}`}},
		{JSON, "not JSON", nil, 0, []string{"JSET k $ null"}},
	} {
		store := New(now, SDKStore)
		store.Put("k", c.valueType, c.text, c.items, c.expiresAt)
		var got []string
		for _, command := range store.Find("k").SnapshotCommands() {
			got = append(got, strings.Join(command, " "))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
