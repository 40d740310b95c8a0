package v8

import (
	"errors"
	"testing"

	"recached/idbdump/internal/clone"
)

func TestAValueMustAgreeWithItsOwnCounts(t *testing.T) {
	const header, oldHeader = "\xff\x15\xfe\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\xff\x10", "\xff\x11\xff\x0d"
	for name, c := range map[string]struct{ sound, damaged string }{
		"shorter string": {header + "\"\x03abc", header + "\"\x02abc"},
		"zeroed view":    {header + "B\x02abVB\x00\x02\x00", header + "B\x02ab\x00\x00\x00\x00\x00"},
		"property count": {header + "o\"\x01aT{\x01", header + "o\"\x01aT{\x03"},
		"array length":   {header + "a\x01I\x00T@\x01\x01", header + "a\x03I\x00T@\x01\x01"},
		"old padding":    {oldHeader + "T\x00", oldHeader + "T\x00\x00"},
	} {
		var d Decoder
		if _, err := d.Decode([]byte(c.sound)); err != nil {
			t.Errorf("%s: the sound value gave %v", name, err)
		}
		if _, err := d.Decode([]byte(c.damaged)); !errors.Is(err, clone.ErrMalformed) {
			t.Errorf("%s: the damaged value gave %v", name, err)
		}
	}
}
