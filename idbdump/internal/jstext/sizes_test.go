package jstext

import (
	"strings"
	"testing"
)

func TestLatin1IsConvertedWhereverItLies(t *testing.T) {
	for position := range 20 {
		before, after := strings.Repeat("a", position), strings.Repeat("b", 19-position)
		if got := FromLatin1([]byte(before + "\xe9" + after)); string(got) != before+"é"+after {
			t.Errorf("at %d: got %q", position, got)
		}
	}
}

func TestQuotedSizeIsExact(t *testing.T) {
	for _, text := range []string{"", "plain", "\"\\\r\n\t\x00\x7f<", "é歯😀", "\xed\xa0\x80"} {
		if got, want := QuotedSize(text), len(AppendQuoted(nil, text)); got != want {
			t.Errorf("%q: got %d, want %d", text, got, want)
		}
	}
}
