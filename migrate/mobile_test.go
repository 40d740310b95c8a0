package migrate_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"recached/idbdump"
	"recached/internal/testtools/sim"
	"recached/migrate"
	"recached/replay"
)

// mobileFile returns a mobile cache with one pending write, and a key "k" that expires a minute after sim.Start.
func mobileFile() *idbdump.Database {
	db := sim.Parse("meta client_id A\nmeta epoch 3\nout 0 A:0 SET k hi")
	db.Version = 1
	db.Stores = slices.DeleteFunc(db.Stores, func(store idbdump.Store) bool { return store.Name == replay.WAL })
	entry := replay.EncodeEntry("k", replay.Value{Type: "string", Text: "hi", Deadline: sim.Start + 60_000})
	return db.With(replay.KV, []idbdump.Row{{Key: idbdump.StringKey("k"), Value: idbdump.Value{Data: entry}}})
}

func TestNamingTheRepairGivesOnlyAMobileFileANewClientID(t *testing.T) {
	options := migrate.Options{At: sim.At}
	choice := migrate.Choice{Fix: []string{"mobile-identity"}}
	db := mobileFile()
	after := applied(t)(migrate.Repair(db, options, choice))
	client, epoch := replay.Load(after, sim.At).Identity()
	if len(client) != 32 || epoch != 3 || !slices.Equal(distinctWrites(after), distinctWrites(db)) {
		t.Errorf("the client id is %q, the epoch %d, and the outbox %q", client, epoch, distinctWrites(after))
	}
	plan, err := migrate.Repair(sim.Parse("meta client_id A"), options, choice)
	if err != nil || !plan.Empty() {
		t.Errorf("a browser's cache gets %+v, %v", plan, err)
	}
}

func TestAnExpiredMobileRowIsDeletedOnlyIfItHasReallyExpired(t *testing.T) {
	for now, wantRows := range map[time.Time]int{sim.At: 0, time.UnixMilli(sim.Start): 1} {
		choice := migrate.Choice{Fix: []string{"mobile-row-unusable"}}
		plan, err := migrate.Repair(mobileFile(), migrate.Options{At: sim.At, Now: now}, choice)
		if err != nil || len(plan.After.Rows(replay.KV)) != wantRows || len(plan.Cautions) != wantRows {
			t.Errorf("at %s: got %+v, %v", now, plan, err)
		}
	}
}

func TestChangesThatNeedALogAreRefusedForAMobileFile(t *testing.T) {
	options := migrate.Options{At: sim.At}
	errorOf := func(_ *migrate.Plan, err error) error { return err }
	for name, c := range map[string]struct{ got, want error }{
		"compact":             {errorOf(migrate.Compact(mobileFile(), options)), idbdump.ErrUsage},
		"upgrade":             {errorOf(migrate.Upgrade(mobileFile(), options)), idbdump.ErrUsage},
		"clear the keys only": {errorOf(migrate.Clear(mobileFile(), options, true, false)), migrate.ErrKeysOnly},
		"a browser's dump":    {errorOf(migrate.Restore(mobileFile(), sim.Empty(), options, true)), idbdump.ErrUsage},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

func TestChangingAMobileOutboxWaitsForNoTabs(t *testing.T) {
	plan, err := migrate.Clear(mobileFile(), migrate.Options{At: sim.At}, true, true)
	if err != nil {
		t.Fatal(err)
	}
	if plan.Edit.Alone != "" || len(plan.After.Rows(replay.KV))+len(plan.After.Rows(replay.Outbox)) > 0 {
		t.Errorf("got %+v", plan.Edit)
	}
}
