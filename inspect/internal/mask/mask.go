// Package mask replaces secrets with stand-ins: the same for the same secret, and of no use in finding it.
package mask

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"recached/idbdump"
)

// A Mask holds a random salt, which is never stored.
type Mask struct{ salt []byte }

// New returns a mask unlike any other.
func New() Mask { return Mask{[]byte(rand.Text())} }

func (m Mask) sum(secret string) []byte {
	mac := hmac.New(sha256.New, m.salt)
	mac.Write([]byte(secret))
	return mac.Sum(nil)
}

// Text replaces any text. It keeps whether the text is empty, is valid UTF-8, and holds U+FFFD.
func (m Mask) Text(secret string) string {
	token := "x" + hex.EncodeToString(m.sum(secret)[:8])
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

// Number replaces a number with a positive integer of twelve digits.
func (m Mask) Number(secret string) string {
	return strconv.FormatUint(1e11+binary.BigEndian.Uint64(m.sum(secret))%9e11, 10)
}

// JSON replaces the names, strings, numbers and booleans of a document, and keeps its shape and its nulls.
// What is not JSON becomes text that is not JSON either. A boolean that is known gives away only those of its owner.
func (m Mask) JSON(owner, secret string) string {
	var masked bytes.Buffer
	lenient := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	in, out := jsontext.NewDecoder(strings.NewReader(secret), lenient...), jsontext.NewEncoder(&masked, lenient...)
	for {
		token, err := in.ReadToken()
		if errors.Is(err, io.EOF) {
			return strings.TrimSpace(masked.String())
		}
		switch token.Kind() {
		case '"':
			token = jsontext.String(m.Text(token.String()))
		case '0':
			n, _ := strconv.ParseInt(m.Number(token.String()), 10, 64) // twelve digits always parse
			token = jsontext.Int(n)
		case 't', 'f':
			token = jsontext.Bool(token.Bool() == (m.sum("booleans of " + owner)[0] < 128))
		}
		if err != nil || out.WriteToken(token) != nil {
			return m.Text(secret)
		}
	}
}

// Value replaces a value of which nothing is known.
func (m Mask) Value(v idbdump.Value) idbdump.Value {
	switch v.Kind {
	case idbdump.Unreadable:
		v.Data = "it was unreadable before the redaction"
	case idbdump.JSON, idbdump.Tagged:
		v.Kind, v.Data = idbdump.JSON, m.JSON(v.Data, v.Data)
	default:
		v.Data = strings.ToValidUTF8(m.Text(v.Data), "")
	}
	return v
}

// Key replaces a row's key.
func (m Mask) Key(key idbdump.Key) idbdump.Key {
	text, isText := key.Text()
	if !isText {
		text = key.String()
	}
	return idbdump.StringKey(strings.ToValidUTF8(m.Text(text), ""))
}

// Row replaces a row of which nothing is known.
func (m Mask) Row(row idbdump.Row) idbdump.Row {
	return idbdump.Row{Key: m.Key(row.Key), Value: m.Value(row.Value)}
}

// Database returns db with its origin replaced, and each row as redact returns it. Stores that
// known does not accept lose their names and all of their content.
func (m Mask) Database(db *idbdump.Database, name string, known func(store string) bool, redact func(store string, i int) idbdump.Row) *idbdump.Database {
	masked := &idbdump.Database{Name: name, Version: db.Version, CapturedAt: db.CapturedAt}
	if db.Origin != "" {
		masked.Origin = "https://" + m.Text(db.Origin) + ".invalid"
	}
	for range db.Caveats {
		masked.Caveats = append(masked.Caveats, "the files may have been copied without their newest writes")
	}
	for _, damage := range db.Damage {
		masked.Damage = append(masked.Damage, idbdump.Damage{File: "a file", Offset: damage.Offset, Problem: "it was damaged before the redaction"})
	}
	for _, store := range db.Stores {
		hidden := idbdump.Store{Name: m.Text(store.Name), Rows: make([]idbdump.Row, len(store.Rows))}
		if known(store.Name) {
			hidden.Name, hidden.KeyPath = store.Name, store.KeyPath
		}
		for i, row := range store.Rows {
			if known(store.Name) {
				hidden.Rows[i] = redact(store.Name, i)
			} else {
				hidden.Rows[i] = m.Row(row)
			}
		}
		masked.Stores = append(masked.Stores, hidden)
	}
	masked.Sort()
	return masked
}
