package carve_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"recached/idbdump"
	"recached/idbdump/internal/carve"
	"recached/replay"
)

const epoch = 1 << 32

func write(wireID int, command ...string) string {
	return replay.Encode(append([]string{"DEDUP", "A", fmt.Sprint(wireID)}, command...)...)
}

func framesIn(buffer string) (frames []string) {
	memory := new(carve.Table).Search([]byte(buffer))
	if memory == nil {
		return nil
	}
	for _, frame := range carve.Frames([]*carve.Memory{memory}) {
		frames = append(frames, frame.Data)
	}
	return frames
}

func TestOnlyWholeWritesAreTaken(t *testing.T) {
	set := write(1, "SET", "k", "\xff\r\n")
	others := []string{
		write(2, "SET", "k", "", "EX", "5"), write(3, "DEL", "k"), write(4, "INCRBY", "n", "1"),
		write(5, "JSET", "j", "$", "1"), write(6, "JMERGE", "j", "{}"),
	}
	holdsAFrame := write(1, "SET", "k", write(2, "DEL", "k"))
	for name, c := range map[string]struct {
		buffer string
		want   []string
	}{
		"at both ends":                  {set + "\x00\x00" + others[1], []string{set, others[1]}},
		"every command":                 {strings.Join(others, ""), others},
		"twice":                         {set + set, []string{set}},
		"a value that is a frame":       {holdsAFrame, []string{holdsAFrame}},
		"after a frame that is cut off": {others[0][:40] + set, []string{set}},
		"no array header":               {"\x00\x00" + set[2:], nil},
		"nothing before the marker":     {set[2:], nil},
		"a wrong count":                 {"*7" + set[2:] + "$1\r\nx\r\n", nil},
		"a wrong length":                {strings.Replace(set, "$1\r\nk", "$2\r\nk", 1), nil},
		"a signed length":               {strings.Replace(set, "$1\r\nk", "$+1\r\nk", 1), nil},
		"a password":                    {replay.Encode("AUTH", "secret") + write(1, "AUTH", "user", "secret"), nil},
		"a negative wire id":            {write(-1, "DEL", "k"), nil},
		"a long client id":              {replay.Encode("DEDUP", strings.Repeat("x", 65), "1", "DEL", "k"), nil},
	} {
		if got := framesIn(c.buffer); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	for length := range len(set) {
		if got := framesIn(set[:length]); got != nil {
			t.Errorf("the first %d bytes gave %q", length, got)
		}
	}
}

func TestAWriteWasAnsweredIfItsOwnPageLoadWentOnWithoutIt(t *testing.T) {
	const a, b, c, d, reloaded = epoch, epoch + 1, epoch + 2, epoch + 4, 2*epoch + 3
	for name, test := range map[string]struct {
		log  [][]int
		want []int
	}{
		"offline":                     {[][]int{{a}, {a, b}, {a, b, c}}, nil},
		"online":                      {[][]int{{a}, {b}, {c}}, []int{a, b}},
		"online and then offline":     {[][]int{{a}, {b}, {b, c}, {b, c, d}}, []int{a}},
		"an old copy stays in memory": {[][]int{{a, b}, {a, c}, {a, c, d}}, []int{a, b}},
		"dropped by a reload":         {[][]int{{a}, {a, b}, {a, b, c}, {a, c, reloaded}}, nil},
		"compacted after that reload": {[][]int{{a}, {a, b}, {a, b, c}, {a, c}}, nil},
	} {
		var table carve.Table
		var log []*carve.Memory
		for _, ids := range test.log {
			var buffer []byte
			for _, id := range ids {
				buffer = append(buffer, write(id, "DEL", "k")...)
			}
			log = append(log, table.Search(buffer))
		}
		answers := carve.FindAnswers(log)
		var got []int
		for _, frame := range carve.Frames(log) {
			if answers.Include(frame) {
				got = append(got, int(frame.WireID))
			}
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func FuzzSearch(f *testing.F) {
	f.Add("\x00" + write(1, "SET", "k", "v") + "*5\r\n$5\r\nDEDUP\r\n$99")
	f.Fuzz(func(t *testing.T, buffer string) {
		for _, frame := range framesIn(buffer) {
			command := replay.Decode(idbdump.Value{Data: frame})
			if !strings.Contains(buffer, frame) || len(command) < 5 || command[0] != "DEDUP" {
				t.Errorf("found %q", frame)
			}
		}
	})
}
