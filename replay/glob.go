package replay

// Match reports whether a key matches a pattern, in which * is any run of bytes, ? is one byte,
// and everything else is itself.
func Match(pattern, key string) bool { return match(pattern, key, false) }

// Covers is [Match] as a live query does it, where a * that lines up with a * in the key matches only that.
func Covers(pattern, key string) bool { return match(pattern, key, true) }

func match(pattern, key string, literalStar bool) bool {
	p, star, resume := 0, -1, 0
	for k := 0; k < len(key); {
		switch {
		case p < len(pattern) && pattern[p] == '*' && (!literalStar || key[k] != '*'):
			star, resume = p, k
			p++
		case p < len(pattern) && (pattern[p] == '?' || pattern[p] == key[k]):
			p, k = p+1, k+1
		case star >= 0:
			resume++
			p, k = star+1, resume
		default:
			return false
		}
	}
	for p < len(pattern) && pattern[p] == '*' {
		p++
	}
	return p == len(pattern)
}
