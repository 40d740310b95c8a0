//go:build unix

package main

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/testtools/sim"
	"recached/replay"
)

// The checks in this file look at what a command has left in a file or on the server.

// inFile makes a check of the rows that a file holds afterwards.
func inFile(name string, check func(s *sweptCache, db *idbdump.Database) error) sweepCheck {
	return func(s *sweptCache, _ []byte) error {
		db, err := s.read(name)
		if err != nil {
			return err
		}
		return check(s, db)
	}
}

func hasSameRows(name string) sweepCheck {
	return inFile(name, func(s *sweptCache, db *idbdump.Database) error { return checkSameRows(db, s.DB) })
}

func targetHas(store string, want fact) sweepCheck {
	return inFile(targetFile, func(s *sweptCache, db *idbdump.Database) error {
		return expectCount("rows in "+store, len(db.Rows(store)), want(s))
	})
}

var queuesEveryWrite = inFile(outputFile, func(s *sweptCache, db *idbdump.Database) error {
	isQueued := map[string]bool{}
	for _, row := range db.Rows(replay.Outbox) {
		isQueued[row.Value.Data] = true
	}
	if slices.ContainsFunc(s.frames, func(frame string) bool { return !isQueued[frame] }) {
		return errors.New("a lost or pending write is not in the outbox")
	}
	return nil
})

// afterChange makes the check of a changed cache: it has kept every key and every write, and passes one more check.
func afterChange(check func(s *sweptCache, changed *replay.Cache) error) sweepCheck {
	return inFile(targetFile, func(s *sweptCache, db *idbdump.Database) error {
		changed := replay.Load(db, sim.At)
		difference := inspect.Diff(s.cache, changed)
		lostOrGained := len(difference.Added) + len(difference.Removed) + len(difference.Appeared) + len(difference.Gone)
		if lostOrGained > 0 {
			return fmt.Errorf("%d keys or pending writes were lost or gained", lostOrGained)
		}
		return check(s, changed)
	})
}

func hasSnapshot(s *sweptCache, changed *replay.Cache) error {
	return expectCount("log rows", len(changed.Log), s.Keys)
}

func isRepaired(_ *sweptCache, changed *replay.Cache) error {
	for _, finding := range inspect.Check(changed, inspect.Options{}) {
		if finding.Remedy == inspect.Automatic {
			return fmt.Errorf("%s was not repaired", finding.ID)
		}
	}
	return nil
}

func isMigrated(_ *sweptCache, changed *replay.Cache) error {
	if changed.DB.Version != replay.Schema || changed.Pending[0].Numbered() {
		return errors.New("the cache still has the old format")
	}
	return nil
}

var hasNoClaims = inFile(targetFile, func(s *sweptCache, db *idbdump.Database) error {
	for _, row := range db.Rows("items") {
		if row.Value.Fields()["state"] == `"sending"` {
			return fmt.Errorf("item %s is still claimed", row.Key)
		}
	}
	return expectCount("items", len(db.Rows("items")), s.pending)
})

func isRedactedDump(s *sweptCache, output []byte) error {
	db, err := idbdump.Read(bytes.NewReader(output))
	if err != nil {
		return err
	}
	for _, store := range db.Stores {
		for _, row := range store.Rows {
			// A document's field names are kept, but not its values.
			if strings.Contains(row.Value.Data, `:"mark`) || strings.Contains(row.Value.Data, "and so on") {
				return fmt.Errorf("%s row %s still holds the customer's text", store.Name, row.Key)
			}
		}
	}
	redacted, _ := db.Size()
	return expectCount("rows", redacted, rows(s))
}

func serverRan(want fact) sweepCheck {
	return func(s *sweptCache, _ []byte) error {
		return expectCount("writes that the server ran", len(s.server.Ran()), want(s))
	}
}
