package engine

import (
	"hash/maphash"
	"math"
	"strconv"

	"recached/replay/internal/jsondoc"
)

// The functions in this file are [Reordering.WithLast] for each type of value.

// counterWithLast returns false if a sum may overflow, since the order then decides which increments are refused.
func (r *Reordering) counterWithLast(moved []int) (Fingerprint, bool) {
	const safeSum = 1 << 62
	if len(moved) == 0 || r.counterErr != nil {
		return r.fingerprint, true
	}
	if math.Abs(float64(r.counter))+r.totalIncrement > safeSum {
		return Fingerprint{}, false
	}
	sum := r.counter
	for _, i := range moved {
		if i < r.beginning { // the later ones are in the sum already
			sum += r.commands[i].Number
		}
	}
	return Fingerprint{String, maphash.String(fingerprintSeed, strconv.FormatInt(sum, 10))}, true
}

func (r *Reordering) documentWithLast(moved []int) Fingerprint {
	variant := jsondoc.NewVariant(r.final.doc)
	for n, i := range moved {
		switch command := r.commands[i]; command.Name {
		case "JSET":
			path, _ := r.store.parsePath(command.Args[1].Text()) // a malformed path is always refused
			variant.Set(path, r.jsonOf(command))
		case "JMERGE":
			patch := r.jsonOf(command)
			if patch.IsNull() { // this deletes the key
				return r.store.Fingerprint(r.runOnMissingKey(moved[n:]))
			}
			variant.Merge(patch)
		}
	}
	return Fingerprint{JSON, r.documents.Of(variant)}
}

func (r *Reordering) listWithLast(moved []int) Fingerprint {
	var hash uint64
	start := 0
	for _, i := range moved {
		if i < r.beginning {
			continue
		}
		end := r.listLengths[i+1]
		hash = r.list.appendRange(hash, start, end-len(r.runOnMissingKey([]int{i}).list))
		start = end
	}
	hash = r.list.appendRange(hash, start, len(r.final.list))
	return Fingerprint{List, appendItems(hash, r.runOnMissingKey(moved).list)}
}

func (r *Reordering) membersWithLast(moved []int) Fingerprint {
	result := r.fingerprint
	for name, value := range r.runOnMissingKey(moved).members {
		if replaced, exists := r.final.members[name]; exists {
			result.content -= memberTerm(name, replaced)
		}
		result.content += memberTerm(name, value)
	}
	return result
}
