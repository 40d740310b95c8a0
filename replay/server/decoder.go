package server

import (
	"bufio"
	neturl "net/url"
	"slices"
	"strings"

	"recached/replay/internal/resp"
)

const (
	// shortestTellingSecret is the length from which a secret is also hidden inside an app's value. A shorter one
	// would turn up there by chance.
	shortestTellingSecret = 8
	// shortestURLSecret is the length from which any part of a URL is taken for a secret, whatever its name.
	shortestURLSecret = 16
	// envelopeLength counts the words before a write's own command: DEDUP, the client id and the wire id.
	envelopeLength = 3
)

// arrayPushes start the plain arrays that a server sends unasked, unless the client has asked for push frames.
var arrayPushes = []string{"keychange", "keydelta", "message", "pmessage"}

// A Decoder reads the WebSocket messages between an app and its server, for showing. It remembers each password and
// token that passes through it, and hides it in all that it returns from then on. The zero value is ready to use.
type Decoder struct {
	secrets secrets
	// guessed are those of secrets that are only long parts of a URL. One may as well be the id of a document.
	guessed []string
}

// Address returns the scheme and the host of a socket's URL. Any other part may hold a secret.
func (d *Decoder) Address(url string) string {
	parsed, err := splitURL(url)
	if err != nil {
		return Address(url)
	}
	if target, err := parseEndpoint(url); err == nil {
		d.remember(target.password)
		d.remember(target.querySecrets...)
	}
	isSeparator := func(char rune) bool { return strings.ContainsRune("/&=", char) }
	for _, part := range strings.FieldsFunc(parsed.EscapedPath()+"/"+parsed.RawQuery, isSeparator) {
		if len(part) >= shortestURLSecret {
			unescaped, _ := neturl.QueryUnescape(part) // This gives "" for a malformed escape.
			known := len(d.secrets)
			d.remember(part, unescaped)
			d.guessed = append(d.guessed, d.secrets[known:]...)
		}
	}
	return parsed.Scheme + "://" + parsed.Host
}

// Command returns the name and arguments in a message from the app, or nil if it holds no command.
func (d *Decoder) Command(message string) []string {
	args, err := resp.Parse(nil, message, resp.Lenient)
	command := make([]string, len(args))
	for i, arg := range args {
		command[i] = arg.Raw
	}
	firstSecret := firstSecretIn(command)
	d.remember(command[firstSecret:]...)
	isSecretNow := func(part string) bool { return slices.Contains(command[firstSecret:], part) }
	d.guessed = slices.DeleteFunc(d.guessed, isSecretNow)
	if err != nil {
		return nil
	}
	keyPosition := 1
	if len(command) > envelopeLength && strings.EqualFold(command[0], "DEDUP") {
		keyPosition += envelopeLength
	}
	for i := 1; i < len(command); i++ {
		if i >= firstSecret {
			command[i] = hiddenMark
		} else {
			command[i] = d.hideInArgument(command[i], i == keyPosition)
		}
	}
	return command
}

// firstSecretIn returns the position from which a command's arguments are secret. It is the length if none is.
func firstSecretIn(command []string) int {
	has := func(i int, word string) bool { return i < len(command) && strings.EqualFold(command[i], word) }
	switch {
	case has(0, "DEDUP") && len(command) > envelopeLength:
		return envelopeLength + firstSecretIn(command[envelopeLength:])
	case has(0, "AUTH"):
		return 1
	case has(0, "SYNC") && has(1, "TOKEN"):
		return 2
	case has(0, "HELLO"):
		for i := range command {
			if has(i, "AUTH") {
				return i + 1
			}
		}
	}
	return len(command)
}

func (d *Decoder) remember(found ...string) {
	for _, secret := range found {
		if secret != "" && !slices.Contains(d.secrets, secret) {
			d.secrets = append(d.secrets, secret)
		}
	}
}

func (d *Decoder) hideInArgument(value string, isKey bool) string {
	for _, secret := range d.secrets {
		mayNameADocument := isKey && slices.Contains(d.guessed, secret)
		if len(secret) >= shortestTellingSecret && !mayNameADocument {
			value = strings.ReplaceAll(value, secret, hiddenMark)
		}
	}
	return value
}

// Replies returns the replies in a message from the server. A push is no reply, and neither is what is not RESP.
func (d *Decoder) Replies(message string) (replies []Reply) {
	input := bufio.NewReaderSize(strings.NewReader(message), progressBytes)
	for {
		parser := answerParser{input: input, limit: longReply, onProgress: func() {}}
		given, err := parser.parse(0)
		if err != nil {
			return replies
		}
		isArrayPush := len(given.items) > 0 && slices.Contains(arrayPushes, given.items[0].text)
		if given.kind != pushKind && !isArrayPush {
			replies = append(replies, d.secrets.reply(given))
		}
	}
}

// Hide returns any other text, such as a browser's error, as one short line without a secret.
func (d *Decoder) Hide(text string) string { return d.secrets.hide(text) }
