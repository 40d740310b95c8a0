package server

import (
	"slices"
	"time"

	"recached/replay"
	"recached/replay/internal/engine"
	"recached/replay/internal/pack"
)

// savedKeys works out a server's keys from its snapshot and the commands after it. It keeps only the wanted keys,
// so that its memory does not grow with the server's.
type savedKeys struct {
	named    map[string]bool
	patterns []string
	// now is the time being checked, in Unix milliseconds.
	now uint64

	hasSnapshot bool
	snapshot    map[string]pack.Entry
	// snapshotBytes is about how much memory that takes.
	snapshotBytes int

	// changed holds the keys that a command has named. Its clock stands before every expiry time, since the file does
	// not say when a command ran.
	changed *engine.Store
	// whyUnknown has a reason for each of those keys whose value is not known.
	whyUnknown map[string]string
	// rest holds all other keys. If whyRestUnknown is not empty, their values are not known.
	rest           map[string]pack.Entry
	whyRestUnknown string
}

func newSavedKeys(keys, patterns []string, at time.Time) *savedKeys {
	s := &savedKeys{named: map[string]bool{}, patterns: patterns, snapshot: map[string]pack.Entry{}}
	s.now = uint64(max(at.UnixMilli(), 0))
	for _, key := range keys {
		s.named[key] = true
	}
	s.forgetAll("there is no snapshot, and the append-only file does not set the key")
	return s
}

func (s *savedKeys) wants(key string) bool {
	return s.named[key] || slices.ContainsFunc(s.patterns, func(p string) bool { return replay.Covers(p, key) })
}

func (s *savedKeys) addToSnapshot(entry pack.Entry) {
	if !s.wants(entry.Key) {
		return
	}
	s.snapshot[entry.Key] = entry
	s.snapshotBytes += answerOverhead + len(entry.Key) + len(entry.Text)
	for _, item := range entry.Items {
		s.snapshotBytes += answerOverhead + len(item)
	}
}

// err fails if the wanted keys hold more than may be read from a running server.
func (s *savedKeys) err() error {
	if s.snapshotBytes > maxReadBytes {
		return errTooMuch
	}
	return nil
}

func (s *savedKeys) startOver(rest map[string]pack.Entry, whyRestUnknown string) {
	s.changed = engine.New(0, engine.ServerStore)
	s.whyUnknown = map[string]string{}
	s.rest = rest
	s.whyRestUnknown = whyRestUnknown
}

func (s *savedKeys) returnToSnapshot()    { s.startOver(s.snapshot, "") }
func (s *savedKeys) deleteAll()           { s.startOver(nil, "") }
func (s *savedKeys) forgetAll(why string) { s.startOver(nil, why) }

// entry returns the entry of a key that is about to change.
func (s *savedKeys) entry(key string) *engine.Entry {
	if entry := s.changed.Find(key); entry != nil {
		return entry
	}
	saved, isSaved := s.rest[key]
	switch {
	case s.whyRestUnknown != "":
		s.whyUnknown[key] = s.whyRestUnknown
	case saved.Type == pack.RateLimiter:
		s.whyUnknown[key] = "it is a rate limiter, which this tool does not simulate"
	case isSaved:
		s.changed.Put(key, saved.Type, saved.Text, saved.Items, saved.Deadline)
	}
	return s.changed.Entry(key)
}

// forget notes that the values of some keys are no longer known.
func (s *savedKeys) forget(keys []string, why string) {
	for _, key := range keys {
		if s.wants(key) {
			s.entry(key)
			s.whyUnknown[key] = why
		}
	}
}

func (s *savedKeys) hasExpired(entry *engine.Entry) bool {
	return entry.ExpiresAt != 0 && entry.ExpiresAt <= s.now
}

// result returns the wanted keys that are live, and a reason for each whose value is not known.
func (s *savedKeys) result() (state replay.State, whyUnknown map[string]string) {
	for key := range s.named {
		s.entry(key)
	}
	for key := range s.rest {
		s.entry(key)
	}
	state = replay.State{}
	for _, entry := range s.changed.Entries {
		if s.whyUnknown[entry.Key] != "" || entry.Type == "" || s.hasExpired(entry) {
			continue
		}
		text, items := entry.Content()
		if entry.Type == engine.String || entry.Type == engine.JSON || len(items) > 0 {
			state[entry.Key] = replay.Value{Type: entry.Type, Text: text, Items: items, Deadline: entry.ExpiresAt}
		}
	}
	return state, s.whyUnknown
}
