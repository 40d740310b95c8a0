package inspect

import (
	"math"
	"slices"
	"strconv"

	"recached/idbdump"
	"recached/replay"
)

// logRowsByKey splits a finding's log rows into one group for each key that they write.
// The rows of one key must be next to each other.
func (r *repairer) logRowsByKey(f Finding) (groups [][]*replay.Record) {
	for _, evidence := range f.Rows {
		row := &r.Log[r.position(evidence)]
		last := len(groups) - 1
		if last >= 0 && groups[last][0].Subject == row.Subject {
			groups[last] = append(groups[last], row)
		} else {
			groups = append(groups, []*replay.Record{row})
		}
	}
	return groups
}

// A newExpiry is an expiry time, in Unix ms, to set on the key of a log row right after that row.
type newExpiry struct {
	after  *replay.Record
	millis uint64
}

// addExpiryRows adds a PEXPIREAT row to the log for each expiry time.
func (r *repairer) addExpiryRows(expiries []newExpiry) {
	sdk := r.SDK()
	added := make([]idbdump.Row, len(expiries))
	for i, expiry := range expiries {
		key := expiry.after.Subject
		frame := replay.Encode("PEXPIREAT", key, strconv.FormatUint(min(expiry.millis, math.MaxInt64), 10))
		added[i] = idbdump.Row{Key: r.logKeyAfter(expiry.after, i), Value: sdk.FrameValue(frame)}
		r.MayChange = append(r.MayChange, key)
	}
	r.setRows(replay.WAL, slices.Concat(r.DB.Rows(replay.WAL), added))
}

// logKeyAfter returns an unused key that sorts after a log row, and before any row that the app writes later.
// alreadyAdded counts the keys that this repair has taken so far.
func (r *repairer) logKeyAfter(row *replay.Record, alreadyAdded int) idbdump.Key {
	number, isNumbered := row.Key.Number()
	highest, allNumbered := r.Log[len(r.Log)-1].Key.Number()
	switch {
	case isNumbered && allNumbered && !r.Shared:
		next := max(math.Floor(highest), -1) + 1
		return idbdump.NumberKey(next + float64(alreadyAdded))
	// An open tab on an old SDK may give its own next row the next whole number, so this takes a fraction.
	case isNumbered:
		return r.unusedKeyJustAbove(number, idbdump.NumberKey)
	// The key is an array that no SDK writes. The same array with one more element sorts right after it.
	case row.Session == "" && replay.IsArrayKey(row.Key):
		return r.unusedKeyJustAbove(0, func(n float64) idbdump.Key {
			return idbdump.ArrayKey(append(row.Key.AppendElements(nil), idbdump.NumberKey(n))...)
		})
	}
	millis := row.Time + 1
	return replay.LogKey(millis, replay.RepairTag, r.firstUnusedSeq(millis)+float64(alreadyAdded))
}

// firstUnusedSeq returns the sequence number for a new row key [millis, RepairTag, number]. It is higher than that of
// any such key that an earlier repair has added.
func (r *repairer) firstUnusedSeq(millis float64) float64 {
	end := r.position(Evidence{replay.WAL, replay.LogKey(millis, replay.RepairTag, math.Inf(1))})
	if end == 0 || r.Log[end-1].Session != replay.RepairTag {
		return 0
	}
	last, _ := r.Log[end-1].Seq()
	return last + 1
}

// unusedKeyJustAbove tries number + 1/2, number + 1/4 and so on, until toKey gives a key that the log lacks.
func (r *repairer) unusedKeyJustAbove(number float64, toKey func(float64) idbdump.Key) idbdump.Key {
	for fraction := 0.5; ; fraction /= 2 {
		key := toKey(number + fraction)
		_, taken := r.DB.Get(replay.WAL, key)
		if !taken || number+fraction == number {
			return key
		}
	}
}
