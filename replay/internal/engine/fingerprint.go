package engine

import (
	"hash/maphash"
	"math/bits"

	"recached/replay/internal/jsondoc"
)

// A Fingerprint stands in for a value's type and content, but not its expiry time. Two values that differ have the
// same fingerprint only by a chance that is too small to matter. The zero Fingerprint is that of a missing key.
type Fingerprint struct {
	valueType string
	content   uint64
}

var fingerprintSeed = maphash.MakeSeed()

// Fingerprint returns the fingerprint of an entry's value. The entry may be nil.
func (s *Store) Fingerprint(entry *Entry) Fingerprint {
	if !s.IsLive(entry) {
		return Fingerprint{}
	}
	var content uint64
	switch entry.Type {
	case String:
		content = maphash.String(fingerprintSeed, entry.text)
	case JSON:
		content = jsondoc.NewFingerprinter(fingerprintSeed).Of(jsondoc.NewVariant(entry.doc))
	default:
		content = collectionHash(entry)
	}
	return Fingerprint{entry.Type, content}
}

// collectionHash returns the hash of an entry's items or members. It is 0 if the entry has none.
func collectionHash(entry *Entry) (hash uint64) {
	if entry.Type == List {
		return appendItems(0, entry.list)
	}
	for name, value := range entry.members {
		hash += memberTerm(name, value)
	}
	return hash
}

// memberTerm returns what one member adds to the fingerprint of a hash, a set or a sorted set.
func memberTerm(name, value string) uint64 {
	return maphash.Comparable(fingerprintSeed, [2]string{name, value})
}

// A list's fingerprint is a polynomial hash: a number in listBase, modulo listPrime, with one digit for each item.
// That of any part of the list then follows from those of two prefixes.
const (
	listPrime = 1<<61 - 1
	listBase  = 0x1B873593CC9E2D51
)

// multiplyAdd returns a*b + c, modulo listPrime.
func multiplyAdd(a, b, c uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return (bits.Rem64(high, low, listPrime) + c%listPrime) % listPrime
}

// appendItems returns the hash of a list that has been given more items.
func appendItems(hash uint64, items []string) uint64 {
	for _, item := range items {
		hash = multiplyAdd(hash, listBase, maphash.String(fingerprintSeed, item))
	}
	return hash
}

// listHashes holds, for each length, the hash of a list's prefix and the power of listBase.
type listHashes struct{ prefixes, powers []uint64 }

func newListHashes(items []string) listHashes {
	h := listHashes{prefixes: []uint64{0}, powers: []uint64{1}}
	for i := range items {
		h.prefixes = append(h.prefixes, appendItems(h.prefixes[i], items[i:i+1]))
		h.powers = append(h.powers, multiplyAdd(h.powers[i], listBase, 0))
	}
	return h
}

// appendRange is like [appendItems], for the list's items from start up to but not including end.
func (h listHashes) appendRange(hash uint64, start, end int) uint64 {
	return multiplyAdd(hash+listPrime-h.prefixes[start], h.powers[end-start], h.prefixes[end])
}
