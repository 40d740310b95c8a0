package driver

import (
	"errors"
	"fmt"
	"slices"

	"recached/idbdump"
)

// CheckResult checks that the database that was read back after a write is the one that was planned.
func CheckResult(got, want *idbdump.Database) error {
	if problems := got.Problems(); len(problems) > 0 {
		return fmt.Errorf("the result could not be read back: %s", problems[0])
	}
	if got.Version != want.Version {
		return fmt.Errorf("the result has version %d, expected %d", got.Version, want.Version)
	}
	difference := idbdump.Diff(got, want)
	if difference.Empty() {
		return nil
	}
	store := difference.Stores[0]
	return fmt.Errorf("the result's object store %s is not as planned: %d rows unexpected, %d missing",
		store.Name, len(store.Delete), len(store.Put))
}

// CheckSharedResult is [CheckResult] for a running browser, where the app may have written since the edit.
// The rows cannot all be compared there. But a transaction is applied whole or not at all,
// so it is enough that one of the edit's rows, or the version, has changed.
func CheckSharedResult(got, before *idbdump.Database, edit idbdump.Edit) error {
	if got.Version < edit.To {
		return fmt.Errorf("the result has version %d, expected %d", got.Version, edit.To)
	}
	editedRows := 0
	for _, store := range edit.Stores {
		keys := slices.Clone(store.Delete)
		for _, row := range store.Put {
			keys = append(keys, row.Key)
		}
		for _, key := range keys {
			oldValue, existed := before.Get(store.Name, key)
			newValue, exists := got.Get(store.Name, key)
			if existed != exists || !newValue.Equal(oldValue) || newValue.Buffer != oldValue.Buffer {
				return nil
			}
		}
		editedRows += len(keys)
	}
	if editedRows > 0 && edit.From == edit.To {
		return errors.New("the rows that should have changed are all as they were")
	}
	return nil
}
