// Package mask replaces secrets with placeholders. Equal secrets get equal placeholders, and a placeholder is of
// no use in finding its secret.
package mask

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"recached/idbdump"
)

// A Mask makes placeholders by hashing each secret with a random salt, which is never stored.
// It reuses its buffers, so only one goroutine at a time may use it.
type Mask struct {
	mac    hash.Hash
	buffer []byte

	secretJSON strings.Reader
	maskedJSON bytes.Buffer
	decoder    jsontext.Decoder
	encoder    jsontext.Encoder
}

// New returns a mask with a new salt, so its placeholders match those of no other mask.
func New() *Mask { return &Mask{mac: hmac.New(sha256.New, []byte(rand.Text()))} }

// sum returns the first 64 bits of a secret's hash.
func (m *Mask) sum(secret string) uint64 {
	m.buffer = append(m.buffer[:0], secret...)
	m.mac.Reset()
	m.mac.Write(m.buffer)
	m.buffer = m.mac.Sum(m.buffer[:0])
	return binary.BigEndian.Uint64(m.buffer)
}

// Text replaces any text. It keeps whether the text is empty, is valid UTF-8, and holds U+FFFD.
func (m *Mask) Text(secret string) string {
	var sum [8]byte
	binary.BigEndian.PutUint64(sum[:], m.sum(secret))
	m.buffer = hex.AppendEncode(append(m.buffer[:0], 'x'), sum[:])
	token := string(m.buffer)
	switch {
	case secret == "":
		return ""
	case !utf8.ValidString(secret):
		return token + "\xff"
	case strings.Contains(secret, "\uFFFD"):
		return token + "\uFFFD"
	}
	return token
}

var placeholder = regexp.MustCompile(`^x[0-9a-f]{16}$`)

// IsPlaceholder reports whether a text looks like one that [Mask.Text] returns for ordinary text.
func IsPlaceholder(text string) bool { return placeholder.MatchString(text) }

// Number replaces a number with a positive integer of twelve digits.
func (m *Mask) Number(secret string) string { return strconv.FormatInt(m.Integer(secret), 10) }

// Integer is [Mask.Number] as an integer.
func (m *Mask) Integer(secret string) int64 {
	const lowest, count = 1e11, 9e11 // of the numbers that have twelve digits
	return int64(lowest + m.sum(secret)%count)
}

// JSON replaces the names, strings, numbers and booleans of a document, and keeps its shape and its nulls.
// Text that is not JSON is replaced with text that is not JSON either.
//
// The booleans of one scope, such as a key, are either all kept or all flipped. So someone who knows one of them
// learns the others in that scope, and no more.
func (m *Mask) JSON(scope, secret string) string {
	m.secretJSON.Reset(secret)
	m.maskedJSON.Reset()
	m.decoder.Reset(&m.secretJSON, lenient...)
	m.encoder.Reset(&m.maskedJSON, lenient...)
	// The scope is hashed only once, since it may be as long as the document.
	var flip *bool
	for {
		token, err := m.decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return string(bytes.TrimSpace(m.maskedJSON.Bytes()))
		}
		switch token.Kind() {
		case '"':
			token = jsontext.String(m.Text(token.String()))
		case '0':
			token = jsontext.Int(m.Integer(token.String()))
		case 't', 'f':
			if flip == nil {
				flip = new(m.sum("booleans of "+scope)&1 == 1)
			}
			token = jsontext.Bool(token.Bool() != *flip)
		}
		if err != nil || m.encoder.WriteToken(token) != nil {
			return m.Text(secret)
		}
	}
}

var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// Value replaces a row's value, whatever it means.
func (m *Mask) Value(v idbdump.Value) idbdump.Value {
	switch v.Kind {
	case idbdump.Unreadable:
		v.Data = "it was unreadable before the redaction"
	case idbdump.JSON, idbdump.Tagged:
		v.Kind = idbdump.JSON
		v.Data = m.JSON(v.Data, v.Data)
	default:
		v.Data = strings.ToValidUTF8(m.Text(v.Data), "")
	}
	return v
}

// Key replaces a row's key.
func (m *Mask) Key(key idbdump.Key) idbdump.Key {
	text, isText := key.Text()
	if !isText {
		text = key.String()
	}
	return idbdump.StringKey(strings.ToValidUTF8(m.Text(text), ""))
}

// Row replaces a row's key and value, whatever they mean.
func (m *Mask) Row(row idbdump.Row) idbdump.Row {
	return idbdump.Row{Key: m.Key(row.Key), Value: m.Value(row.Value)}
}

// A RowRedactor returns the replacement for the row at a position in an object store.
type RowRedactor func(store string, position int) idbdump.Row

// Database returns a copy of db under another name, with its origin and the details of any damage replaced.
// The rows of the object stores that isKnown accepts are replaced by redact. Every other object store
// has its name and all its rows replaced with placeholders.
func (m *Mask) Database(
	db *idbdump.Database, name string, isKnown func(store string) bool, redact RowRedactor,
) *idbdump.Database {
	masked := &idbdump.Database{Name: name, Version: db.Version, CapturedAt: db.CapturedAt, Redacted: true}
	if db.Origin != "" {
		masked.Origin = "https://" + m.Text(db.Origin) + ".invalid"
	}
	for range db.Caveats {
		masked.Caveats = append(masked.Caveats, "a note about how the files were read was removed by the redaction")
	}
	for _, damage := range db.Damage {
		masked.Damage = append(masked.Damage, idbdump.Damage{
			File:     "a file",
			Offset:   damage.Offset,
			Problem:  "it was damaged before the redaction",
			Inferred: damage.Inferred,
		})
	}
	for _, store := range db.Stores {
		copied := idbdump.Store{Name: m.Text(store.Name), Rows: make([]idbdump.Row, len(store.Rows))}
		known := isKnown(store.Name)
		if known {
			copied.Name = store.Name
			copied.KeyPath = store.KeyPath
		}
		for i, row := range store.Rows {
			if known {
				copied.Rows[i] = redact(store.Name, i)
			} else {
				copied.Rows[i] = m.Row(row)
			}
		}
		masked.Stores = append(masked.Stores, copied)
	}
	masked.Sort()
	return masked
}
