package cmd

import (
	"errors"

	"recached/cmd/internal/report"
	"recached/idbdump"
	"recached/idbdump/source"
	"recached/internal/files"
)

// A triageTally collects the results of all parts.
type triageTally struct {
	caches     []*report.TriagedCache
	unreadable []report.Unreadable
	affected   int
	// hasFailed is set if something could not be read, as opposed to holding no cache.
	hasFailed  bool
	wrongUsage error
	// positions has the place of each cache in caches. Two paths can lead to one cache, which is listed once.
	positions map[cacheIdentity]int
}

type cacheIdentity struct{ store, label, database string }

func newTriageTally() *triageTally { return &triageTally{positions: map[cacheIdentity]int{}} }

func (t *triageTally) add(result partResult) {
	if result.wrongUsage != nil {
		t.wrongUsage = result.wrongUsage
	}
	for _, cache := range result.caches {
		t.addCache(cache)
	}
	for _, err := range result.failures {
		isUnknown := errors.Is(err, source.ErrUnknownFile)
		holdsNoCache := isUnknown || errors.Is(err, idbdump.ErrMissing)
		notFound, isNotFound := errors.AsType[*source.NotFoundError](err)
		isOfOtherOrigin := isNotFound && notFound.Query.Origin != ""
		if holdsNoCache && result.part.Incidental || isOfOtherOrigin {
			continue
		}
		t.hasFailed = t.hasFailed || !errors.Is(err, idbdump.ErrMissing)
		t.unreadable = append(t.unreadable, report.Unreadable{
			Path: result.part.Path, Error: oneLine(err), UnknownFormat: isUnknown,
		})
	}
}

func (t *triageTally) addCache(cache *report.TriagedCache) {
	identity := cacheIdentity{files.Resolve(cache.Store), cache.Origin + cache.Partition, cache.Database}
	if position, isListed := t.positions[identity]; isListed {
		// The parts finish in any order, so the choice between two paths must not depend on that.
		if cache.Path < t.caches[position].Path {
			t.caches[position] = cache
		}
		return
	}
	t.positions[identity] = len(t.caches)
	t.caches = append(t.caches, cache)
	if len(cache.Findings) > 0 {
		t.affected++
	}
}
