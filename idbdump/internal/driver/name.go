package driver

import "slices"

// longestMended bounds the names that RepairName tries, since each try hashes the whole name.
const longestMended = 1 << 10

// RepairName returns the bytes that differ from a stored name in one bit and that fit, or nil.
// Browsers put a hash of a database's name in its file's name, which can vouch for the result.
func RepairName(stored []byte, fits func([]byte) bool) []byte {
	if len(stored) > longestMended {
		return nil
	}
	name := slices.Clone(stored)
	for bit := range 8 * len(name) {
		name[bit/8] ^= 1 << (bit % 8)
		if fits(name) {
			return name
		}
		name[bit/8] = stored[bit/8]
	}
	return nil
}
