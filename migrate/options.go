package migrate

import "time"

// Options tell a plan the facts that are not stored in the database.
type Options struct {
	// At is the time for which the plan is made. It decides which keys have expired.
	At time.Time
	// Now is the real time. No plan discards a key that is live then, whatever At is.
	// If it is zero, it is At or the system's time, whichever is earlier.
	Now time.Time
	// Shared means that the database is in a running browser. The app may write to it at any moment,
	// and its version cannot be lowered.
	Shared bool
	// TabsOpen means that tabs of the app are open, or may be.
	TabsOpen bool
	// DropUnreadable agrees to lose whatever could not be read.
	DropUnreadable bool
}

// realTime returns o.Now, or what stands in for it if it is zero.
func (o Options) realTime() time.Time {
	if !o.Now.IsZero() {
		return o.Now
	}
	now := time.Now()
	if now.Before(o.At) {
		return now
	}
	return o.At
}

// isForRealTime reports whether the plan is made for the real time. It allows a second for reading the cache.
func (o Options) isForRealTime() bool { return o.realTime().Sub(o.At).Abs() < time.Second }
