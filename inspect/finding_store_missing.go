package inspect

import (
	"fmt"
	"slices"

	"recached/internal/words"
	"recached/replay"
)

var storeMissing = &entry{
	Definition: Definition{
		ID:       "store-missing",
		Severity: Error,
		Remedy:   Automatic,
		Title:    "The database lacks one of its object stores",
		Explanation: `A cache has the object store wal from version 1, outbox from version 2 and meta from
version 3. This database lacks one that its version should have. The SDK creates object stores only
while it raises the version, so reloading does not help. It throws NotFoundError, and the cache does
not load or edits are not saved.

Below version 3 this is a warning, because SDK 0.2.0 or later adds what is missing as it upgrades
the database. It is info if only meta is missing and the rows are from SDK 0.5 or later, which does
not need meta. It is not certain if the files are damaged, since the object store may be in the part
that cannot be read.`,
		Example: `A migration script of the app's own opens the database at version 3 and creates only wal.
From then on every start ends with this error:

    NotFoundError: One of the specified object stores was not found.`,
		Repair: `The repair adds each missing object store, empty. Rows that it once had do not come back.
It is automatic, except where the finding is only info: there it runs when you name it.

It works on a dump, or on a Chromium profile whose browser is closed. A page cannot add an object
store without raising the version. So anywhere else, export the cache, delete the database, let the
app create it again, and restore the dump.

There is no repair if an object store with an unknown name holds commands. That may be the missing
one with a damaged name, and adding an empty one would hide its writes. Export the cache, correct
the name in the dump, and restore it.`,
		RepairAltersStores: true,
	},
	platforms: browserOnly,
	check:     checkMissingStores,
	repair:    addMissingStores,
}

func checkMissingStores(c *checker) {
	missing := replay.MissingStores(c.DB)
	if len(missing) == 0 {
		return
	}
	f := Finding{
		Certain: len(c.DB.Damage) == 0,
		Message: fmt.Sprintf("The database has version %d, but lacks the object %s %s.",
			c.DB.Version, words.Pick(len(missing), "store", "stores"), words.Some(missing)),
		Symptom:      "The SDK throws NotFoundError, so the cache does not load or edits are not saved.",
		Advice:       "The repair adds each missing object store, empty. Rows that it once had do not come back.",
		AltersStores: true,
	}
	misnamed := replay.MisnamedStores(c.DB)
	switch {
	case len(misnamed) > 0:
		f.Remedy = NoRemedy
		f.AltersStores = false
		f.Advice = "The rows in " + words.Some(misnamed) + " look like the missing ones. " +
			"Export the cache, correct the object store's name in the dump, and restore it."
		f.Next = []Action{ActionBackUp}
	case slices.Equal(missing, []string{replay.Meta}) && c.SDK().UsesTabIDs():
		f.Severity = Info
		f.Remedy = ByName
		f.Symptom = "Nothing on SDK 0.5 or later. An older SDK throws NotFoundError."
	case c.DB.Version < replay.Schema:
		f.Severity = Warning
		f.Symptom = "An SDK before 0.2.0 throws NotFoundError. A later one adds what is missing as it upgrades."
	}
	c.reportWithoutRows(f)
}

func addMissingStores(r *repairer, _ Finding) {
	for _, store := range replay.MissingStores(r.DB) {
		r.setRows(store, nil)
		r.step("Add the object store %s, empty.", store)
	}
}
