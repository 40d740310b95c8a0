package server

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"recached/internal/words"
	"recached/replay"
)

// Files is what a server's own files show.
type Files struct {
	// Paths are the files that were read.
	Paths []string
	// Server has the marks and the keys. Either is nil if no file holds it.
	Server replay.Server
	// WhyUnread says, for each key in Server.Unread, why its value is not known.
	WhyUnread map[string]string
	// Damage has a sentence for each part of a file that could not be read.
	Damage []string
	// Notes have a sentence for each thing that the marks cannot show, and KeyNotes for each that the keys cannot.
	Notes, KeyNotes []string
}

// ReadFiles reads a server's marks, snapshot and append-only file. Each path is one of those files, or a folder that
// holds some. Of the server's keys it keeps those that are named, or that the pattern of a live query covers, and that
// have not expired at the given time.
func ReadFiles(paths, keys, patterns []string, at time.Time) (*Files, error) {
	found, err := findFiles(paths)
	if err != nil {
		return nil, err
	}
	reader := newFilesReader(keys, patterns, at)
	for kind, path := range found {
		if path == "" {
			continue
		}
		if err := reader.readPath(fileKind(kind), path); err != nil {
			return nil, err
		}
	}
	return reader.result(), nil
}

// A filesReader collects what the files show. It must be given them in the order of their kinds.
type filesReader struct {
	Files
	keys *savedKeys
	has  [fileKinds]bool
	// checkpoint numbers the snapshot. The append-only file has a record with that number where the snapshot was taken.
	checkpoint uint64
	// current is the file that is being read.
	current meteredFile
}

func newFilesReader(keys, patterns []string, at time.Time) *filesReader {
	return &filesReader{keys: newSavedKeys(keys, patterns, at), current: meteredFile{maxEntry: maxEntryBytes}}
}

func (r *filesReader) readPath(kind fileKind, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return r.read(kind, path, file)
}

func (r *filesReader) read(kind fileKind, path string, file io.Reader) error {
	r.Paths = append(r.Paths, path)
	r.has[kind] = true
	r.current.file = file
	r.current.startEntry()
	buffered := bufio.NewReader(&r.current)
	var err error
	if kind == appendOnlyFile {
		err = r.readAppendOnly(path, buffered)
	} else {
		err = r.readPacked(kind, buffered)
	}
	if pastLimit := cmp.Or(r.current.err, r.keys.err()); pastLimit != nil {
		return fmt.Errorf("%s: %w", path, pastLimit)
	}
	if err != nil {
		return fmt.Errorf("%s cannot be read as a Recached server's %s: %w", path, kind, err)
	}
	return nil
}

// mark returns what is known of a client, in a form whose maps can be added to.
func (r *filesReader) mark(client string) replay.Mark {
	if r.Server.Marks == nil {
		r.Server.Marks = map[string]replay.Mark{}
	}
	mark, isKnown := r.Server.Marks[client]
	if !isKnown {
		mark.WireID = -1
	}
	return mark
}

func (r *filesReader) raiseMark(client string, wireID int64) {
	mark := r.mark(client)
	mark.WireID = max(mark.WireID, wireID)
	r.Server.Marks[client] = mark
}

func (r *filesReader) noteRun(client string, wireID int64) {
	mark := r.mark(client)
	if mark.Ran == nil {
		mark.Ran = map[int64]bool{}
	}
	mark.Ran[wireID] = true
	mark.WireID = max(mark.WireID, wireID)
	r.Server.Marks[client] = mark
}

func (r *filesReader) noteRefusal(client string, wireID int64, refusal string) {
	mark := r.mark(client)
	if mark.Refused == nil {
		mark.Refused = map[int64]string{}
	}
	mark.Refused[wireID] = refusal
	r.Server.Marks[client] = mark
}

func (r *filesReader) result() *Files {
	if r.has[snapshotFile] || r.has[appendOnlyFile] {
		r.Server.Keys, r.WhyUnread = r.keys.result()
		r.Server.Unread = map[string]bool{}
		for key := range r.WhyUnread {
			r.Server.Unread[key] = true
		}
	}
	hasAnyMark := false
	subjects := 0
	for client, mark := range r.Server.Marks {
		hasAnyMark = hasAnyMark || mark.WireID >= 0
		if strings.HasPrefix(client, "~") {
			subjects++
		}
	}
	if !r.has[marksFile] && !hasAnyMark {
		r.Server.Marks = nil // refusals count only below a mark
	}
	r.Notes = r.notesOnMarks(subjects)
	r.KeyNotes = append(r.KeyNotes, r.notesOnKeys()...)
	return &r.Files
}

func (r *filesReader) notesOnMarks(subjects int) (notes []string) {
	switch {
	case r.Server.Marks == nil:
		notes = append(notes, "The server's files hold no marks, so it is not known which writes it has seen. "+
			"The marks are in its .dedup file.")
	case !r.has[marksFile]:
		notes = append(notes, "Without the server's .dedup file, only the marks since its last snapshot are known. "+
			"It may skip more writes than are shown.")
	case !r.has[appendOnlyFile]:
		notes = append(notes, "The server may skip more writes than its marks show. "+
			"After version 0.3.2, it saves them only with each snapshot.")
	}
	if subjects > 0 {
		notes = append(notes, fmt.Sprintf("%s to the subject of a token, and cannot be matched to this cache. "+
			"The server may skip more writes than are shown.", words.Counted(subjects, "mark", "belongs", "belong")))
	}
	return notes
}

func (r *filesReader) notesOnKeys() []string {
	switch {
	case r.has[snapshotFile] && r.has[appendOnlyFile]:
		return nil
	case r.has[snapshotFile]:
		return []string{"The server's keys are those of its last snapshot. " +
			"Writes since then are only in its append-only file, if it keeps one."}
	case r.has[appendOnlyFile]:
		return []string{"Without the server's snapshot, only the keys that it has set or deleted since are known."}
	}
	return []string{"The server's keys are not known. They are in its snapshot, the .rdb file."}
}
