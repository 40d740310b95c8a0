package replay_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"recached/replay"
)

func TestPatternsMatchBytesAndHaveNoEscapes(t *testing.T) {
	for _, c := range []struct {
		pattern, key    string
		matches, covers bool
	}{
		{"a*c", "abbc", true, true},
		{"a*c", "abcd", false, false},
		{"*", "", true, true},
		{"", "a", false, false},
		{"?", "é", false, false},
		{"??", "é", true, true},
		{"[a]", "a", false, false},
		{`[a]\*`, `[a]\x`, true, true},
		{"*", "*a", true, false},
		{"a*", "a*b", true, false},
		{"a*", "ab*", true, true},
	} {
		if replay.Match(c.pattern, c.key) != c.matches || replay.Covers(c.pattern, c.key) != c.covers {
			t.Errorf("want %+v", c)
		}
	}
}

func TestMatchAgreesWithARegularExpression(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	randomText := func(alphabet string) string {
		text := make([]byte, random.IntN(7))
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(text)
	}
	toRegexp := strings.NewReplacer("*", ".*", "?", ".")
	for range 3000 {
		pattern := randomText("ab*?")
		key := randomText("aab*")
		want := regexp.MustCompile("^" + toRegexp.Replace(pattern) + "$").MatchString(key)
		if replay.Match(pattern, key) != want {
			t.Fatalf("the pattern %q and the key %q: want %t", pattern, key, want)
		}
	}
}
