package cursor

import (
	"encoding/binary"
	"testing"
)

func TestFieldsAreReadInOrder(t *testing.T) {
	in := Cursor{Rest: []byte("\x07\x01\x02\x03\x01\x02\x03\x02hi\x00\x00\x00\x00\x00\x00\xf8\x3f")}
	if in.Skip(8) || !in.Skip(7) {
		t.Error("Skip must read only the byte that it is given")
	}
	little := in.LittleEndian(3)
	big := in.BigEndian(3)
	text := string(in.LengthPrefixed())
	float := in.Float()
	if little != 0x030201 || big != 0x010203 || text != "hi" || float != 1.5 || in.More() || in.Failed {
		t.Errorf("got %#x, %#x, %q and %v, and then %+v", little, big, text, float, in)
	}
}

func TestVarintsOfEverySize(t *testing.T) {
	for bit := range 64 {
		for _, want := range []uint64{1<<bit - 1, 1 << bit} {
			in := Cursor{Rest: append(binary.AppendUvarint(nil, want), 'x')}
			got := in.Varint()
			if got != want || string(in.Rest) != "x" {
				t.Errorf("got %d and then %+v, want %d", got, in, want)
			}
		}
	}
}

func TestAReadPastTheEndFailsAndReturnsZero(t *testing.T) {
	for name, read := range map[string]func(*Cursor) uint64{
		"Take":         func(in *Cursor) uint64 { return uint64(len(in.Take(3))) },
		"Varint":       (*Cursor).Varint,
		"LittleEndian": func(in *Cursor) uint64 { return in.LittleEndian(8) },
		"BigEndian":    func(in *Cursor) uint64 { return in.BigEndian(3) },
	} {
		in := Cursor{Rest: []byte{0x81, 0x82}}
		got := read(&in)
		if got != 0 || !in.Failed || in.More() {
			t.Errorf("%s: got %d and then %+v", name, got, in)
		}
	}
}
