package cmd_test

import (
	"fmt"
	"testing"

	"recached/idbdump"
	"recached/internal/testtools/sim"
)

func TestRemovingManyHoldSendItemsHasALinearCost(t *testing.T) {
	u := newUser(t)
	u.allocatesLinearly(300, func(n int) []string {
		var items []idbdump.Row
		var drops []string
		for i := range n {
			items = append(items, sim.Item(fmt.Sprint("item-", i), int64(i), ""))
			drops = append(drops, fmt.Sprint("--drop=item-", i))
		}
		return append([]string{"repair", u.dump(sim.Outbox(items...)), "--dry-run", "--no-backup"}, drops...)
	})
}
