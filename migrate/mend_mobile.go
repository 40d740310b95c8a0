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

func (m mender) dropEntries(f inspect.Finding) {
	for _, row := range f.Rows {
		if e := m.Entries[m.position(row)]; e.Problem == nil && !e.Expired {
			m.mayChange[e.Subject] = true
			m.Lose("The value of %s that is filed under %s.", words.Quote(e.Subject), row.Key)
		}
	}
	m.Step("Delete %s of kv.", words.Count(m.remove(replay.KV, f.Rows), "unusable row"))
}
