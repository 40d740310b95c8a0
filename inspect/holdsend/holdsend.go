// Package holdsend reports on the outbox of the HoldSend library, which queues HTTP requests in IndexedDB.
//
// Each request is an item: one row of the object store items, under its idempotency key. A flush is one pass of the
// library over the outbox, in which it sends what is due. A tab claims an item while it sends it.
//
// The rules here follow the library's source, and docs/holdsend.md describes them. Each kind of finding has one
// file, finding_ID.go, that holds its explanation, its check and its repair. The list of them all is in entries.go.
package holdsend

import (
	"cmp"
	"slices"
	"time"

	"recached/idbdump"
)

const (
	// Store is the object store that holds the items.
	Store = "items"
	// metaStore is the library's only other object store. It holds nothing of use.
	metaStore = "meta"
	// defaultName is the database's name unless the app has chosen another.
	defaultName = "holdsend"
)

// A Policy is the app's settings for the library. They are not stored in the database.
type Policy struct {
	// Attempts is how often an item is sent before it is stuck.
	Attempts int
	// StaleClaim is how long a claim lasts unless it is renewed. The library also uses it to allow for clock error: an
	// item that is dated further than this in the future waits for a person's approval.
	StaleClaim time.Duration
	// ConfirmAfter is the age from which an item waits for a person's approval.
	ConfirmAfter time.Duration
	// Unreachable is how long the server may give no answer before an item is stuck.
	Unreachable time.Duration
	// LongestBackoff is the longest wait between two attempts. A retry that is further off than this is due at once.
	LongestBackoff time.Duration
	// Owner is the signed-in user. Only that user's items are sent. If Owner is empty, all items are sent.
	Owner string
	// Lock is the name of the Web Lock that the sending tab holds, and SyncTag that of the background sync.
	Lock, SyncTag string
}

// DefaultPolicy returns the library's defaults.
func DefaultPolicy() Policy {
	const day = 24 * time.Hour
	return Policy{
		Attempts:       5,
		StaleClaim:     2 * time.Minute,
		ConfirmAfter:   30 * day,
		Unreachable:    day,
		LongestBackoff: 5 * time.Minute,
		Lock:           "holdsend-sender",
		SyncTag:        "holdsend",
	}
}

// Holds reports whether a database is a HoldSend outbox. Apps rename it, so this goes by its object stores and rows.
func Holds(db *idbdump.Database) bool {
	items := db.Store(Store)
	if items == nil || slices.ContainsFunc(db.Stores, func(s idbdump.Store) bool { return !isLibraryStore(s.Name) }) {
		return false
	}
	if slices.ContainsFunc(items.Rows, func(row idbdump.Row) bool { return row.Value.Kind != idbdump.Unreadable }) {
		return slices.ContainsFunc(items.Rows, func(row idbdump.Row) bool { return readItem(row).Malformed == "" })
	}
	// There are no readable rows, so the schema decides. A dump may leave out the key path, and the database's default
	// name is then accepted in its place.
	hasKeyPath := slices.Equal(items.KeyPath.Paths, []string{"key"})
	return db.Store(metaStore) != nil && len(items.Indexes) == 0 && (hasKeyPath || db.Name == defaultName)
}

func isLibraryStore(name string) bool { return name == Store || name == metaStore }

// An Outbox is a HoldSend database, with its items judged under a policy at one time.
type Outbox struct {
	DB     *idbdump.Database
	At     time.Time
	Policy Policy
	// Items are in send order, which is oldest first.
	Items []Item
}

// Load reads the items, and works out each one's status and what the next flush would do with it.
func Load(db *idbdump.Database, at time.Time, policy Policy) *Outbox {
	o := &Outbox{DB: db, At: at, Policy: policy}
	rows := db.Rows(Store)
	o.Items = slices.Grow(o.Items, len(rows))
	for _, row := range rows {
		item := readItem(row)
		item.Status = o.status(&item)
		item.Next, item.Why = o.nextFlush(&item)
		o.Items = append(o.Items, item)
	}
	// Items of the same time stay in the order of their keys. A stable sort would move them far more often.
	slices.SortFunc(o.Items, func(a, b Item) int {
		return cmp.Or(orZero(a.WrittenAt).Compare(orZero(b.WrittenAt)), cmp.Compare(a.Row.Key, b.Row.Key))
	})
	return o
}

// Unsent counts the items that have not been delivered.
func (o *Outbox) Unsent() (n int) {
	for i := range o.Items {
		if o.Items[i].Status != Sent {
			n++
		}
	}
	return n
}

// Stuck counts the items that are stuck, for whatever reason.
func (o *Outbox) Stuck() (n int) {
	for i := range o.Items {
		if o.Items[i].Status == Stuck {
			n++
		}
	}
	return n
}

// Keys returns the items' idempotency keys, in send order.
func (o *Outbox) Keys() []string {
	keys := make([]string, len(o.Items))
	for i := range o.Items {
		keys[i] = o.Items[i].Key
	}
	return keys
}
