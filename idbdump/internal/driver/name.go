package driver

import "slices"

// maxRepairedName is the longest name, in bytes, that RepairName tries to repair. A longer one would be slow, since
// the whole name is hashed once for each of its bits.
const maxRepairedName = 1 << 10

// RepairName finds the right name of a database whose stored name has one flipped bit, or returns nil.
// Browsers put a hash of the name in the file's name, so matchesHash can tell which guess is right.
func RepairName(stored []byte, matchesHash func([]byte) bool) []byte {
	if len(stored) > maxRepairedName {
		return nil
	}
	name := slices.Clone(stored)
	for bit := range 8 * len(name) {
		name[bit/8] ^= 1 << (bit % 8)
		if matchesHash(name) {
			return name
		}
		name[bit/8] = stored[bit/8]
	}
	return nil
}
