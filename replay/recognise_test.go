package replay_test

import (
	"fmt"
	"testing"

	"recached/idbdump"
	"recached/internal/testtools/sim"
	"recached/replay"
)

// database returns a database whose object stores are empty.
func database(name string, version uint64, stores ...string) *idbdump.Database {
	db := &idbdump.Database{Name: name, Version: version}
	for _, store := range stores {
		db = db.With(store, nil)
	}
	return db
}

func oneRow(value idbdump.Value) []idbdump.Row {
	return []idbdump.Row{{Key: idbdump.NumberKey(0), Value: value}}
}

func TestIsCacheTellsACacheFromAnotherAppsDatabase(t *testing.T) {
	command := oneRow(sim.Frame("DEL", "k"))
	email := oneRow(idbdump.Value{Kind: idbdump.JSON, Data: `{"to":"ada"}`})
	generatesKeys := database("recached", 3, "outbox")
	generatesKeys.Stores[0].AutoIncrement = true
	for name, c := range map[string]struct {
		db   *idbdump.Database
		want bool
	}{
		"the SDK's name, and no stores":     {database("recached", 1), true},
		"the SDK's name, and a kv table":    {database("recached", 1, "kv"), true},
		"the SDK's name, and other stores":  {database("recached", 1, "photos"), false},
		"an outbox that generates its keys": {generatesKeys, false},
		"another name, and commands":        {database("app", 9).With("outbox", command), true},
		"another name, and other rows":      {database("app", 3, "wal", "meta").With("outbox", email), false},
		"another name, and cleared":         {database("app", 3, "wal", "outbox", "meta"), true},
		"another name, and a foreign meta":  {database("app", 3, "wal", "outbox").With("meta", email), false},
		"another name, and only an outbox":  {database("app", 1, "outbox"), false},
	} {
		if got := replay.IsCache(c.db); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestThePlatformDecidesWhatIsNewOrMissing(t *testing.T) {
	for _, c := range []struct {
		db       *idbdump.Database
		platform replay.Platform
		isNewer  bool
		missing  string
	}{
		{database("recached", 1, "wal"), replay.Browser, false, "[]"},
		{database("recached", 3, "meta"), replay.Browser, false, "[wal outbox]"},
		{database("recached", 2, "wal", "kv"), replay.Browser, false, "[outbox]"},
		{database("recached", 4, "wal"), replay.Browser, true, "[]"},
		{database("recached", 1, "kv"), replay.Mobile, false, "[]"},
		{database("recached", 2, "kv"), replay.Mobile, true, "[]"},
	} {
		name := fmt.Sprint(c.db.Version, c.db.Stores)
		cache := replay.Load(c.db, sim.At)
		if cache.Platform() != c.platform || replay.HasNewerSchema(c.db) != c.isNewer {
			t.Errorf("%s: got the platform %d, and newer: %t", name, cache.Platform(), replay.HasNewerSchema(c.db))
		}
		if isIncomplete := len(cache.Unknown) > 0; isIncomplete != c.isNewer {
			t.Errorf("%s: the result is incomplete because of %q", name, cache.Unknown)
		}
		checkPrinted(t, name, replay.MissingStores(c.db), c.missing)
	}
}

func TestAStoreOfCommandsIsSuspectedOnlyIfOneIsMissing(t *testing.T) {
	db := database("recached", 3, "wal", "meta", "empty").With("outbnx", oneRow(sim.Frame("DEL", "k")))
	checkPrinted(t, "without an outbox", replay.MisnamedStores(db), "[outbnx]")
	checkPrinted(t, "reasons for an incomplete result", len(replay.Load(db, sim.At).Unknown), "1")
	checkPrinted(t, "with an outbox", replay.MisnamedStores(db.With("outbox", nil)), "[]")
}
