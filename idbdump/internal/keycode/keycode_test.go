package keycode

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// A modelKey is a key in the obvious form, against which the encoding is checked.
type modelKey struct {
	// rank is the type's position in the IndexedDB standard's order: number, date, string, binary, array.
	rank     int
	number   float64
	units    []uint16
	elements []modelKey
}

const (
	rankNumber = iota
	rankDate
	rankString
	rankBinary
	rankArray
)

// compareKeys is "compare two keys" from the IndexedDB standard.
func compareKeys(a, b modelKey) int {
	return cmp.Or(
		cmp.Compare(a.rank, b.rank),
		cmp.Compare(a.number, b.number),
		slices.Compare(a.units, b.units),
		slices.CompareFunc(a.elements, b.elements, compareKeys),
	)
}

// randomKey draws from few values, all at the edges of the encoding, so that keys often share a start.
func randomKey(random *rand.Rand) modelKey {
	numbers := []float64{math.Inf(-1), -1e300, -1, -5e-324, math.Copysign(0, -1), 0, 5e-324, 1, 2, math.Inf(1)}
	units := []uint16{0, 1, 2, 'a', 0x7F, 0x80, 0xFF, 0x100, 0x8000, 0xD800, 0xFFFF}
	key := modelKey{rank: random.IntN(rankArray + 1)}
	if key.rank <= rankDate {
		key.number = numbers[random.IntN(len(numbers))]
		return key
	}
	for range random.IntN(4) {
		unit := units[random.IntN(len(units))]
		switch key.rank {
		case rankString:
			key.units = append(key.units, unit)
		case rankBinary:
			key.units = append(key.units, unit&0xFF)
		case rankArray:
			key.elements = append(key.elements, randomKey(random))
		}
	}
	return key
}

func encode(dst []byte, key modelKey) []byte {
	var data []byte
	switch key.rank {
	case rankNumber:
		return AppendFloat(dst, Number, key.number)
	case rankDate:
		return AppendFloat(dst, Date, key.number)
	case rankString:
		for _, unit := range key.units {
			data = binary.BigEndian.AppendUint16(data, unit)
		}
		return AppendUTF16(dst, data)
	case rankBinary:
		for _, unit := range key.units {
			data = append(data, byte(unit))
		}
		return AppendBinary(dst, data)
	}
	dst = append(dst, Array)
	for _, element := range key.elements {
		dst = encode(dst, element)
	}
	return append(dst, End)
}

func decodeUnits(code string) (units []uint16) {
	for rest := code[1:]; rest[0] != End; {
		unit, size := Unit(rest)
		units = append(units, unit)
		rest = rest[size:]
	}
	return units
}

func TestCodesSortAsIndexedDBSortsKeys(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50000 {
		a, b := randomKey(random), randomKey(random)
		got := bytes.Compare(encode(nil, a), encode(nil, b))
		want := compareKeys(a, b)
		if got != want {
			t.Fatalf("%+v against %+v: got %d, want %d", a, b, got, want)
		}
	}
}

func TestAKeyIsReadBackEvenIfAnotherFollowsIt(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 10000 {
		key := randomKey(random)
		alone := encode(nil, key)
		code := string(encode(alone, randomKey(random)))
		if Size(code) != len(alone) {
			t.Fatalf("%+v: got the size %d, want %d", key, Size(code), len(alone))
		}
		switch key.rank {
		case rankNumber, rankDate:
			if Float(code) != key.number {
				t.Fatalf("%v came back as %v", key.number, Float(code))
			}
		case rankString, rankBinary:
			if !slices.Equal(decodeUnits(code), key.units) {
				t.Fatalf("%X came back as %X", key.units, decodeUnits(code))
			}
		}
	}
}

// AppendUTF16 converts eight units at a time, so this tries each unit at each position of a longer string.
func TestEachUnitAtEachPositionOfALongString(t *testing.T) {
	for unit := range uint16(0x300) {
		for position := range 17 {
			units := slices.Repeat([]uint16{'x'}, 17)
			units[position] = unit
			code := string(encode(nil, modelKey{rank: rankString, units: units}))
			if !slices.Equal(decodeUnits(code), units) {
				t.Fatalf("%X came back as %X", units, decodeUnits(code))
			}
			text, isASCII := ASCII(code)
			if isASCII != (unit >= 2 && unit <= 0x7F) || isASCII && text[position] != byte(unit) {
				t.Fatalf("%X as ASCII: got %q, %v", units, text, isASCII)
			}
		}
	}
}
