package story

import (
	"cmp"
	"slices"

	"recached/inspect"
	"recached/replay"
)

// These limits keep the story of a large cache small.
const (
	// MaxHistories is how many keys get their history.
	MaxHistories = 200
	// maxChanges is how many events all those histories have together, and maxChangesOfKey how many one has.
	maxChanges, maxChangesOfKey = 1600, 100
	// maxItems is how many items of a list, set, hash or sorted set are kept. It is even, so that pairs stay whole.
	maxItems = 24
	// maxDocumentBytes is the size up to which a history has the whole document after each row.
	maxDocumentBytes = 1000
)

// A Key is one of the app's keys.
type Key struct {
	Name string
	// Value is what a reload shows, or nil if the key is absent.
	Value *Value
	// OnServer is the server's value, or nil if the key is absent there. It means nothing unless Compared is set.
	OnServer          *Value
	Compared, Differs bool
	// Gravest counts those of its events that have the gravest status.
	Gravest Count
	// Events counts the events that name the key. History has the gravest and the newest of them, oldest first.
	// Only the first [MaxHistories] keys have a history.
	Events  int
	History []Change

	// logged and others are its events that have a log row, and those that have none.
	logged, others []*Event
	// newest is the position in the log of its last row.
	newest int32
}

// A Change is one event in a key's history.
type Change struct {
	*Event
	// After is the key's value after the event, or nil if the key is then absent. It means nothing unless Logged is set.
	After  *Value
	Logged bool
	// Edit says what the event changed. It is set in place of After if the value is too large to repeat, or not certain.
	Edit string
}

// A Value is a key's value, with only the first few of its items.
type Value struct {
	replay.Value
	// MoreItems counts the items that are left out. A field and its value are two items.
	MoreItems int
	// Expired is set if its expiry time is at or before the time being checked.
	Expired bool
}

func (t *teller) shorten(value *replay.Value) *Value {
	if value == nil {
		return nil
	}
	short := &Value{Value: *value, Expired: t.cache.IsExpired(value.Deadline)}
	if len(value.Items) > maxItems {
		short.Items = slices.Clone(value.Items[:maxItems])
		short.MoreItems = len(value.Items) - maxItems
	}
	return short
}

func (t *teller) addKeys(server replay.Server) {
	byName := map[string]*Key{}
	for _, name := range inspect.KnownKeys(t.cache) {
		key := t.newKey(name, server)
		byName[name] = key
		t.Keys = append(t.Keys, key)
	}
	t.addEventsWithoutLogRow(byName)
	for _, key := range t.Keys {
		key.claimEvents()
	}
	t.linkKeyRows(byName)
	slices.SortStableFunc(t.Keys, func(a, b *Key) int {
		return cmp.Or(cmp.Compare(b.Gravest.Mark.Urgency(), a.Gravest.Mark.Urgency()), cmp.Compare(b.newest, a.newest))
	})
	traced := t.Keys[:min(len(t.Keys), MaxHistories)]
	for _, key := range traced {
		t.trace(key, min(maxChanges/len(traced), maxChangesOfKey))
	}
}

func (t *teller) newKey(name string, server replay.Server) *Key {
	value := t.cache.Lookup(name)
	key := &Key{Name: name, Value: t.shorten(value)}
	if server.Keys != nil && !server.Unread[name] {
		onServer := server.Keys.Lookup(name)
		key.Compared = true
		key.OnServer = t.shorten(onServer)
		key.Differs = !value.Agrees(onServer)
	}
	for _, position := range t.cache.History(name) {
		key.logged = append(key.logged, t.logEvents[position])
		key.newest = position
	}
	return key
}

func (t *teller) addEventsWithoutLogRow(byName map[string]*Key) {
	for i, event := range t.Outbox {
		write := &t.cache.Pending[i]
		if write.Twin >= 0 && t.logEvents[write.Twin] == event {
			continue
		}
		for _, name := range slices.Compact(slices.Sorted(slices.Values(write.Keys))) {
			byName[name].others = append(byName[name].others, event)
		}
	}
	for _, event := range t.Lost {
		if event.Row.Store != "" || len(event.Command) < 2 {
			continue
		}
		if key := byName[event.Command[1]]; key != nil {
			key.others = append(key.others, event)
		}
	}
}

// claimEvents counts the key's events, finds the gravest, and links to the key those that name it first.
func (k *Key) claimEvents() {
	events := slices.Concat(k.logged, k.others)
	k.Events = len(events)
	if len(events) > 0 {
		k.Gravest = Tally(events)[0]
	}
	for _, event := range events {
		if len(event.Command) > 1 && event.Command[1] == k.Name {
			event.Key = k
		}
	}
}

// linkKeyRows links the findings' rows to their keys, in a cache that stores one row for each key.
func (t *teller) linkKeyRows(byName map[string]*Key) {
	for _, finding := range t.Findings {
		for _, event := range finding.Events {
			name, _ := event.Row.Key.Text()
			if key := byName[name]; key != nil && event.Row.Store == replay.KV {
				event.Key = key
				if event.Mark > key.Gravest.Mark {
					key.Gravest = Count{Mark: event.Mark, Status: event.Status, Count: 1}
				}
			}
		}
	}
}

// trace fills in a key's history. It copies the value only after the chosen rows, since a key may have very many.
func (t *teller) trace(key *Key, limit int) {
	chosen := map[*Event]bool{}
	for _, event := range MostTelling(slices.Concat(key.logged, key.others), limit) {
		chosen[event] = true
	}
	for step := range t.cache.KeySteps(key.Name) {
		if event := t.logEvents[step.Row]; chosen[event] {
			key.History = append(key.History, t.changeOf(event, step))
		}
	}
	for _, event := range key.others {
		if chosen[event] {
			key.History = append(key.History, Change{Event: event})
		}
	}
}

func (t *teller) changeOf(event *Event, step replay.KeyStep) Change {
	isCertain := !step.Unknown && (!step.Unsure || t.cache.Log[step.Row].ReplacesKey())
	if !isCertain || !step.IsSmall(maxItems, maxDocumentBytes) {
		return Change{Event: event, Edit: step.Change(), Logged: true}
	}
	return Change{Event: event, After: t.shorten(step.Value()), Logged: true}
}

// MostTelling returns at most limit of the events, in the order in which they are given.
// Up to half are the earliest of the gravest, where the trouble began. The rest are the last.
func MostTelling(events []*Event, limit int) []*Event {
	if len(events) <= limit {
		return events
	}
	troubled := slices.DeleteFunc(slices.Clone(events), func(e *Event) bool { return e.Mark < Flagged })
	slices.SortStableFunc(troubled, func(a, b *Event) int { return cmp.Compare(b.Mark, a.Mark) })
	chosen := map[*Event]bool{}
	for _, event := range troubled[:min(len(troubled), limit/2)] {
		chosen[event] = true
	}
	for i := len(events) - 1; i >= 0 && len(chosen) < limit; i-- {
		chosen[events[i]] = true
	}
	return slices.DeleteFunc(slices.Clone(events), func(e *Event) bool { return !chosen[e] })
}
