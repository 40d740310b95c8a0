package source_test

import (
	"maps"
	"testing"

	"recached/idbdump"
	"recached/idbdump/source"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
)

func TestAProgramThatUsesTheLeaseFieldsStillWorks(t *testing.T) {
	browser, err := rig.StartChromium(t.Context(), newSite(t), t.TempDir(), rig.LevelDB)
	rig.Require(t, err)
	t.Cleanup(browser.Kill)
	page, err := browser.Open(t.Context(), sim.Origin, false)
	check(t, err)
	check(t, page.Load(t.Context(), sim.Empty()))
	eval(t, page, `Object.assign(localStorage, { "a.holder": "1", "b.holder": "2", token: "secret" })`)

	change, err := findOne(t, source.Query{CDP: browser.Port}).Begin(t.Context(), source.Options{})
	check(t, err)
	want := map[string]string{"a.holder": "1", "b.holder": "2"}
	if got := change.Before.Page; !maps.Equal(got.Leases, want) || !maps.Equal(got.LocalStorage, want) {
		t.Errorf("got %+v", got)
	}
	edit := idbdump.Diff(change.Before, change.Before)
	edit.DropLeases = map[string]string{"a.holder": "1", "b.holder": "renewed since"}
	check(t, change.Apply(t.Context(), edit))
	if left := eval(t, page, `Object.keys(localStorage).sort().join()`); left != "b.holder,token" {
		t.Errorf("localStorage has %s", left)
	}

	db, err := findOne(t, source.Query{CDP: browser.Port, LocalStorageSuffixes: []string{}}).Read(t.Context())
	check(t, err)
	if len(db.Page.LocalStorage)+len(db.Page.Leases) > 0 {
		t.Errorf("asked for no items, and got %+v", db.Page)
	}
}
