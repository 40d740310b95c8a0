package replay

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"recached/idbdump"
)

// A release is a version as one number: 0.3.2 is 302.
type release int

const (
	firstDatabase release = 103
	firstOutbox   release = 109 // never tagged
	firstDedup    release = 200
	firstCompacts release = 201
	firstBytes    release = 202
	firstSafeLoad release = 304
	firstDeferral release = 400
	firstSessions release = 500
	newest        release = 1 << 30
)

// An SDK is a range of releases.
type SDK struct {
	Name           string
	oldest, newest release
}

// ParseSDK reads a version such as 0.3.2, or 0.5 for all of its patch releases.
func ParseSDK(version string) (SDK, error) {
	parts := regexp.MustCompile(`^v?(\d\d?)\.(\d\d?)(?:\.(\d\d?))?$`).FindStringSubmatch(version)
	if parts == nil {
		return SDK{}, fmt.Errorf("%q is not a version such as 0.3.2 or 0.5", version)
	}
	var r release
	for _, part := range parts[1:] {
		n, _ := strconv.Atoi(part) // 0 for a missing patch number
		r = r*100 + release(n)
	}
	sdk := SDK{version, r, r}
	if parts[3] == "" {
		sdk.newest += 99
	}
	if sdk.newest < firstDatabase {
		return sdk, fmt.Errorf("SDK %s keeps no database; 0.1.3 was the first", version)
	}
	return sdk, nil
}

// UsesTabIDs reports whether the SDK keys its rows by session, as 0.5 and later do.
func (s SDK) UsesTabIDs() bool { return s.oldest >= firstSessions }

// ReadsOnlyText reports whether the SDK reads only text values.
func (s SDK) ReadsOnlyText() bool { return s.newest < firstBytes }

func (s SDK) schema() uint64 {
	switch {
	case s.oldest >= firstDedup:
		return Schema
	case s.oldest >= firstOutbox:
		return 2
	}
	return 1
}

// SDK returns the newest generation that the rows show. The app may have been upgraded since.
func (c *Cache) SDK() SDK {
	rows := [][]idbdump.Row{c.DB.Rows(WAL), c.DB.Rows(Outbox)}
	some := func(test func(idbdump.Row) bool) bool {
		return slices.ContainsFunc(rows[0], test) || slices.ContainsFunc(rows[1], test)
	}
	client, _ := c.Identity()
	switch {
	case c.Mobile:
		return SDK{"Kotlin or Swift", firstDeferral, newest}
	case slices.ContainsFunc(rows, func(rows []idbdump.Row) bool { return len(rows) > 0 && rows[len(rows)-1].Key >= idbdump.ArrayKey() }):
		return SDK{"0.5 or later", firstSessions, newest}
	case c.DB.Version == 1:
		return SDK{"0.1.3 to 0.1.8", firstDatabase, firstOutbox - 1}
	case c.DB.Version == 2:
		return SDK{"between 0.1.8 and 0.2.0", firstOutbox, firstOutbox}
	case some(func(r idbdump.Row) bool { return r.Value.Kind == idbdump.Bytes }):
		return SDK{"0.2.2 to 0.4", firstBytes, firstSessions - 1}
	case len(rows[0])+len(rows[1]) > 0:
		return SDK{"0.2.1", firstCompacts, firstCompacts}
	case client != "":
		return SDK{"0.2 or later", firstDedup, newest}
	}
	return SDK{"not shown by any row", firstSessions, newest}
}
