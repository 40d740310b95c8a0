package replay

import (
	"slices"
	"strings"
)

// A ServerVersion is a range of releases of Recached's server. The zero ServerVersion stands for any release.
type ServerVersion struct {
	// Name is the version as it was given, or "" if it is not known.
	Name string

	oldest, newest release
}

// ParseServerVersion reads a version such as 0.3.2. A version such as 0.5 stands for all of its patch releases.
// A suffix such as -dev is ignored.
func ParseServerVersion(version string) (ServerVersion, error) {
	number := version
	if end := strings.IndexAny(version, "-+"); end > 0 {
		number = version[:end]
	}
	oldest, newest, err := parseReleases(number)
	if err != nil {
		return ServerVersion{}, err
	}
	return ServerVersion{Name: version, oldest: oldest, newest: newest}, nil
}

// serverRules say how a range of the server's releases behaves.
type serverRules struct {
	// name bounds those releases, for a sentence such as "a server before 0.5".
	name           string
	oldest, newest release
	// isEarly is set for three rules that were seen in 0.3.2 and are gone from the source of 0.5:
	//
	//   - A write that fails when it runs still raises its client's mark.
	//   - A live query that matches too many keys gets some of them, in place of an error.
	//   - The answer to a live query has no value for a key that is not a string.
	isEarly bool
}

// The releases of the server that changed what it accepts.
const (
	// Before firstWithSizeLimit, a write may be larger than [MaxFrame].
	firstWithSizeLimit release = 304
	// Before firstToAcceptEveryWrite, the server refuses a binary value, and any write that follows a SUBSCRIBE.
	firstToAcceptEveryWrite release = 500
)

// allServerRules lists the rules, newest first. It is not known which release ended the early rules, so the releases
// from 0.3.3 to 0.4 are listed both with and without them. A forecast for one of those then gives both outcomes.
var allServerRules = []serverRules{
	{oldest: firstToAcceptEveryWrite, newest: anyLaterRelease},
	{name: "before 0.5", oldest: firstWithSizeLimit, newest: firstToAcceptEveryWrite - 1},
	{name: "before 0.5", oldest: firstWithSizeLimit, newest: firstToAcceptEveryWrite - 1, isEarly: true},
	{name: "before 0.3.4", oldest: firstWithSizeLimit - 1, newest: firstWithSizeLimit - 1},
	{name: "before 0.3.4", oldest: 0, newest: firstWithSizeLimit - 1, isEarly: true},
}

func (r serverRules) limitsSize() bool        { return r.oldest >= firstWithSizeLimit }
func (r serverRules) acceptsEveryWrite() bool { return r.oldest >= firstToAcceptEveryWrite }

// possibleRules returns the rules that a server of this version may follow, newest first. There is at least one set.
func (v ServerVersion) possibleRules() []serverRules {
	if v.Name == "" {
		return allServerRules
	}
	return slices.DeleteFunc(slices.Clone(allServerRules), func(rules serverRules) bool {
		return rules.newest < v.oldest || v.newest < rules.oldest
	})
}
