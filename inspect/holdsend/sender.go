package holdsend

import (
	"slices"
	"time"

	"recached/idbdump"
	"recached/internal/words"
)

// LeaseSuffix ends the name of the localStorage item that holds the sender's lease.
// Put it in the LocalStorageSuffixes of a source.Query to read the lease from a running browser.
const LeaseSuffix = ".holder"

// leaseTime is how long the library takes a lease for.
const leaseTime = 15 * time.Second

// A Sender is what a running browser shows of who sends.
type Sender struct {
	// Lock is "web-lock", "lease" or "free".
	Lock string `json:"lock"`
	// Holder is the browser's id for the tab, or the lease's holder.
	Holder string     `json:"holder,omitempty"`
	Until  *time.Time `json:"until,omitzero"`
	// BackgroundSync is nil where registrations cannot be listed.
	BackgroundSync *bool `json:"background_sync"`
}

// Lease returns the name of the localStorage item that stands in for the lock.
func (p Policy) Lease() string { return p.Lock + LeaseSuffix }

// lease returns a lease that has not run out. The library takes a malformed one for free.
func (o *Outbox) lease() (holder string, until time.Time, held bool) {
	item, _ := o.DB.Page.Item(o.Policy.Lease())
	fields := idbdump.Value{Kind: idbdump.JSON, Data: item}.Fields()
	name, ms := field[string](fields, "holder"), field[float64](fields, "until")
	until = time.UnixMilli(int64(min(max(orZero(ms), 0), words.LastMillis))).UTC()
	return orZero(name), until, name != nil && until.After(o.At)
}

// Sender returns who holds the sender lock, or nil if the source is no running browser.
func (o *Outbox) Sender() *Sender {
	page := o.DB.Page
	if page == nil {
		return nil
	}
	sender := &Sender{Lock: "free"}
	if page.SyncTags != nil {
		sender.BackgroundSync = new(slices.Contains(page.SyncTags, o.Policy.SyncTag))
	}
	if client, locked := page.Locks[o.Policy.Lock]; locked {
		sender.Lock, sender.Holder = "web-lock", client
	} else if holder, until, held := o.lease(); held {
		sender.Lock, sender.Holder, sender.Until = "lease", holder, &until
	}
	return sender
}
