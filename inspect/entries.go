package inspect

import (
	"cmp"
	"slices"

	"recached/replay"
)

// An entry is everything about one kind of finding.
type entry struct {
	Definition
	// platforms are those whose caches can have the finding. Nil means all.
	platforms []replay.Platform
	// check reports the findings. Each gets the entry's id, and its severity and remedy unless it sets its own.
	check func(*checker)
	// repair proposes the change that deals with one finding. It is nil if there is none.
	repair func(*repairer, Finding)
}

// entries lists every kind of finding. Findings of equal severity are reported in this order.
//
// Repairs run in another order, by rising repairRank. The outbox is repaired before the log, while
// the log still shows what happened. The gaps between the ranks leave room for new repairs.
var entries = []struct {
	*entry
	repairRank int
}{
	{entry: rowUnreadable},
	{entry: newerSchema},
	{entry: storeMissing, repairRank: 10},
	{entry: outboxBehindMark},
	{entry: outboxIDOrder, repairRank: 70},
	{entry: outboxIDClash},
	{entry: outboxTabOrder, repairRank: 80},
	{entry: outboxDuplicate, repairRank: 20},
	{entry: frameTooLarge, repairRank: 30},
	{entry: frameRefused, repairRank: 40},
	{entry: oldServerRefuses},
	{entry: mobileIdentity, repairRank: 170},
	{entry: writeLost},
	{entry: writeReverted},
	{entry: doubledList, repairRank: 100},
	{entry: expiredBase, repairRank: 110},
	{entry: expiringBase, repairRank: 120},
	{entry: walRowUnusable, repairRank: 140},
	{entry: mobileRowUnusable, repairRank: 180},
	{entry: snapshotOverWrite, repairRank: 90},
	{entry: clockAhead, repairRank: 150},
	{entry: pendingWriteHidden},
	{entry: serverDiffers},
	{entry: outboxFull},
	{entry: wideRows, repairRank: 160},
	{entry: relativeTTL, repairRank: 130},
	{entry: queuedPubSub, repairRank: 50},
	{entry: mangledText},
	{entry: compactsEveryLoad},
	{entry: walOverThreshold},
	{entry: reloadDropsWrites},
	{entry: staleWrite, repairRank: 60},
	{entry: outboxWithoutWAL},
	{entry: legacyRows},
	{entry: outboxOlderEpoch},
}

// browserOnly is the value of entry.platforms for a finding that only the browser SDK can cause.
var browserOnly = []replay.Platform{replay.Browser}

func (e *entry) appliesTo(c *replay.Cache) bool {
	return e.platforms == nil || slices.Contains(e.platforms, c.Platform())
}

// applyDefinition sets the ID of each finding to the entry's. It also fills in the entry's severity and remedy where
// the check has left them empty.
func (e *entry) applyDefinition(findings []Finding) []Finding {
	for i := range findings {
		f := &findings[i]
		f.ID = e.ID
		f.Severity = cmp.Or(f.Severity, e.Severity)
		f.Remedy = cmp.Or(f.Remedy, e.Remedy)
		if e.RepairDiscards && f.Remedy != NoRemedy {
			f.Discards = true
		}
	}
	return findings
}

// Definitions returns every kind of finding that [Check] can report.
func Definitions() []Definition {
	definitions := make([]Definition, len(entries))
	for i, e := range entries {
		definitions[i] = e.Definition
	}
	return definitions
}

// Repairable returns the kinds of finding that have a repair, in the order in which the repairs must run.
func Repairable() []Definition {
	var repairable []Definition
	ranks := map[string]int{}
	for _, e := range entries {
		if e.repair != nil {
			repairable = append(repairable, e.Definition)
			ranks[e.ID] = e.repairRank
		}
	}
	slices.SortStableFunc(repairable, func(a, b Definition) int { return ranks[a.ID] - ranks[b.ID] })
	return repairable
}
