package inspect

import (
	"cmp"
	"slices"

	"recached/replay"
)

// A Reconnect says what the next reconnect would do with each pending write, and how much room the outbox has left.
type Reconnect struct {
	// Writes and Counts assume that the server has seen none of the writes, unless UsesMarks is set.
	Writes []Pending           `json:"writes"`
	Counts map[replay.Fate]int `json:"counts"`
	// UsesMarks is set if they go by the server's marks, which show which writes it will skip.
	UsesMarks bool `json:"uses_marks"`
	// IfNoPassword warns of an SDK that deletes its outbox if the server wants a password that the app does not give.
	IfNoPassword string `json:"if_no_password,omitempty"`
	// IfApplied says what happens instead to a write that the server has already run.
	IfApplied string `json:"if_already_applied"`
	// Cap is the app's limit on pending writes, and Room is how many more fit under it.
	Cap  int `json:"outbox_cap"`
	Room int `json:"room"`
	// AtCap says what happens to a new write when the outbox is full.
	AtCap string `json:"at_cap"`
}

// Forecast describes the next reconnect. If forecast is the zero value, it uses c.Reconnect(nil). If outboxCap is 0, it
// uses the SDK's default limit.
func Forecast(c *replay.Cache, forecast replay.Forecast, sdk replay.SDK, outboxCap int) Reconnect {
	r := Reconnect{
		Writes: PendingWrites(c, forecast, nil),
		Counts: map[replay.Fate]int{},
		Cap:    cmp.Or(outboxCap, replay.OutboxCap),
	}
	r.Room = max(r.Cap-len(c.Pending), 0)
	for i := range r.Writes {
		r.Counts[r.Writes[i].Fate]++
	}
	r.IfApplied = "The cache cannot show which writes the server has already run. The server skips such a write " +
		"as long as it remembers the client. Once it has forgotten, the write runs a second time."
	if forecast.UsesMarks {
		r.UsesMarks = true
		r.IfApplied = "A mark says that the server will skip a write, not that the write ever ran. " +
			"The server may have moved on since it saved its marks, and then skips more. " +
			"If it has forgotten a client since, that client's writes run, perhaps for a second time."
	}
	if len(c.Pending) > 0 {
		r.IfNoPassword = ifNoPassword(sdk)
	}
	if slices.ContainsFunc(c.Pending, func(w replay.Write) bool { return w.Client == "" }) {
		r.IfApplied += " A write with no wire id always runs again."
	}
	r.AtCap = "When it is full, a new write throws if the app has a server. " +
		"With no server, the new write is kept and the oldest pending write is dropped."
	isOldBrowserSDK := c.Platform().HasTabs() && !sdk.UsesTabIDs()
	if isOldBrowserSDK {
		r.AtCap = "When it is full, each new write drops the oldest pending write, with or without a server."
	}
	return r
}

func ifNoPassword(sdk replay.SDK) string {
	const condition = "If the server wants a password that the app does not give, "
	some, all := sdk.DeletesOutboxWithoutPassword()
	switch {
	case all:
		return condition + "this SDK deletes every pending write."
	case some:
		return condition + "an SDK before 0.4 deletes every pending write, and a later one keeps them."
	}
	return ""
}
