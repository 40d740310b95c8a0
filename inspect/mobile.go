package inspect

import (
	"slices"

	"recached/idbdump"
	"recached/replay"
)

// mobileOnly is the value of entry.platforms for a finding that only the Kotlin and Swift SDKs can cause.
var mobileOnly = []replay.Platform{replay.Mobile}

// checkMobileVersion reports a mobile file whose schema is newer than any known SDK's. The SDK cannot open such a file,
// so this is reported as row-unreadable.
func checkMobileVersion(c *checker) {
	if c.Platform() == replay.Mobile && replay.HasNewerSchema(c.DB) {
		c.reportWithoutRows(newerSchemaFinding(c))
	}
}

// mobileExpiries returns the expiry time of each key of a mobile cache that has expired.
func mobileExpiries(c *replay.Cache) map[string]*uint64 {
	expiries := map[string]*uint64{}
	for i := range c.Entries {
		if e := &c.Entries[i]; e.Expired {
			expiries[e.Subject] = &e.Content.Deadline
		}
	}
	return expiries
}

// explainMobileRow fills in why a key has its value in a mobile cache, which keeps only the last value of each.
func (h *Trail) explainMobileRow(expiries map[string]*uint64) {
	if h.Value != nil {
		h.Reason = "it is stored with this value, and a mobile cache keeps no history"
		return
	}
	h.Reason = "no usable row holds it, and a mobile cache keeps no history"
	h.ExpiredAt = expiries[string(h.Key)]
	if h.ExpiredAt != nil {
		h.Reason = expiryReason(*h.ExpiredAt)
	}
}

// mobileRow redacts the row at a position in a mobile cache's kv table.
func (r redactor) mobileRow(position int) idbdump.Row {
	e := &r.cache.Entries[position]
	storedUnder, _ := e.Key.Text()
	row := idbdump.Row{Key: idbdump.StringKey(r.key(storedUnder)), Value: e.Value}
	if e.Problem != nil {
		row.Value = r.Value(e.Value)
		return row
	}
	content := e.Content
	if !r.isKept(e.Subject) {
		content = r.mobileValue(e.Subject, content)
	}
	row.Value.Data = replay.EncodeEntry(r.key(e.Subject), content)
	return row
}

func (r redactor) mobileValue(key string, value replay.Value) replay.Value {
	value.Items = slices.Clone(value.Items)
	for i, item := range value.Items {
		if value.Type == "zset" && i%2 == 1 { // members and scores alternate
			value.Items[i] = r.score(item)
		} else {
			value.Items[i] = r.Text(item)
		}
	}
	if value.Type == "json" {
		value.Text = r.JSON(key, value.Text)
	} else {
		value.Text = r.stringValue(key, value.Text)
	}
	return value
}
