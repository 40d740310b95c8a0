package migrate

import (
	"errors"
	"fmt"
	"time"

	"recached/idbdump"
	"recached/internal/fault"
	"recached/internal/words"
)

// The reasons for refusing a plan that a caller can act on. Match them with [errors.Is].
// All but ErrUnverified also match [idbdump.ErrUsage].
var (
	// ErrUnreadable means that part of the database or the dump cannot be read, and that
	// [Options.DropUnreadable] is not set.
	ErrUnreadable = fault.Errorf(idbdump.ErrUsage, "part of the database cannot be read")
	// ErrNewerWrites means that a restore would lose writes, and that discardNewer is not set.
	ErrNewerWrites = fault.Errorf(idbdump.ErrUsage, "the database has writes that the dump lacks")
	// ErrNoSuchWrite means that a [Choice] names a pending write or an item that is not there.
	ErrNoSuchWrite = fault.Errorf(idbdump.ErrUsage, "there is no such pending write")
	// ErrKeysOnly means that the keys of this kind of cache cannot be cleared without its outbox.
	ErrKeysOnly = fault.Errorf(idbdump.ErrUsage, "the keys cannot be cleared without the outbox")
	// ErrUnverified means that a plan would do more than it says. That is a bug in this package.
	ErrUnverified = errors.New("the change could not be verified")
)

// A LiveKeysError refuses a plan that would discard or alter keys which a reload shows at the real time. That can
// happen when the plan is made for another time, at which those keys have expired. It matches [idbdump.ErrUsage].
type LiveKeysError struct {
	Keys []string
	// At is the time for which the plan was made, and Now the real time.
	At, Now time.Time
}

func (e *LiveKeysError) Error() string {
	return fmt.Sprintf("the change is planned as of %s, and would discard or alter %s, which the app still has now",
		words.Moment(e.At), words.Some(e.Keys))
}

func (e *LiveKeysError) Unwrap() error { return idbdump.ErrUsage }

// unreadableError lists the unreadable parts of subject, which is "the cache" or "the dump".
func unreadableError(subject string, problems []string) error {
	heading := fault.Errorf(ErrUnreadable,
		"%s of %s cannot be read, and a change could lose the writes there. Copy it again if you can:",
		words.Count(len(problems), "part"), subject)
	return fault.WithList(heading, problems)
}

// newerSchemaError refuses to write subject, which is "the cache" or "the dump".
func newerSchemaError(subject string, db *idbdump.Database) error {
	return fmt.Errorf("%s has schema version %d, which is newer than any that this tool knows, "+
		"so it is never written. Use a newer release of this tool", subject, db.Version)
}
