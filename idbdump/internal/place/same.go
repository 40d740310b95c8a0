package place

import (
	"fmt"

	"recached/idbdump"
)

// Confirm checks that a database read back after a write is the one that was meant.
func Confirm(got, want *idbdump.Database) error {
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
