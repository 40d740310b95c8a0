package server

import (
	"strings"
	"testing"
)

func TestASecretIsHiddenWithoutChangingWhatAReplyMeans(t *testing.T) {
	const token = "bWluZToq.ZLQ0uSjPeWbptSwCiRv8"
	for _, c := range []struct{ secret, given, want string }{
		{"s3cret", "-ERR 's3cret' or 'S3CRET'", "-ERR '[hidden]' or '[hidden]'"},
		{token, "-ERR cut short: " + token[:15], "-ERR cut short: [hidden]"},
		{"two\nlines", "-ERR two lines", "-ERR [hidden]"},
		{"example-password", "-ERR invalid password", "-ERR invalid password"},
		{"123456", ":123456", ":[hidden]"},
		{"1", ":10001", ":10001"},
		{"D", "+DUP", "+DUP"},
		{"O", "-LOADING not yet", "-LOADING"},
		{"token", "-NOSCOPE send SYNC TOKEN <token>", "-NOSCOPE send SYNC TOKEN"},
		{"", "-ERR \x1b[2J", "-ERR  [2J"},
		{"", "-" + strings.Repeat("x", 600), "-" + strings.Repeat("x", 512) + "…"},
	} {
		got := secrets{c.secret}.reply(answer{kind: c.given[0], text: c.given[1:]})
		if got.Text != c.want {
			t.Errorf("%q with the secret %q: got %q, want %q", c.given, c.secret, got.Text, c.want)
		}
	}
}

func TestWhichRefusalsAreDeferrals(t *testing.T) {
	for text, want := range map[string]bool{
		"-NOAUTH Authentication required.": true, "-READONLY x": true, "-MISCONF x": true, "-OOM x": true,
		"-LOADING": true, "-BUSY x": true, "-TRYAGAIN x": true, "-MASTERDOWN x": true,
		"-NOSCOPE send SYNC TOKEN <token> before issuing commands":  true,
		"-NOSCOPE key 'k' is outside this connection's sync scopes": false,
		"-BUSYKEY x": false, "-ERR max keys limit reached": false, "-ERR send SYNC TOKEN": false, "+LOADING": false,
		"": false,
	} {
		if got := (Reply{Text: text}).IsDeferral(); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
