package server

import (
	"slices"
	"strings"
	"unicode"
)

const (
	// maxShownBytes is where text from the server is cut off.
	maxShownBytes = 512
	// tellingBytes is how much of the start of a secret is hidden even without the rest.
	// Servers cut a long argument short when they quote it.
	tellingBytes = 12
	hiddenMark   = "[hidden]"
)

// secrets are the passwords and the token. Everything that the server says goes through them before it is shown.
type secrets []string

// hide returns text from the server as one short line without any secret.
func (s secrets) hide(text string) string {
	var shown strings.Builder
	for text != "" && shown.Len() < maxShownBytes {
		length := s.lengthAtStart(text)
		if length > 0 {
			shown.WriteString(hiddenMark)
		} else {
			length = 1
			shown.WriteByte(text[0])
		}
		text = text[length:]
	}
	if text != "" {
		shown.WriteString("…")
	}
	return strings.Map(printable, shown.String())
}

// lengthAtStart returns how many bytes at the start of text are a secret.
func (s secrets) lengthAtStart(text string) (longest int) {
	for _, secret := range s {
		length := 0
		for length < min(len(secret), len(text)) && fold(secret[length]) == fold(text[length]) {
			length++
		}
		if length >= min(len(secret), tellingBytes) {
			longest = max(longest, length)
		}
	}
	return longest
}

// fold undoes what servers do to a word that they quote: change its case, and put spaces for line ends.
func fold(char byte) byte {
	if 'A' <= char && char <= 'Z' {
		return char - 'A' + 'a'
	}
	return max(char, ' ')
}

func printable(char rune) rune {
	if unicode.IsPrint(char) {
		return char
	}
	return ' '
}

// address returns [Address] without any secret in the path. The rest is left alone: with the password "redis",
// hiding the scheme would give the password away.
func (s secrets) address(url string) string {
	address := Address(url)
	scheme, rest, _ := strings.Cut(address, "://")
	host, path, hasPath := strings.Cut(rest, "/")
	if !hasPath || !IsSyncURL(url) {
		return address
	}
	return scheme + "://" + host + "/" + s.hide(path)
}

// reply returns an answer for showing. It means the same as before, even if the password is as short as "O" or "1".
func (s secrets) reply(given answer) Reply {
	raw := given.raw()
	isEcho := len(raw.Text) > len("+DUP") && slices.Contains(s, given.text)
	if raw.isSuccess() && !isEcho {
		return raw
	}
	shown := Reply{Text: raw.Text[:1] + s.hide(raw.Text[1:])}
	switch {
	case raw.demandsToken() && !shown.demandsToken():
		return Reply{Text: "-NOSCOPE " + tokenDemand}
	case raw.IsDeferral() && !shown.IsDeferral():
		return Reply{Text: "-" + raw.code()}
	case !raw.IsDeferral() && shown.IsDeferral(): // A control character has become a space.
		return Reply{Text: "-ERR " + shown.Text[1:]}
	}
	return shown
}
