package inspect

import (
	"cmp"
	"slices"

	"recached/replay"
)

// A Reconnect is a forecast with both of its outcomes, and the room that is left in the outbox.
type Reconnect struct {
	// Writes and Counts hold if the server has seen none of the writes, and IfApplied if it has.
	Writes    []Pending           `json:"writes"`
	Counts    map[replay.Fate]int `json:"counts"`
	IfApplied string              `json:"if_already_applied"`
	Cap       int                 `json:"outbox_cap"`
	Room      int                 `json:"room"`
	// AtCap says what a write does when there is no room.
	AtCap string `json:"at_cap"`
}

// Forecast words what a reconnect does. forecast and outboxCap may be zero, for the defaults.
func Forecast(c *replay.Cache, forecast replay.Forecast, sdk replay.SDK, outboxCap int) Reconnect {
	r := Reconnect{Writes: PendingWrites(c, forecast, nil), Counts: map[replay.Fate]int{}, Cap: cmp.Or(outboxCap, replay.OutboxCap)}
	r.Room = max(r.Cap-len(c.Pending), 0)
	for i := range r.Writes {
		r.Counts[r.Writes[i].Fate]++
	}
	r.IfApplied = "Rows cannot show what the server has already applied. Such a write is answered +DUP and does no harm while the server " +
		"remembers its client; once it has forgotten, the write runs a second time."
	if slices.ContainsFunc(c.Pending, func(w replay.Write) bool { return w.Client == "" }) {
		r.IfApplied += " A frame with no wire id always runs again."
	}
	r.AtCap = "At the cap, a write drops the oldest queued one, with or without a server."
	if sdk.UsesTabIDs() || c.Mobile {
		r.AtCap = "At the cap, a write throws if a server is set; with no server it drops the oldest queued one, and is itself kept."
	}
	return r
}
