package inspect

import (
	"slices"

	"recached/internal/words"
	"recached/replay"
)

// missingStores finds what no load mends: the SDK creates stores only while it raises the version.
func missingStores(k *checker) {
	missing := replay.MissingStores(k.DB)
	if len(missing) == 0 {
		return
	}
	f := Finding{
		ID: "store-missing", Severity: Error, Certain: len(k.DB.Damage) == 0, Remedy: Automatic, AltersStores: true,
		Symptom: "the SDK throws NotFoundError, so the cache does not load or edits are not saved",
		Advice:  "adds each store, empty; rows that it once had do not come back",
	}
	switch misnamed := replay.MisnamedStores(k.DB); {
	case len(misnamed) > 0: // an empty store would hide that writes lie in the other
		f.Remedy, f.AltersStores = NoRemedy, false
		f.Advice = "the rows in " + words.Some(misnamed) + " look like the missing ones; export the cache, give that store its name in the dump, and restore it"
	case slices.Equal(missing, []string{replay.Meta}) && k.SDK().UsesTabIDs():
		f.Severity, f.Remedy = Info, ByName
		f.Symptom = "nothing on SDK 0.5 or later; an older one throws NotFoundError"
	case k.DB.Version < replay.Schema:
		f.Severity = Warning
		f.Symptom = "an SDK before 0.2.0 throws NotFoundError; a later one adds the stores as it upgrades"
	}
	k.reportAnyway(f, "the database has version %d and lacks the %s %s", k.DB.Version, words.Pick(len(missing), "store", "stores"), words.Some(missing))
}
