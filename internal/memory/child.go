package memory

import "os"

// An Exit says how the child process of [RunInChild] ended.
type Exit struct {
	Code int
	// Err wraps [ErrShort] if the child ran out of memory, and is nil otherwise.
	Err error
	// InChange is set if the child had called [NoteChange].
	InChange bool
}

// changeNote is what a child writes to its crash log for [NoteChange].
const changeNote = "\x00a change has started\x00"

// crashLog is where Go reports a crash of this process. It is nil unless this is the child of [RunInChild].
var crashLog *os.File

// NoteChange tells the parent process, if there is one, that it can no longer say that nothing was changed.
func NoteChange() error {
	if crashLog == nil {
		return nil
	}
	_, err := crashLog.WriteString(changeNote)
	return err
}
