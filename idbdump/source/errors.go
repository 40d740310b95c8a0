package source

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"recached/idbdump"
	"recached/idbdump/internal/driver"
	"recached/internal/fault"
	"recached/internal/words"
)

// These errors say what a caller can do about a failure. Test for them with [errors.Is].
// The same failure may also match one of package idbdump's errors, such as [idbdump.ErrBusy].
var (
	// ErrBadPath means that Query.Path does not exist or cannot be reached.
	ErrBadPath = errors.New("the path cannot be opened")
	// ErrUnknownFile means that Query.Path is a file of no format that can be read.
	ErrUnknownFile = errors.New("the file has no known format")
	// ErrNoConnection means that Query.CDP is malformed, or that no browser answers there.
	ErrNoConnection = errors.New("the running browser cannot be reached")
	// ErrNeedsOrigin means that Query.Origin must be more exact. It must have a scheme and a host and, if several
	// windows have storage for that origin, end in the id of one, as a [Cache.Label] does.
	ErrNeedsOrigin = driver.ErrNeedsOrigin
	// ErrNeedsRunningBrowser means that the profile's files cannot be used directly, but the cache can be reached
	// through a browser that has the profile open. Set Query.CDP.
	ErrNeedsRunningBrowser = driver.ErrNeedsRunningBrowser
	// ErrNeedsOtherBrowser means that no browser was found that can change a closed profile: set Options.Browser.
	ErrNeedsOtherBrowser = driver.ErrNeedsOtherBrowser
	// ErrNeedsOtherBackup means that the backup cannot be saved at Options.Backup.
	ErrNeedsOtherBackup = driver.ErrNeedsOtherBackup
	// ErrNeedsFreshStore means that the store is too damaged to write to. Its rows can be read and written elsewhere.
	ErrNeedsFreshStore = driver.ErrNeedsFreshStore
	// ErrNeedsKeptFolder means that [Cache.Remnants] has no files to search, or was given a folder that is missing.
	ErrNeedsKeptFolder = errors.New("a folder with the browser's old files is needed")
	// ErrReadOnly means that the cache cannot be changed where it is: use Options.Redirect or [PatchScript].
	ErrReadOnly = errors.New("the cache cannot be changed in place")
	// ErrTabsOpen means that the edit must wait until the origin's tabs are closed.
	// With no tab open, the cache is found only if Query.Origin names it.
	ErrTabsOpen = driver.ErrTabsOpen
)

// An AmbiguousError means that several caches match a query. It also matches [idbdump.ErrUsage].
type AmbiguousError struct {
	// Caches are those that match.
	Caches []*Cache
	// FromStream is set if they came through standard input or a pipe, so that their paths cannot be opened.
	FromStream bool
}

func (e *AmbiguousError) Error() string { return e.Unwrap().Error() }

// Unwrap returns an error that matches [idbdump.ErrUsage].
func (e *AmbiguousError) Unwrap() error {
	var lines []string
	for _, cache := range e.Caches {
		line := fmt.Sprintf("%s  %s  %s", cache.Label(), cache.Name, cmp.Or(cache.Path, cache.Profile))
		lines = append(lines, strings.TrimSpace(line))
	}
	return fault.WithList(fault.Errorf(idbdump.ErrUsage, "there are %d caches:", len(e.Caches)), lines)
}

// A NotFoundError means that no cache matches a query. It also matches [idbdump.ErrMissing].
type NotFoundError struct {
	// Query is what was searched for.
	Query Query
	// OtherOrigins are the origins that do have storage in the place that was searched, each as a [Cache.Label].
	OtherOrigins []string
	// OtherDatabases are the names of the databases that are there, in order. With Query.Origin, they are that origin's.
	OtherDatabases []string
	// Copies are the paths of the dumps and archives that do hold the cache. They were not chosen because they lie
	// beside a browser's own files, and may be old backups.
	Copies []string
}

func (e *NotFoundError) Error() string {
	message := "found no database"
	if !e.Query.AllDatabases {
		message += fmt.Sprintf(" named %q", e.Query.Name)
	}
	if e.Query.Origin != "" {
		message += " for " + e.Query.Origin
	}
	message += " in " + e.searched()
	if len(e.OtherOrigins) > 0 && len(e.OtherDatabases) == 0 {
		message += ". It has storage for " + words.Some(e.OtherOrigins)
	}
	return message
}

func (e *NotFoundError) searched() string {
	switch {
	case e.Query.CDP != "" && e.Query.Origin != "":
		return "the running browser"
	case e.Query.CDP != "":
		return "any open tab"
	case e.Query.Path == "":
		return "the installed browsers"
	}
	return e.Query.Path
}

// Unwrap returns [idbdump.ErrMissing].
func (e *NotFoundError) Unwrap() error { return idbdump.ErrMissing }

// A ProfileError means that the wanted profile of a running browser cannot be reached, or that none was chosen. Only
// the profile that was used last can be reached, so Query.CDPProfile must name it. The error also matches
// [idbdump.ErrUsage].
type ProfileError struct {
	// Wanted is Query.CDPProfile. If it is empty, several profiles are open and one must be named.
	Wanted string
	// LastUsed is the folder of the profile that can be reached. It is empty if the browser does not show it.
	LastUsed string
}

func (e *ProfileError) Error() string {
	switch {
	case e.LastUsed == "":
		return "the browser does not reveal its profile's folder, so a profile cannot be chosen by its folder"
	case e.Wanted == "":
		return severalProfiles + ". The profile that was used last is " + e.LastUsed + ". " + clickOnProfile
	}
	return fmt.Sprintf("only the browser profile that was used last can be reached, and that is %s, not %s. %s",
		e.LastUsed, e.Wanted, clickOnProfile)
}

// Unwrap returns [idbdump.ErrUsage].
func (e *ProfileError) Unwrap() error { return idbdump.ErrUsage }

const (
	severalProfiles = "the browser has several profiles or private windows open, " +
		"and each may have a cache of this origin"
	clickOnProfile = "To reach a different profile, first click on a window of that profile"
)
