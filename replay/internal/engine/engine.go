// Package engine simulates Recached's key-value store, at one fixed moment in time.
//
// [Parse] checks a command's arguments, and [Store.Run] runs it. Only the commands that the SDKs write are
// simulated. Any other gives [ErrUnmodelled], because the real store may know it.
//
// An [SDKStore] behaves as release 0.3.2 was recorded to behave. A [ServerStore] adds the few
// differences that the source of later releases shows.
package engine

import (
	"strings"

	"recached/replay/internal/jsondoc"
)

// The types of value that a key can hold.
const (
	String = "string"
	Hash   = "hash"
	List   = "list"
	Set    = "set"
	ZSet   = "zset" // a sorted set
	JSON   = "json"
)

// A StoreKind says whether a [Store] behaves like the one in an SDK or the one in a server.
type StoreKind uint8

const (
	// SDKStore is the key-value store inside an SDK.
	SDKStore StoreKind = iota
	// ServerStore is the key-value store of a current server. Unlike an SDK's, it refuses NaN scores and expiry times
	// that do not fit in an int64, allows 64-bit indexes in JSON paths, and leaves a document unchanged if JSET fails.
	ServerStore
)

// An Entry is a key and its value. The Entry stays in the store after the key is deleted or has expired.
type Entry struct {
	Key string
	// Type is one of the types of value, or empty if the key was deleted or never given a value.
	Type string
	// ExpiresAt is the expiry time in Unix milliseconds, or 0 if the key does not expire.
	ExpiresAt uint64
	// Index is the entry's position in [Store.Entries].
	Index int32

	// isNotInteger is set once an INCRBY has failed to parse text. Each failure costs as much as text is long.
	isNotInteger bool

	text string
	list []string
	// members maps a hash's fields to their values, a sorted set's members to their scores,
	// and a set's members to "".
	members map[string]string
	doc     *jsondoc.Node
}

// reset gives the entry a type, and removes its content and its expiry time.
func (e *Entry) reset(valueType string) {
	*e = Entry{Key: e.Key, Index: e.Index, Type: valueType}
}

func (e *Entry) delete() { e.reset("") }

// A Store holds keys and runs commands on them.
type Store struct {
	// Entries holds every key that was ever used, in the order of first use.
	Entries []*Entry

	byKey      map[string]*Entry
	now        uint64
	kind       StoreKind
	jsonParser jsondoc.Parser
}

// New returns an empty store whose clock stands still at now, which is in Unix milliseconds.
func New(now int64, kind StoreKind) *Store {
	return &Store{byKey: map[string]*Entry{}, now: uint64(max(now, 1)), kind: kind}
}

// Find returns a key's entry, or nil if the key was never used.
func (s *Store) Find(key string) *Entry { return s.byKey[key] }

// Entry returns a key's entry. If the key was never used, it adds an entry that has no value.
func (s *Store) Entry(key string) *Entry {
	entry := s.byKey[key]
	if entry == nil {
		// Copying the key puts it near the other keys in memory, which makes lookups faster.
		entry = &Entry{Key: strings.Clone(key), Index: int32(len(s.Entries))}
		s.byKey[entry.Key] = entry
		s.Entries = append(s.Entries, entry)
	}
	return entry
}

// IsLive reports whether an entry holds a value that has not expired. The entry may be nil.
func (s *Store) IsLive(entry *Entry) bool {
	return entry != nil && entry.Type != "" && (entry.ExpiresAt == 0 || s.now < entry.ExpiresAt)
}
