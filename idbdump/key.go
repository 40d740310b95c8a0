package idbdump

import (
	"unicode/utf8"

	"recached/idbdump/internal/jstext"
	"recached/idbdump/internal/keycode"
)

// A Key is an IndexedDB key. Keys compare with == and < as they do in a browser.
// The encoding may change, so make keys with the functions here, and store them only as JSON.
type Key string

// NumberKey returns the key for a number other than NaN.
func NumberKey(n float64) Key { return Key(keycode.AppendFloat(nil, keycode.Number, n)) }

// StringKey returns the key for a string.
func StringKey(s string) Key { return Key(appendStringKey(nil, s)) }

// ArrayKey returns the key for an array of keys.
func ArrayKey(elements ...Key) Key {
	code := []byte{keycode.Array}
	for _, element := range elements {
		code = append(code, element...)
	}
	return Key(append(code, keycode.End))
}

func appendStringKey(dst []byte, s string) []byte {
	dst = append(dst, keycode.String)
	// Nearly every key is ASCII, in which each byte is a unit.
	for s != "" && s[0] < utf8.RuneSelf {
		dst = keycode.AppendUnit(dst, uint16(s[0]))
		s = s[1:]
	}
	for unit := range jstext.Units(s) {
		dst = keycode.AppendUnit(dst, unit)
	}
	return append(dst, keycode.End)
}

func (k Key) hasType(tag byte) bool { return k != "" && k[0] == tag }

// Number returns the number that k is, if it is one.
func (k Key) Number() (float64, bool) {
	if !k.hasType(keycode.Number) {
		return 0, false
	}
	return keycode.Float(string(k)), true
}

// Text returns the string that k is, if it is one.
func (k Key) Text() (string, bool) {
	if !k.hasType(keycode.String) {
		return "", false
	}
	if text, ok := keycode.ASCII(string(k)); ok {
		return text, true
	}
	return string(k.decodeUnits(jstext.AppendUnit)), true
}

// decodeUnits decodes a string or binary key. It calls add to append each UTF-16 unit or byte to the result.
func (k Key) decodeUnits(add func([]byte, uint16) []byte) []byte {
	var decoded []byte
	for code := string(k[1:]); code[0] != keycode.End; {
		unit, size := keycode.Unit(code)
		decoded = add(decoded, unit)
		code = code[size:]
	}
	return decoded
}

// AppendElements appends the elements of an array key to dst, and nothing for any other key.
func (k Key) AppendElements(dst []Key) []Key {
	if !k.hasType(keycode.Array) {
		return dst
	}
	for rest := k[1:]; rest[0] != keycode.End; {
		size := keycode.Size(string(rest))
		dst = append(dst, rest[:size])
		rest = rest[size:]
	}
	return dst
}

// String returns k as it is written in a dump file.
func (k Key) String() string { return string(k.appendJSON(nil)) }
