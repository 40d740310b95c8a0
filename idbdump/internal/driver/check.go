package driver

import (
	"errors"
	"fmt"
	"slices"

	"recached/idbdump"
)

// CheckResult checks that a database read back after a write is the one that was meant.
func CheckResult(got, want *idbdump.Database) error {
	if problems := got.Problems(); len(problems) > 0 {
		return fmt.Errorf("the result could not be read back: %s", problems[0])
	}
	if got.Version != want.Version {
		return fmt.Errorf("the result has version %d, expected %d", got.Version, want.Version)
	}
	if difference := idbdump.Diff(got, want); !difference.Empty() {
		store := difference.Stores[0]
		return fmt.Errorf("the result's %s store is not as planned: %d rows unexpected, %d missing",
			store.Name, len(store.Delete), len(store.Put))
	}
	return nil
}

// CheckSharedResult is [CheckResult] for a database that an app may have written to since the edit.
// The transaction is applied whole or not at all, so one row that it changed shows that it was.
func CheckSharedResult(got, before *idbdump.Database, edit idbdump.Edit) error {
	if got.Version < edit.To {
		return fmt.Errorf("the result has version %d, expected %d", got.Version, edit.To)
	}
	written := 0
	for _, store := range edit.Stores {
		keys := slices.Clone(store.Delete)
		for _, row := range store.Put {
			keys = append(keys, row.Key)
		}
		for _, key := range keys {
			was, had := before.Get(store.Name, key)
			is, has := got.Get(store.Name, key)
			if had != has || !is.Equal(was) || is.Buffer != was.Buffer {
				return nil
			}
		}
		written += len(keys)
	}
	if written > 0 && edit.From == edit.To {
		return errors.New("every row that it should have changed is as it was")
	}
	return nil
}
