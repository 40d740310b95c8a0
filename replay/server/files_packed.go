package server

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"

	"recached/replay"
	"recached/replay/internal/pack"
)

// readPacked reads one of the files that the server writes whole, in MessagePack. Such a file is of no use in part:
// whatever is missing from it would look like a key or a mark that the server lacks.
func (r *filesReader) readPacked(kind fileKind, file *bufio.Reader) error {
	const redisMagic = "REDIS"
	start, err := file.Peek(len(redisMagic))
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case len(start) == 0:
		return errors.New("it is empty")
	case string(start) == redisMagic:
		return errors.New("it was written by Redis, which uses another format")
	}
	reader := pack.NewReader(file)
	if kind == snapshotFile {
		err = r.readSnapshot(reader)
	} else {
		r.readMarks(reader, kind == refusalsFile)
	}
	switch {
	case err != nil:
		return err
	case errors.Is(reader.Err(), io.ErrUnexpectedEOF):
		return errors.New("it ends too soon, so it is damaged or was copied only in part")
	case reader.Err() != nil || !reader.AtEnd():
		return errors.New("it is damaged, or in a format that this build does not know")
	}
	return nil
}

// readMarks reads [[client id, wire id], …]. In the file of refusals, each item also has the server's error.
func (r *filesReader) readMarks(reader *pack.Reader, areRefusals bool) {
	if r.Server.Marks == nil {
		r.Server.Marks = map[string]replay.Mark{}
	}
	itemLength := 2
	if areRefusals {
		itemLength++
	}
	reader.Repeat(reader.ArrayLength(), func() {
		r.current.startEntry()
		reader.Require(reader.ArrayLength() == itemLength)
		client := reader.Text()
		wireID := reader.Number()
		reader.Require(wireID <= math.MaxInt64)
		if areRefusals {
			r.noteRefusal(client, int64(wireID), reader.Text())
		} else {
			r.raiseMark(client, int64(wireID))
		}
	})
}

// readSnapshot reads a list of entries, or the later form [version, checkpoint, entries].
func (r *filesReader) readSnapshot(reader *pack.Reader) error {
	const laterFormLength, knownVersion = 3, 1
	count := reader.ArrayLength()
	if count == laterFormLength && !reader.AtArray() {
		version := reader.Number()
		if reader.Err() == nil && version != knownVersion {
			return fmt.Errorf("its format has the version %d, and this build knows only %d", version, knownVersion)
		}
		r.checkpoint = reader.Number()
		count = reader.ArrayLength()
	}
	r.keys.hasSnapshot = true
	reader.Repeat(count, func() {
		r.current.startEntry()
		r.keys.addToSnapshot(reader.Entry())
		reader.Require(r.keys.err() == nil)
	})
	r.keys.returnToSnapshot()
	return nil
}
