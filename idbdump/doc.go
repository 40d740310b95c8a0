// Package idbdump holds an IndexedDB database as plain Go values.
//
// Every source is read into a [Database]: its object stores, and their rows in the order in which
// a browser returns them. A row is a [Key] and a [Value]. Every change is an [Edit]. [Read] and [Write]
// convert a Database from and to a dump, which is a JSON file. docs/formats.md defines its format.
//
// A Database also records what could not be read. A row whose value cannot be decoded keeps its key,
// and has an [Unreadable] value. A part of a file that may have held any rows is listed as [Damage].
//
// Package recached/idbdump/source finds databases in browsers and files, and changes them.
package idbdump

import "errors"

// Kinds of failure, for [errors.Is].
var (
	// ErrMissing means that the source was read and holds no such database.
	ErrMissing = errors.New("no such database")
	// ErrBusy means that the database is in use, or changed after it was read. Nothing was written.
	ErrBusy = errors.New("the database is in use or has changed")
	// ErrUsage means that the request is ambiguous, does not apply, or needs consent.
	ErrUsage = errors.New("the request cannot be carried out as given")
	// ErrUnconfirmed means that a change may or may not have been applied.
	// The connection was lost during it, or its result could not be read back.
	ErrUnconfirmed = errors.New("the outcome of the change is not known")
	// ErrNotDump means that the input is something other than a dump file.
	ErrNotDump = errors.New("not a dump file")
)
