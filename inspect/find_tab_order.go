package inspect

import (
	"slices"

	"recached/internal/words"
	"recached/replay"
)

// What is known of the order in which a key's writes were made.
type knowledge int

const (
	// settled means that the order is known or does not matter, and that sending does no harm.
	settled knowledge = iota
	// unproven means that nothing speaks against the send order, and nothing for it.
	unproven
	// open is unproven, where another order would give another value.
	open
	// likely and proven mean that the send order gives the wrong value.
	likely
	proven
)

// A contest is the pending writes of several clients to one key.
type contest struct {
	key string
	// sent is their send order, and made the order in which they were made, as far as that is known.
	sent, made []int
	knowledge
}

func (k *checker) contests() (contests []*contest) {
	if k.Mobile || !slices.ContainsFunc(k.Pending, func(w replay.Write) bool { return w.Client != k.Pending[0].Client }) {
		return nil
	}
	byKey := map[string]*contest{}
	for _, i := range k.ClientOrder() { // disorder within a client is another finding
		w := &k.Pending[i]
		if w.CopyOf >= 0 || w.Problem != nil {
			continue
		}
		for _, key := range w.Keys {
			if byKey[key] == nil {
				byKey[key] = &contest{key: key}
				contests = append(contests, byKey[key])
			}
			if c := byKey[key]; len(c.sent) == 0 || c.sent[len(c.sent)-1] != i {
				c.sent = append(c.sent, i)
			}
		}
	}
	return slices.DeleteFunc(contests, func(c *contest) bool {
		return !slices.ContainsFunc(c.sent, func(i int) bool { return k.Pending[i].Client != k.Pending[c.sent[0]].Client })
	})
}

// tabOrder reports keys that end up with another value on the server than the order of writing gives.
func tabOrder(k *checker) {
	contests := k.contests()
	if len(contests) == 0 {
		return
	}
	places := make([]int, len(k.Pending))
	for place, i := range k.LogOrder() {
		places[i] = place
	}
	for _, c := range contests {
		c.made = slices.SortedFunc(slices.Values(c.sent), func(a, b int) int { return places[a] - places[b] })
		c.knowledge = k.judge(c)
	}
	k.reportContests(contests, proven, Finding{
		Severity: Error, Certain: true, Remedy: Automatic, Advice: "sends the writes in the order of their log rows; do it before a compaction erases those",
	}, "the writes would be sent in another order than they were made")
	k.reportContests(contests, likely, Finding{
		Severity: Warning, Remedy: ByName, Advice: "sends the writes in the order that gives the local value, if that is the one to keep",
	}, "the order in which they are sent does not give the value that the cache shows")
	k.reportContests(contests, open, Finding{
		Severity: Info, Advice: "look at each key with explain --key, and remove a write with repair --drop",
	}, "the log no longer shows for sure in which order")
}

func (k *checker) reportContests(contests []*contest, level knowledge, f Finding, what string) {
	f.ID, f.Symptom = "outbox-tab-order", "the older edit wins on the server"
	var keys []string
	var known, others [][]int
	for _, c := range contests {
		if c.knowledge == level {
			for _, i := range c.sent {
				f.Rows = append(f.Rows, k.write(i))
			}
			keys = append(keys, c.key)
		}
		if c.knowledge == level || c.knowledge == settled || c.knowledge == proven {
			known = append(known, c.made)
		} else {
			others = append(others, c.sent)
		}
	}
	if len(keys) > 0 && f.Remedy != "" {
		// Mending these keys must not reorder one whose order is not known, unless the user asks for it.
		if f.Order = k.Arrange(slices.Concat(known, others)); f.Order == nil {
			f.Order, f.Remedy, f.Advice = k.Arrange(known), ByName, f.Advice+"; that also reorders the writes to other keys, whose order is not known"
		}
		if f.Order == nil {
			f.Certain, f.Remedy, f.Advice = false, NoRemedy, "no order of the whole queue gives that; remove a write with repair --drop"
		}
	}
	k.report(f, "several tabs wrote %s, and %s", words.Some(keys), what)
}

// judge may also improve c.made.
func (k *checker) judge(c *contest) knowledge {
	rowless := func(i int) bool { return k.Pending[i].Twin < 0 }
	sent, made := slices.DeleteFunc(slices.Clone(c.sent), rowless), slices.DeleteFunc(slices.Clone(c.made), rowless)
	differ := func(a, b []int) bool { return !slices.Equal(a, b) && !k.Result(c.key, a).Equal(k.Result(c.key, b)) }
	if k.surelyInOrder(made) && slices.Equal(made, c.made[len(c.made)-len(made):]) { // a compaction takes the oldest rows
		if differ(sent, made) && differ(c.sent, c.made) {
			return proven
		} else if len(made) == len(c.made) {
			return settled
		}
	}
	if !slices.ContainsFunc(c.sent, func(i int) bool { return k.Pending[i].Name != "INCRBY" }) {
		c.made = nil // sums need no order
		return settled
	}
	return k.byLocalValue(c)
}

// surelyInOrder reports whether each write has a row of its own, and those ascend.
func (k *checker) surelyInOrder(writes []int) bool {
	for n, i := range writes {
		if k.Pending[i].TwinUnsure || n > 0 && k.Pending[i].Twin <= k.Pending[writes[n-1]].Twin {
			return false
		}
	}
	return true
}

// byLocalValue looks for an order that gives the local value where the send order does not:
// the one that the log suggests, or one in which another client's writes come last.
func (k *checker) byLocalValue(c *contest) knowledge {
	last := c.sent[len(c.sent)-1]
	local, result := k.Lookup(c.key), k.Result(c.key, c.sent)
	explained := result.Same(local)
	if explained && k.Pending[last].Name != "INCRBY" { // a sum can match in any order
		return unproven
	}
	if !explained && k.Result(c.key, c.made).Same(local) {
		return likely
	}
	verdict, tried := unproven, map[string]bool{k.Pending[last].Client: true}
	for _, i := range slices.Backward(c.sent) {
		client := k.Pending[i].Client
		if tried[client] || k.sentInOrderOfLoads(i, last) {
			continue
		}
		tried[client] = true
		isOwn := func(i int) bool { return k.Pending[i].Client == client }
		order := slices.Concat(slices.DeleteFunc(slices.Clone(c.sent), isOwn), slices.DeleteFunc(slices.Clone(c.sent), func(i int) bool { return !isOwn(i) }))
		// A key can be absent, or a counter equal, for many reasons.
		if other := k.Result(c.key, order); !explained && local != nil && other.Same(local) && k.Pending[i].Name != "INCRBY" {
			c.made = order
			return likely
		} else if !other.Same(result) {
			verdict = open
		}
	}
	return verdict
}

// sentInOrderOfLoads reports whether the later write's tab took the earlier write over as it loaded.
func (k *checker) sentInOrderOfLoads(earlier, later int) bool {
	return k.Pending[earlier].Tag == k.Pending[later].Tag && k.Pending[later].Tag == k.Pending[later].Client
}
