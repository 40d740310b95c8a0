package migrate

import (
	"crypto/rand"
	"encoding/hex"
	"strconv"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/words"
	"recached/replay"
)

func (m mender) renewIdentity(inspect.Finding) {
	id := make([]byte, 16)
	rand.Read(id)
	_, epoch := m.Identity()
	m.After = withMeta(m.After, "client_id", idbdump.Value{Kind: idbdump.Text, Data: hex.EncodeToString(id)})
	m.After = withMeta(m.After, "epoch", idbdump.Value{Kind: idbdump.Text, Data: strconv.FormatUint(max(epoch, 1), 10)})
	m.Step("Write a new random client id. Queued writes keep theirs.")
}

// dropEntries spares a row that has expired only at the clock.
func (m mender) dropEntries(f inspect.Finding) {
	var doomed []inspect.Evidence
	for _, row := range f.Rows {
		e := m.Entries[m.position(row)]
		isLiveNow := e.Problem == nil && !m.present().IsExpired(e.Content.Deadline)
		if e.Expired && isLiveNow {
			continue
		}
		if e.Problem == nil && !e.Expired {
			m.mayChange[e.Subject] = true
			m.mayDiscard[e.Subject] = true
			m.Lose("The value of %s that is filed under %s.", words.Quote(e.Subject), row.Key)
		}
		doomed = append(doomed, row)
	}
	if len(doomed) > 0 {
		m.Step("Delete %s of kv.", words.Count(m.remove(replay.KV, doomed), "unusable row"))
	}
	if live := len(f.Rows) - len(doomed); live > 0 {
		m.cautionOnce("%s live now, and %s.", words.Counted(live, "row", "that expires before the clock is", "that expire before the clock are"), words.Pick(live, "stays", "stay"))
	}
}
