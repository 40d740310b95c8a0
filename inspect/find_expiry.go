package inspect

import (
	"slices"

	"recached/internal/words"
	"recached/replay"
)

// expiredBases finds changes that were made to a key before its deadline. Once that has passed,
// replay applies them to an absent key. Each key's rows start with the one that set the deadline.
func expiredBases(k *checker) {
	const symptom = "an expired key comes back as a small counter or a partial document, and never expires"
	expired := Finding{ID: "expired-base", Severity: Error, Certain: true, Remedy: Automatic, Symptom: symptom,
		Advice: "repeats the deadline after the last change; do it before a compaction makes the value permanent"}
	expiring := Finding{ID: "expiring-base", Severity: Info, Certain: true, Remedy: ByName, Symptom: "after the deadline, " + symptom,
		Advice: "repeats the deadline after the last change"}
	var expiredKeys, expiringKeys []string
	for _, t := range k.tails {
		key := t.key
		base, changes := k.changesBeforeDeadline(t.rows)
		switch {
		case len(changes) == 0 || k.Lookup(key) == nil:
		case k.IsExpired(k.Log[base].Deadline):
			expired.Rows, expiredKeys = append(append(expired.Rows, k.record(base)), changes...), append(expiredKeys, key)
		default:
			expiring.Rows, expiringKeys = append(append(expiring.Rows, k.record(base)), changes...), append(expiringKeys, key)
		}
	}
	k.report(expired, "%s expired, and a reload would bring back the changes made before then", subject(expiredKeys, "has", "have"))
	k.report(expiring, "%s changed after the deadline was set, and will come back once it has passed", subject(expiringKeys, "was", "were"))
}

// changesBeforeDeadline stops at a change made after the deadline, which rightly started afresh.
func (k *checker) changesBeforeDeadline(history []int32) (base int, changes []Evidence) {
	base = -1
	for _, i := range history {
		r := &k.Log[i]
		switch {
		case r.Outcome == replay.Skipped || r.Outcome == replay.Unread || r.Name == "PEXPIREAT" && !r.Existed:
		case r.Deadline != 0:
			base, changes = int(i), nil
		case base < 0 || r.Name != "INCRBY" && r.Name != "JSET" && r.Name != "JMERGE":
		case r.Time > 0 && r.Time < float64(k.Log[base].Deadline):
			changes = append(changes, k.record(int(i)))
		case len(changes) > 0:
			return base, changes
		default:
			base = -1
		}
	}
	return base, changes
}

func relativeTTLs(k *checker) {
	f := Finding{
		ID: "relative-ttl", Severity: Warning, Certain: true, Remedy: ByName,
		Symptom: "the key expires while the page is open, and is back after each reload",
		Advice:  "pins the deadline that a load at this clock would give; the time of the write is not known",
	}
	var keys []string
	for _, t := range k.tails {
		pinned := slices.ContainsFunc(t.rows, func(i int32) bool { return k.Log[i].Deadline != 0 })
		if set := int(t.rows[0]); k.Log[set].Relative && !pinned && k.Lookup(t.key) != nil {
			f.Rows, keys = append(f.Rows, k.record(set)), append(keys, t.key)
		}
	}
	k.report(f, "%s a time to live that starts afresh at every load", subject(keys, "has", "have"))
}

// clockTolerance, in ms, allows for a row that is written while the cache is being read.
const clockTolerance = 5000

func clockAhead(k *checker) {
	limit := float64(k.At.UnixMilli() + clockTolerance)
	last := len(k.Log) - 1
	for last >= 0 && k.Log[last].Time == 0 {
		last--
	}
	if last >= 0 && k.Log[last].Time > limit {
		rows := k.records(func(r *replay.Record) bool { return r.Time > limit })
		newest, _ := k.Log[last].When()
		k.report(Finding{
			ID: "clock-ahead", Severity: Warning, Certain: true, Rows: rows, Remedy: ByName,
			Symptom: "a newer edit can lose to these rows on reload",
			Advice:  "lowers their times and keeps their order; if it is this clock that is wrong, give --at",
		}, "%s dated after the clock, by up to %s", words.Counted(len(rows), "log row", "is", "are"), words.Span(newest.Sub(k.At)))
	}
}
