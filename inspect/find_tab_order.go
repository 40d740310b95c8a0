package inspect

import (
	"slices"

	"recached/internal/words"
	"recached/replay"
)

// contested returns, for each key that several clients write, those writes in send order.
func (k *checker) contested() (keys []string, writes map[string][]int) {
	writes = map[string][]int{}
	if !slices.ContainsFunc(k.Pending, func(w replay.Write) bool { return w.Client != k.Pending[0].Client }) || k.Mobile {
		return nil, nil
	}
	seen := map[string]bool{}
	for _, i := range k.ClientOrder() { // disorder within a client is another finding
		w := &k.Pending[i]
		if w.CopyOf >= 0 || w.Problem != nil {
			continue
		}
		for _, key := range w.Keys {
			if writes[key] = append(writes[key], i); !seen[key] && k.Pending[writes[key][0]].Client != w.Client {
				keys, seen[key] = append(keys, key), true
			}
		}
	}
	return keys, writes
}

// tabOrder reports keys that end up with another value on the server than the order of writing gives.
func tabOrder(k *checker) {
	const id, symptom = "outbox-tab-order", "the older edit wins on the server"
	proven := Finding{ID: id, Severity: Error, Certain: true, Remedy: Automatic, Symptom: symptom,
		Advice: "sends the writes in the order of their log rows; do it before a compaction erases those"}
	// Its rows come in pairs: the write that the local value stems from, and the one that is sent last.
	likely := Finding{ID: id, Severity: Warning, Remedy: ByName, Symptom: symptom,
		Advice: "sends last the write that matches the local value, if that is the one to keep"}
	unknown := Finding{ID: id, Severity: Info, Symptom: symptom, Advice: "look at each key with explain --key, and remove a write with repair --drop"}
	var provenKeys, likelyKeys, unknownKeys []string

	keys, writes := k.contested()
	places := make([]int, len(k.Pending))
	if len(keys) > 0 {
		for place, i := range k.LogOrder() {
			places[i] = place
		}
	}
	for _, key := range keys {
		sent := writes[key]
		if made, known := k.inLogOrder(sent, places); known {
			if !slices.Equal(made, sent) && !k.Result(key, sent).Equal(k.Result(key, made)) {
				proven.Rows, provenKeys = append(proven.Rows, k.writesAt(sent)...), append(provenKeys, key)
			}
		} else if newer, harmless := k.byLocalValue(key, sent); newer >= 0 {
			likely.Rows, likelyKeys = append(likely.Rows, k.write(newer), k.write(sent[len(sent)-1])), append(likelyKeys, key)
		} else if !harmless {
			unknown.Rows, unknownKeys = append(unknown.Rows, k.writesAt(sent)...), append(unknownKeys, key)
		}
	}
	k.report(proven, "several tabs wrote %s, and the writes would be sent in another order than they were made", words.Some(provenKeys))
	k.report(likely, "several tabs wrote %s, and the write that is sent last is not the one that the cache shows", words.Some(likelyKeys))
	k.report(unknown, "several tabs wrote %s, and no log rows are left to show in which order", words.Some(unknownKeys))
}

func (k *checker) writesAt(positions []int) (rows []Evidence) {
	for _, i := range positions {
		rows = append(rows, k.write(i))
	}
	return rows
}

// inLogOrder sorts writes by their places in the log's order. That order is known only if each
// has a row of its own, and the rows do not contradict the wire ids.
func (k *checker) inLogOrder(writes, places []int) (made []int, known bool) {
	made = slices.SortedFunc(slices.Values(writes), func(a, b int) int { return places[a] - places[b] })
	previous := -1
	for _, i := range made {
		if k.Pending[i].Twin <= previous || k.Pending[i].TwinUnsure {
			return nil, false
		}
		previous = k.Pending[i].Twin
	}
	return made, true
}

// byLocalValue judges writes whose order the log no longer shows. If sending some client's writes
// last would give the local value, and the present order would not, it returns that client's last write.
func (k *checker) byLocalValue(key string, sent []int) (newer int, harmless bool) {
	local, result := k.Lookup(key), k.Result(key, sent)
	if harmless = true; result.Same(local) && k.Pending[sent[len(sent)-1]].Name != "INCRBY" { // a sum can match in any order
		return -1, true
	}
	tried := map[string]bool{k.Pending[sent[len(sent)-1]].Client: true}
	for _, i := range slices.Backward(sent) {
		client := k.Pending[i].Client
		if tried[client] || k.sentInOrderOfLoads(i, sent[len(sent)-1]) {
			continue
		}
		tried[client] = true
		isOwn := func(i int) bool { return k.Pending[i].Client == client }
		last := slices.Concat(slices.DeleteFunc(slices.Clone(sent), isOwn), slices.DeleteFunc(slices.Clone(sent), func(i int) bool { return !isOwn(i) }))
		other := k.Result(key, last)
		// Only a SET is evidence: a key can be absent, or a counter equal, for many reasons.
		if other.Same(local) && !result.Same(local) && local != nil && k.Pending[i].Name == "SET" {
			return i, false
		}
		harmless = harmless && other.Same(result)
	}
	return -1, harmless
}

// sentInOrderOfLoads reports whether the later write's tab took the earlier write over as it loaded.
func (k *checker) sentInOrderOfLoads(earlier, later int) bool {
	return k.Pending[earlier].Tag == k.Pending[later].Tag && k.Pending[later].Tag == k.Pending[later].Client
}
