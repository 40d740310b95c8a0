package holdsend

import (
	"fmt"
	"time"

	"recached/inspect"
	"recached/internal/words"
)

var leaseAhead = &entry{
	Definition: inspect.Definition{
		ID:       "lease-ahead",
		Severity: inspect.Warning,
		Remedy:   inspect.Automatic,
		Title:    "A tab holds the right to send for too long",
		Explanation: `Only one tab sends at a time. In a browser without Web Locks, HoldSend arranges that with a
lease in localStorage, which lasts 15 seconds and is renewed. This lease runs for more than another
minute, so the device's clock was probably fast when it was taken.

No other tab sends until the lease runs out, even if the tab that took it is closed. The app's user
sees requests wait although the device is online. Where the app uses Web Locks, the lease has no effect.

The check needs a running browser. It does not read localStorage from files or from a dump.`,
		Example: `A tablet's clock is a day ahead while the app is sending, and the tab then crashes. The clock
is corrected. The lease holdsend-sender.holder now runs for another 24 hours, and nothing is sent.`,
		Repair: `The repair is automatic and deletes the lease. That is safe even if a tab is sending, because
each item is also protected by a claim of its own.`,
	},
	check: checkLease,
	repair: func(r *repairer, _ inspect.Finding) {
		name := r.Policy.Lease()
		lease, _ := r.DB.Page.Item(name)
		r.RemoveItems = map[string]string{name: lease}
		r.step("Delete the lease %s from localStorage.", words.Quote(name))
	},
}

const (
	// leaseDuration is how long the library takes a lease for.
	leaseDuration = 15 * time.Second
	// longestSoundLease allows for small corrections of the device's clock.
	longestSoundLease = 4 * leaseDuration
)

func checkLease(o *Outbox) []inspect.Finding {
	if o.DB.Page == nil {
		return nil
	}
	_, until, isHeld := o.lease()
	remaining := until.Sub(o.At)
	if !isHeld || remaining <= longestSoundLease {
		return nil
	}
	return []inspect.Finding{{
		Certain: true,
		Message: fmt.Sprintf("The sending tab's lease runs for another %s, though a lease should last %s.",
			words.Span(remaining), words.Span(leaseDuration)),
		Symptom: "In a browser without Web Locks, no other tab will send until then.",
		Advice:  "The repair deletes the lease. That is safe, because each item is protected by a claim of its own.",
	}}
}
