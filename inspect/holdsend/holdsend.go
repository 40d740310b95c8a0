// Package holdsend reports on the outbox of the HoldSend library: one row for each idempotency
// key, in a store named items. docs/holdsend.md has its rules.
package holdsend

import (
	"cmp"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"recached/idbdump"
	"recached/internal/words"
)

// Store is the store that holds the items.
const Store = "items"

// A Policy is the app's settings, which are not stored.
type Policy struct {
	Attempts int
	// StaleClaim is how long a claim lasts unrenewed, and also how far ahead a write may be dated.
	StaleClaim time.Duration
	// ConfirmAfter is the age from which an item waits for a person.
	ConfirmAfter time.Duration
	// Unreachable is the silence after which an item is stuck.
	Unreachable    time.Duration
	LongestBackoff time.Duration
	// Owner is whom the app flushes for. Empty flushes everything.
	Owner string
	// Lock and SyncTag name the sender's Web Lock and its background sync.
	Lock, SyncTag string
}

// DefaultPolicy returns the library's defaults.
func DefaultPolicy() Policy {
	return Policy{5, 2 * time.Minute, 30 * 24 * time.Hour, 24 * time.Hour, 5 * time.Minute, "", "holdsend-sender", "holdsend"}
}

// Holds reports whether a database has HoldSend's shape, whatever its name. Rows may be absent.
func Holds(db *idbdump.Database) bool {
	items := db.Store(Store)
	if items == nil || slices.ContainsFunc(db.Stores, func(s idbdump.Store) bool { return s.Name != Store && s.Name != "meta" }) {
		return false
	}
	if slices.ContainsFunc(items.Rows, func(row idbdump.Row) bool { return row.Value.Kind != idbdump.Unreadable }) {
		return slices.ContainsFunc(items.Rows, func(row idbdump.Row) bool { return readItem(row).Malformed == "" })
	}
	// A dump need not say how its stores were created.
	return db.Store("meta") != nil && len(items.Indexes) == 0 && (slices.Equal(items.KeyPath.Paths, []string{"key"}) || db.Name == "holdsend")
}

// An Item is one queued request.
type Item struct {
	Row       idbdump.Row `json:"-"`
	Key       string      `json:"key"`
	Kind      string      `json:"kind"`
	Owner     *string     `json:"owner"`
	WrittenAt *time.Time  `json:"written_at"`
	Attempts  int         `json:"attempts"`
	// State is as stored, and Status what the library shows.
	State       string  `json:"state"`
	Status      Status  `json:"status"`
	StuckReason *string `json:"stuck_reason"`
	// Touched means that the server may have it.
	Touched   bool   `json:"touched"`
	LastError string `json:"last_error,omitempty"`
	// Next is what the next flush does with it, and Why the reason.
	Next Next   `json:"next_flush"`
	Why  string `json:"why"`
	// Malformed is why the row is no item, if it is not.
	Malformed string `json:"malformed,omitempty"`

	claimedAt, retryAt, askBy, approvedAt, noAnswerSince *time.Time
	held                                                 bool
}

// field decodes a field. One that is absent, undefined or of another type is nil.
func field[T any](fields map[string]string, name string) (value *T) {
	if json.Unmarshal([]byte(fields[name]), &value, jsontext.AllowInvalidUTF8(true)) != nil {
		return nil
	}
	return value
}

func orZero[T any](value *T) T { return *cmp.Or(value, new(T)) }

func readItem(row idbdump.Row) Item {
	fields := row.Value.Fields()
	moment := func(name string) *time.Time {
		if ms := field[float64](fields, name); ms != nil {
			return new(time.UnixMilli(int64(min(max(*ms, 0), words.LastMillis))).UTC())
		}
		return nil
	}
	key, isText := row.Key.Text()
	if !isText {
		key = row.Key.String()
	}
	item := Item{
		Row: row, Key: key, Kind: orZero(field[string](fields, "kind")), Owner: field[string](fields, "owner"), WrittenAt: moment("writtenAt"),
		Attempts: orZero(field[int](fields, "attempts")), State: orZero(field[string](fields, "state")), StuckReason: field[string](fields, "stuckReason"),
		Touched: orZero(field[bool](fields, "touched")), held: orZero(field[bool](fields, "held")),
		claimedAt: moment("claimedAt"), retryAt: moment("retryAt"), askBy: moment("askBy"), approvedAt: moment("approvedAt"), noAnswerSince: moment("noAnswerSince"),
	}
	item.LastError = orZero(field[string](idbdump.Value{Kind: idbdump.JSON, Data: fields["lastError"]}.Fields(), "message"))
	switch {
	case row.Value.Kind == idbdump.Unreadable:
		item.Malformed = row.Value.Data
	case fields["key"] == "" || item.WrittenAt == nil || !slices.Contains([]string{"waiting", "sending", "sent", "stuck"}, item.State):
		item.Malformed = "it lacks a key, a writtenAt or a known state"
	}
	return item
}

// An Outbox is a database read under a policy, at one time.
type Outbox struct {
	DB     *idbdump.Database
	At     time.Time
	Policy Policy
	// Items are in send order: oldest first.
	Items []Item
}

// Load reads the items and judges each.
func Load(db *idbdump.Database, at time.Time, policy Policy) *Outbox {
	o := &Outbox{DB: db, At: at, Policy: policy}
	for _, row := range db.Rows(Store) {
		item := readItem(row)
		item.Status = o.status(&item)
		item.Next, item.Why = o.next(&item)
		o.Items = append(o.Items, item)
	}
	slices.SortStableFunc(o.Items, func(a, b Item) int { return orZero(a.WrittenAt).Compare(orZero(b.WrittenAt)) })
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
