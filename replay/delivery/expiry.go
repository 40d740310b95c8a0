package delivery

import "recached/replay"

const (
	millisPerSecond = 1000
	// clockSlackMillis is how far the device's clock may be ahead of this computer's.
	clockSlackMillis = 60_000
)

const reasonOtherExpiry = "the server has the device's value, but not its time to live. " +
	"Either the write was lost, or somebody else has changed the time to live"

// lacksLastExpiry reports whether a server's time to live cannot be from the device's last change, if that is a SET
// which the server may never have run. Values alone do not show that. now is in Unix milliseconds.
func (h *history) lacksLastExpiry(server *replay.Value, now uint64) bool {
	if server == nil || len(h.steps) == 0 {
		return false
	}
	last := h.steps[len(h.steps)-1]
	if !last.isOpen() || last.command.Name != "SET" {
		return false
	}
	expires := last.command.Expiry != ""
	if expires != (server.Deadline != 0) {
		return true
	}
	// A time to live starts when the server runs the write. So it ends no earlier than on the device, and no more of
	// it is left than the write gave.
	endsTooEarly := server.Deadline+clockSlackMillis < last.expiresAt
	secondsLeft := (max(server.Deadline, now) - now) / millisPerSecond
	endsTooLate := last.command.Expiry == "EX" && secondsLeft > uint64(last.command.Number)
	return endsTooEarly || endsTooLate
}
