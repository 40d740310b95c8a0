package replay

// Match reports whether a key matches a pattern. In a pattern, * stands for any number of bytes and ? for
// one byte. Every other character, including brackets and backslashes, stands for itself.
func Match(pattern, key string) bool { return matchGlob(pattern, key, false) }

// Covers reports whether a live query with this pattern includes a key. It differs from [Match] by one quirk
// of Recached: a * in the pattern that lines up with a * in the key matches only that character.
// So the pattern "a*" does not cover the key "a*b".
func Covers(pattern, key string) bool { return matchGlob(pattern, key, true) }

func matchGlob(pattern, key string, starInKeyIsLiteral bool) bool {
	// lastStar is the position of the latest * in the pattern, and starEnd is where the part of the key that
	// it stands for ends. After a mismatch, that part grows by one byte and matching resumes behind it.
	lastStar, starEnd := -1, 0
	patternPos, keyPos := 0, 0
	for keyPos < len(key) {
		hasMore := patternPos < len(pattern)
		switch {
		case hasMore && pattern[patternPos] == '*' && (!starInKeyIsLiteral || key[keyPos] != '*'):
			lastStar = patternPos
			starEnd = keyPos
			patternPos++
		case hasMore && (pattern[patternPos] == '?' || pattern[patternPos] == key[keyPos]):
			patternPos++
			keyPos++
		case lastStar >= 0:
			starEnd++
			patternPos = lastStar + 1
			keyPos = starEnd
		default:
			return false
		}
	}
	for patternPos < len(pattern) && pattern[patternPos] == '*' {
		patternPos++
	}
	return patternPos == len(pattern)
}
