// Package idbdump is IndexedDB as data.
//
// Every source is read into a [Database]: stores of rows, each a [Key] and a [Value], in the
// order in which a browser returns them. Every change is an [Edit]. [Read] and [Write] convert
// a Database from and to the dump file, whose format docs/formats.md defines.
//
// What could not be read is part of the data: a row keeps its key with an [Unreadable] value,
// and a stretch of a file whose rows are unknown becomes [Damage].
//
// Package recached/idbdump/source finds and opens the places where databases live.
package idbdump

import "errors"

// Kinds of failure, for [errors.Is].
var (
	// ErrMissing means that the place was read and holds no such database.
	ErrMissing = errors.New("no such database")
	// ErrBusy means that the database is in use, or changed after it was read. Nothing was written.
	ErrBusy = errors.New("the database is in use or has changed")
	// ErrUsage means that the request is ambiguous, does not apply, or needs consent.
	ErrUsage = errors.New("the request cannot be carried out as given")
	// ErrUnconfirmed means that a change may have been applied: contact was lost during it, or its result could not be read back.
	ErrUnconfirmed = errors.New("the outcome of the change is not known")
	// ErrNotDump means that the input is something other than a dump file.
	ErrNotDump = errors.New("not a dump file")
)
