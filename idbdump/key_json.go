package idbdump

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"recached/idbdump/internal/jstext"
	"recached/idbdump/internal/keycode"
	"recached/internal/memory"
)

// MarshalJSON returns k as it is written in a dump file.
func (k Key) MarshalJSON() ([]byte, error) { return k.appendJSON(nil), nil }

// UnmarshalJSON reads a key as it is written in a dump file.
func (k *Key) UnmarshalJSON(text []byte) error {
	in := newDecoder(bytes.NewReader(text))
	code, err := readKey(nil, in)
	*k = Key(code)
	return err
}

func (k Key) appendJSON(dst []byte) []byte {
	if k == "" {
		return append(dst, "null"...)
	}
	switch k[0] {
	case keycode.Number:
		n := keycode.Float(string(k))
		if math.IsInf(n, 0) {
			return fmt.Appendf(dst, `{"infinity":%d}`, int(math.Copysign(1, n)))
		}
		return jstext.AppendNumber(dst, n)
	case keycode.Date:
		dst = append(dst, `{"date":`...)
		dst = jstext.AppendNumber(dst, keycode.Float(string(k)))
		return append(dst, '}')
	case keycode.String:
		text, _ := k.Text()
		return jstext.AppendQuoted(dst, text)
	case keycode.Binary:
		data := k.decodeUnits(func(data []byte, unit uint16) []byte { return append(data, byte(unit)) })
		dst = append(dst, `{"base64":"`...)
		dst = base64.StdEncoding.AppendEncode(dst, data)
		return append(dst, `"}`...)
	}
	dst = append(dst, '[')
	for i, element := range k.AppendElements(make([]Key, 0, 3)) {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = element.appendJSON(dst)
	}
	return append(dst, ']')
}

// While a key is converted, there are about keyCopies of it. That matters only for one that is longer than longKey.
const longKey, keyCopies = 1 << 20, 5

// readKey reads the next JSON value as a key, and appends the key's encoding to dst. If the value is not
// a valid key, it fails with [keycode.ErrMalformed], but still consumes the whole value so that reading can go on.
func readKey(dst []byte, in *jsontext.Decoder) ([]byte, error) {
	if in.PeekKind() == '[' && in.StackDepth() < keycode.MaxDepth {
		return readArrayKey(dst, in)
	}
	raw, err := in.ReadValue()
	if err != nil {
		return dst, err
	}
	if len(raw) > longKey {
		memory.Need(keyCopies * len(raw))
	}
	switch raw.Kind() {
	case '0':
		if n, err := strconv.ParseFloat(string(raw), 64); err == nil {
			return keycode.AppendFloat(dst, keycode.Number, n), nil
		}
	case '"':
		if text, err := jstext.AppendUnquoted(make([]byte, 0, 64), raw); err == nil {
			return appendStringKey(dst, string(text)), nil
		}
	case '{':
		return appendTaggedKey(dst, raw)
	}
	return dst, keycode.ErrMalformed
}

func readArrayKey(dst []byte, in *jsontext.Decoder) ([]byte, error) {
	dst = append(dst, keycode.Array)
	var malformed error
	err := eachElement(in, func() (err error) {
		dst, err = readKey(dst, in)
		if isMalformedKey(err) {
			malformed = err
			return nil
		}
		return err
	})
	if err == nil {
		err = malformed
	}
	return append(dst, keycode.End), err
}

// appendTaggedKey reads a key that JSON has no type for: an infinity, a date or bytes.
func appendTaggedKey(dst, raw []byte) ([]byte, error) {
	var tagged struct {
		Infinity int      `json:"infinity"`
		Date     *float64 `json:"date"`
		Base64   *[]byte  `json:"base64"`
	}
	err := json.Unmarshal(raw, &tagged)
	switch {
	case err != nil:
	case tagged.Infinity != 0:
		return keycode.AppendFloat(dst, keycode.Number, math.Inf(tagged.Infinity)), nil
	case tagged.Date != nil:
		return keycode.AppendFloat(dst, keycode.Date, *tagged.Date), nil
	case tagged.Base64 != nil:
		return keycode.AppendBinary(dst, *tagged.Base64), nil
	}
	return dst, keycode.ErrMalformed
}
