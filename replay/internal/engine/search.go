package engine

import (
	"maps"
	"slices"

	"recached/replay/internal/jsondoc"
)

// A Search runs commands on one key, and can tell after each whether the key has a wanted value. It keeps a checksum
// up to date, so that this costs as much as the command does, and not as much as the value.
// Documents are compared by their data. Expiry times are not compared, and a value that has expired still counts.
type Search struct {
	store *Store
	entry *Entry
	// wantedType is empty if the key is wanted to be missing.
	wantedType, wantedText string
	wantedSum, sum         uint64
	// isPossible is unset for a document that is not valid JSON.
	isPossible bool
}

// Search starts from an entry's present value. Call [Search.Want] before [Search.Found].
func (s *Store) Search(entry *Entry) *Search {
	return &Search{store: s, entry: entry, sum: checksumOf(entry)}
}

// Want sets the wanted value, in the form that [Entry.Content] returns. An empty type stands for a missing key.
func (s *Search) Want(valueType, text string, items []string) {
	s.wantedType, s.wantedText = valueType, text
	if valueType == JSON {
		s.wantedSum, s.isPossible = jsondoc.ChecksumOfText(text)
		return
	}
	const anyKey = ""
	scratch := New(0, s.store.kind)
	scratch.Put(anyKey, valueType, text, items, 0)
	s.wantedSum, s.isPossible = checksumOf(scratch.Entry(anyKey)), true
}

// checksumOf returns 0 for a string, which is compared as it is.
func checksumOf(entry *Entry) uint64 {
	if entry.Type == JSON {
		return entry.doc.Checksum()
	}
	return collectionHash(entry)
}

func memberTerms(entry *Entry, names []string) (sum uint64) {
	for _, name := range names {
		if value, exists := entry.members[name]; exists {
			sum += memberTerm(name, value)
		}
	}
	return sum
}

// Found reports whether the key has the wanted value.
func (s *Search) Found() bool {
	if s.entry.Type != s.wantedType || s.sum != s.wantedSum {
		return false
	}
	return s.isPossible && (s.wantedType != String || s.entry.text == s.wantedText)
}

// Run runs a command that names the key.
func (s *Search) Run(command *Command) {
	entry := s.entry
	before := *entry
	changesPart := s.store.IsLive(entry) && command.neededType() == entry.Type
	if !changesPart {
		s.store.RunOnKey(command, entry)
		wasCreated := !s.store.IsLive(&before) && s.store.IsLive(entry)
		if wasCreated || entry.Type != before.Type {
			s.sum = checksumOf(entry)
		}
		return
	}
	terms := s.termsReachedBy(command)
	s.sum -= terms()
	s.store.RunOnKey(command, entry)
	switch entry.Type {
	case "":
		s.sum = 0
	case List:
		s.sum = appendItems(s.sum, entry.list[len(before.list):])
	default:
		s.sum += terms()
	}
}

// termsReachedBy returns a function for the part of the checksum that a command can change.
func (s *Search) termsReachedBy(command *Command) func() uint64 {
	switch command.Name {
	case "JSET":
		if path, err := s.store.parsePath(command.Args[1].Text()); err == nil {
			return func() uint64 { return s.entry.doc.TermsForSet(path) }
		}
	case "JMERGE":
		if patch, err := s.store.jsonParser.Parse(command.Args[1].Text()); err == nil {
			return func() uint64 { return s.entry.doc.TermsForMerge(patch) }
		}
	case "HSET", "SADD", "ZADD":
		var added Entry
		s.store.RunOnKey(command, &added)
		names := slices.Collect(maps.Keys(added.members))
		return func() uint64 { return memberTerms(s.entry, names) }
	}
	return func() uint64 { return 0 }
}
