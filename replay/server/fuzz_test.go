package server

import (
	"bufio"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

func FuzzReply(f *testing.F) {
	const secret = "s3cret"
	for _, seed := range []string{
		"+OK|", ":-7|", "-ERR no s3cret|", "-NOSCOPE send SYNC TOKEN|", "$3|a\xffb|", "$-1|", "*-1|",
		"*2|$1|0|*1|$1|k|", ">2|$3|DEL|$1|k|", "%1|+a|:1|", "$67108864|", "*2000000|*1|",
	} {
		f.Add(strings.ReplaceAll(seed, "|", "\r\n"))
	}
	f.Fuzz(func(t *testing.T, data string) {
		parse := func(input *bufio.Reader) (answer, error) {
			parser := answerParser{input: input, limit: longReply, onProgress: func() {}}
			return parser.parse(0)
		}
		whole, err := parse(bufio.NewReader(strings.NewReader(data)))
		inPieces, piecesErr := parse(bufio.NewReader(iotest.OneByteReader(strings.NewReader(data))))
		if (err == nil) != (piecesErr == nil) || !reflect.DeepEqual(whole, inPieces) {
			t.Fatalf("read at once: %v, %v; byte by byte: %v, %v", whole, err, inPieces, piecesErr)
		}
		if err != nil {
			return
		}
		if whole.size() > 20*len(data) {
			t.Errorf("%d bytes take %d in memory", len(data), whole.size())
		}
		raw, shown := whole.raw(), secrets{secret}.reply(whole)
		if strings.Contains(shown.Text, secret) || strings.ContainsAny(shown.Text, "\r\n\x1b") ||
			!utf8.ValidString(shown.Text) {
			t.Errorf("%q is shown as %q", raw.Text, shown.Text)
		}
		if shown.IsError() != raw.IsError() || shown.IsDuplicate() != raw.IsDuplicate() ||
			shown.IsDeferral() != raw.IsDeferral() {
			t.Errorf("%q means something else as %q", raw.Text, shown.Text)
		}
	})
}
