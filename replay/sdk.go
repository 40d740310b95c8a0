package replay

import (
	"fmt"
	"regexp"
	"strconv"
)

// A release is the version of an SDK or a server as one number, with two decimal digits for each part: 0.3.2 is 302.
type release int

// The releases that changed how a cache is stored or loaded.
const (
	firstWithDatabase   release = 103
	firstWithCompaction release = 105
	// firstWithOutbox stands for the commits between 0.1.8 and 0.2.0, which were never given a version.
	firstWithOutbox  release = 109
	firstWithWireIDs release = 200
	// Before firstWithWorkingClock, the SDK crashes when it reads the time, which a compaction does.
	firstWithWorkingClock release = 201
	// Before firstWithByteValues, the SDK writes and reads only rows that are stored as text.
	firstWithByteValues release = 202
	// Before firstToRemoveUnlistedKeys, the SDK keeps a local key that the answer to a live query lacks.
	firstToRemoveUnlistedKeys release = 303
	// Before firstWithSafeRenumbering, a reload loses pending writes when it renumbers the outbox.
	firstWithSafeRenumbering release = 304
	// Before firstToSendOutboxFirst, a reconnect sends the live queries ahead of the outbox.
	firstToSendOutboxFirst release = 400
	// Before firstToKeepDeferredWrites, the SDK deletes a write at any answer, even one that asks for a password.
	firstToKeepDeferredWrites release = 400
	firstWithTabIDs           release = 500
	// anyLaterRelease is the end of a range that has no upper limit.
	anyLaterRelease release = 1 << 30
)

// An SDK is a range of releases of Recached's SDK.
type SDK struct {
	// Name describes the range for the user, such as "0.5 or later".
	Name string

	oldest, newest release
}

// ParseSDK reads a version such as 0.3.2. A version such as 0.5 stands for all of its patch releases.
func ParseSDK(version string) (SDK, error) {
	oldest, newest, err := parseReleases(version)
	if err != nil {
		return SDK{}, err
	}
	sdk := SDK{Name: version, oldest: oldest, newest: newest}
	if sdk.newest < firstWithDatabase {
		return sdk, fmt.Errorf("SDK %s does not save a cache. The first release that does is 0.1.3", version)
	}
	return sdk, nil
}

// parseReleases returns the first and the last release that a version stands for.
func parseReleases(version string) (oldest, newest release, err error) {
	parts := regexp.MustCompile(`^v?(\d\d?)\.(\d\d?)(?:\.(\d\d?))?$`).FindStringSubmatch(version)
	if parts == nil {
		return 0, 0, fmt.Errorf("%q is not a version such as 0.3.2 or 0.5", version)
	}
	for _, part := range parts[1:] {
		value, _ := strconv.Atoi(part) // 0 for a missing patch number
		oldest = oldest*100 + release(value)
	}
	if patch := parts[3]; patch == "" {
		const highestPatch = 99
		return oldest, oldest + highestPatch, nil
	}
	return oldest, oldest, nil
}

// DeletesOutboxWithoutPassword says what happens if the server wants a password that the app does not give: whether
// some of these releases then delete every pending write, and whether all of them do.
func (s SDK) DeletesOutboxWithoutPassword() (some, all bool) {
	return s.oldest < firstToKeepDeferredWrites, s.newest < firstToKeepDeferredWrites
}

// Schema returns the version of the database that the newest of these releases makes.
func (s SDK) Schema() uint64 {
	switch {
	case s.newest < firstWithOutbox:
		return 1
	case s.newest < firstWithWireIDs:
		return 2
	}
	return Schema
}

// UsesTabIDs reports whether the SDK puts a tab id into the key of each row, as 0.5 and later do.
func (s SDK) UsesTabIDs() bool { return s.oldest >= firstWithTabIDs }

// ReadsOnlyText reports whether the SDK ignores rows that are stored as bytes, as 0.2.1 and older do.
func (s SDK) ReadsOnlyText() bool { return s.newest < firstWithByteValues }

// SDK returns the releases that could have written the newest kind of row in the cache.
// The app may have been upgraded since it last wrote a row, so this is only a guess at what it runs today.
func (c *Cache) SDK() SDK { return c.Platform().rules().detectSDK(c) }
