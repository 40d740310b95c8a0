package migrate

import (
	"slices"

	"recached/idbdump"
	"recached/inspect"
	"recached/replay"
)

// requireClosedTabs makes a sealed plan wait for open tabs if it changes what the outbox will send.
// A tab reads the outbox once, as it loads, and sends from its memory from then on.
func (p *Plan) requireClosedTabs(old *replay.Cache) {
	sameWrite := func(a, b idbdump.Row) bool { return a.Key == b.Key && a.Value.Equal(b.Value) }
	if slices.EqualFunc(p.Before.Rows(replay.Outbox), p.After.Rows(replay.Outbox), sameWrite) {
		return
	}
	if old.Mobile || p.Before.Version == 0 { // no tab can have read a database that does not exist
		return
	}
	if p.Edit.Alone == "" {
		p.Edit.Alone = "an open tab sends its pending writes from memory, whatever the outbox holds"
	}
	if inspect.LooksLost(old) {
		p.Edit.Alone += " (its memory may be all that still holds some writes, so let it sync or run recover before you close it)"
	}
}
