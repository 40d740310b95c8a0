package words

import "testing"

func TestDifferentCommandsNeverLookTheSame(t *testing.T) {
	for want, command := range map[string][]string{
		`SET draft Dear team`:          {"SET", "draft", "Dear team"},
		`SET "my draft" Dear`:          {"SET", "my draft", "Dear"},
		`SET draft "Dear team" PXAT 5`: {"SET", "draft", "Dear team", "PXAT", "5"},
		`SET path C:\\new`:             {"SET", "path", `C:\new`},
		`JSET doc $.a {"b": 1}`:        {"JSET", "doc", "$.a", `{"b": 1}`},
		`RPUSH list a b`:               {"RPUSH", "list", "a", "b"},
		`RPUSH list "a b"`:             {"RPUSH", "list", "a b"},
		`RPUSH list "\"a" b"`:          {"RPUSH", "list", `"a`, `b"`},
		`HSET hash "" x`:               {"HSET", "hash", "", "x"},
		``:                             nil,
	} {
		if got := Command(command); got != want {
			t.Errorf("Command(%q) = %s, want %s", command, got, want)
		}
	}
}

func TestQuoteShowsWhereANameEnds(t *testing.T) {
	if got, want := Quote(`a", "b\n`), `"a\", \"b\\n"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
