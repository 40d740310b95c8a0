package inspect_test

import (
	"slices"
	"strings"
	"testing"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/testtools/sim"
	"recached/replay"
)

// Rows of the kv table for the key "k", in MessagePack as the mobile SDKs write them.
const (
	entryHi = "\x93\xa1k\x81\xa3Str\xc4\x02hi\xc0"
	// entryExpired has the expiry time 1,000 ms.
	entryExpired = "\x93\xa1k\x81\xa3Str\xc4\x02hi\xcd\x03\xe8"
)

// mobileFile returns a mobile cache with the outbox and meta rows of sim.Parse, and one row in kv.
func mobileFile(rows, key, entry string) *idbdump.Database {
	db := sim.Parse(rows)
	db.Version = 1
	db.Stores = slices.DeleteFunc(db.Stores, func(store idbdump.Store) bool { return store.Name == replay.WAL })
	return db.With(replay.KV, []idbdump.Row{{Key: idbdump.StringKey(key), Value: idbdump.Value{Data: entry}}})
}

func mobileCases() []checkCase {
	newer := mobileFile("", "k", entryHi)
	newer.Version = 2
	// In a browser's cache, these writes would have findings on their tabs, epochs and missing log rows.
	const healthy = "meta client_id A\nmeta epoch 2\nout 0 B:0 SET k old\nout 1 A:0 SET k hi\nout 2 A:1 SET j 1"
	const lowEpoch = "meta client_id A\nmeta epoch 0\nout 0 A:0 SET k hi"
	none := inspect.Options{}
	return []checkCase{
		{"a healthy file", mobileFile(healthy, "k", entryHi), none, ""},
		{"no epoch", mobileFile("meta client_id A", "k", entryHi), none, "mobile-identity error"},
		{"an epoch below a write's", mobileFile(lowEpoch, "k", entryHi), none, "mobile-identity error"},
		{"no client id", mobileFile("", "k", entryHi), none, ""},
		{"a row that is cut short", mobileFile("", "k", entryHi[:6]), none, "mobile-row-unusable warning"},
		{"a row under another key", mobileFile("", "other", entryHi), none, "mobile-row-unusable warning"},
		{"an expired row", mobileFile("", "k", entryExpired), none, "mobile-row-unusable info"},
		{"a newer file", newer, none, "row-unreadable error"},
		{"an empty server", mobileFile("", "k", entryHi), inspect.Options{Server: replay.State{}}, "server-differs warning?"},
	}
}

func TestDiffNotesAClientIDThatTwoMobileFilesShare(t *testing.T) {
	mobile := func(client string) *replay.Cache {
		return replay.Load(mobileFile("meta epoch 1\nmeta client_id "+client, "k", entryHi), sim.At)
	}
	shared := inspect.Diff(mobile("A"), mobile("A"))
	if len(shared.Notes) != 1 || !shared.Empty() {
		t.Fatalf("got %+v", shared)
	}
	want := []inspect.Note{{Text: shared.Notes[0], Next: inspect.ActionRepair, Finding: "mobile-identity"}}
	if !slices.Equal(shared.Advice, want) {
		t.Errorf("the advice is %+v", shared.Advice)
	}
	browser := replay.Load(sim.Parse("meta client_id A"), sim.At)
	notes := slices.Concat(inspect.Diff(mobile("A"), mobile("B")).Notes, inspect.Diff(browser, browser).Notes)
	if len(notes) > 0 {
		t.Errorf("got %q", notes)
	}
}

func TestExplainOnAMobileFile(t *testing.T) {
	for _, c := range []struct{ entry, key, want string }{
		{entryHi, "k", "it is stored with this value"},
		{entryHi, "other", "no usable row holds it"},
		{entryExpired, "k", "it expired at 1970-01-01T00:00:01Z"},
	} {
		cache := replay.Load(mobileFile("", "k", c.entry), sim.At)
		reason := inspect.Explain(cache, replay.Forecast{}, c.key).Reason
		if !strings.HasPrefix(reason, c.want) {
			t.Errorf("got %q, want %q", reason, c.want)
		}
	}
}
