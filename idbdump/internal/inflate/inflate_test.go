package inflate

import (
	"encoding/binary"
	"errors"
	"testing"

	"recached/idbdump/internal/arena"
)

const (
	// snappyBlock has the length 10, the literal "ab", and a copy of 8 bytes from 2 bytes back.
	snappyBlock = "\x0a\x04ab\x11\x02"
	// zstdFrame has the magic number, the length 5, and one last block that repeats "z" 5 times.
	zstdFrame = "\x28\xb5\x2f\xfd\x20\x05\x2b\x00\x00z"
)

func TestDecompressesIntoAReusedBuffer(t *testing.T) {
	var buffer []byte
	got, err := Snappy(&buffer, []byte(snappyBlock))
	if err != nil || string(got) != "ababababab" {
		t.Errorf("Snappy: got %q, %v", got, err)
	}
	got, err = Zstd(&buffer, []byte(zstdFrame), new(arena.Budget))
	if err != nil || string(got) != "zzzzz" {
		t.Errorf("Zstandard: got %q, %v", got, err)
	}
}

func TestDataThatIsCutShortIsAnError(t *testing.T) {
	for size := 1; size < len(snappyBlock); size++ {
		if got, err := Snappy(new([]byte), []byte(snappyBlock[:size])); err == nil {
			t.Errorf("%d bytes of Snappy gave %q", size, got)
		}
	}
	for size := 4; size < len(zstdFrame); size++ {
		if got, err := Zstd(new([]byte), []byte(zstdFrame[:size]), new(arena.Budget)); err == nil {
			t.Errorf("%d bytes of Zstandard gave %q", size, got)
		}
	}
}

func TestALengthPastTheLimitIsRefused(t *testing.T) {
	_, err := Snappy(new([]byte), binary.AppendUvarint(nil, arena.MaxValue+1))
	if !errors.Is(err, arena.ErrValueTooLarge) {
		t.Errorf("Snappy: got %v", err)
	}
	header := binary.LittleEndian.AppendUint32([]byte("\x28\xb5\x2f\xfd\xa0"), arena.MaxValue+1)
	_, err = Zstd(new([]byte), header, new(arena.Budget))
	if !errors.Is(err, arena.ErrValueTooLarge) {
		t.Errorf("Zstandard: got %v", err)
	}
}
