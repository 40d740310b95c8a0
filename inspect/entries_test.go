package inspect

import (
	"slices"
	"testing"
)

func TestAFindingWithARemedyHasARepairAndARankOfItsOwn(t *testing.T) {
	rankedAt := map[int]string{}
	for _, e := range entries {
		hasRemedy := e.Remedy != NoRemedy
		if hasRemedy != (e.repair != nil) || hasRemedy != (e.repairRank > 0) {
			t.Errorf("%s: its remedy %q, its repair and its rank %d do not agree", e.ID, e.Remedy, e.repairRank)
		}
		if other, ok := rankedAt[e.repairRank]; ok && hasRemedy {
			t.Errorf("%s and %s have the same rank", e.ID, other)
		}
		rankedAt[e.repairRank] = e.ID
	}
}

func TestRepairsThatDependOnEachOtherRunInOrder(t *testing.T) {
	want := []string{"store-missing", "outbox-duplicate", "stale-write", "outbox-id-order", "outbox-tab-order",
		"snapshot-over-write", "expired-base", "wal-row-unusable", "clock-ahead"}
	var got []string
	for _, definition := range Repairable() {
		if slices.Contains(want, definition.ID) {
			got = append(got, definition.ID)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("the order is %q, want %q", got, want)
	}
}
