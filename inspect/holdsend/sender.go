package holdsend

import (
	"slices"
	"time"

	"recached/idbdump"
)

// LeaseSuffix ends the name of the localStorage item that holds the sender's lease.
// Put it in the LocalStorageSuffixes of a source.Query to read the lease from a running browser.
const LeaseSuffix = ".holder"

// A Sender says which tab has the right to send. Only one has at a time, and only a running browser can show it.
type Sender struct {
	// Lock says how that right is held: "web-lock", "lease" or "free".
	Lock string `json:"lock"`
	// Holder is the browser's id for the tab, or the name in the lease. Until is when the lease runs out.
	Holder string     `json:"holder,omitempty"`
	Until  *time.Time `json:"until,omitzero"`
	// BackgroundSync says whether a background sync is registered. It is nil if the page cannot tell.
	BackgroundSync *bool `json:"background_sync"`
}

// Lease returns the name of the localStorage item that is used as a lock where there are no Web Locks.
func (p Policy) Lease() string { return p.Lock + LeaseSuffix }

// lease reads the lease from the page's localStorage. It is not held if it has run out or is malformed.
func (o *Outbox) lease() (holder string, until time.Time, isHeld bool) {
	stored, _ := o.DB.Page.Item(o.Policy.Lease())
	fields := idbdump.Value{Kind: idbdump.JSON, Data: stored}.Fields()
	name := field[string](fields, "holder")
	until = orZero(timeField(fields, "until"))
	return orZero(name), until, name != nil && until.After(o.At)
}

// Sender returns which tab has the right to send, or nil if the outbox was not read from a running browser.
func (o *Outbox) Sender() *Sender {
	page := o.DB.Page
	if page == nil {
		return nil
	}
	sender := &Sender{Lock: "free"}
	if page.SyncTags != nil {
		sender.BackgroundSync = new(slices.Contains(page.SyncTags, o.Policy.SyncTag))
	}
	if tab, ok := page.Locks[o.Policy.Lock]; ok {
		sender.Lock = "web-lock"
		sender.Holder = tab
		return sender
	}
	holder, until, isHeld := o.lease()
	if isHeld {
		sender.Lock = "lease"
		sender.Holder = holder
		sender.Until = &until
	}
	return sender
}
