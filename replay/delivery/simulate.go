package delivery

import (
	"strconv"

	"recached/replay"
	"recached/replay/internal/engine"
)

// A simulation runs commands on one key, as a server would. Its clock stands at the start of time, so that nothing
// expires: the commands ran one by one, and not all at the time being checked.
type simulation struct {
	store *engine.Store
	entry *engine.Entry
}

// newSimulation starts with a value, or with no key if the value is nil.
func newSimulation(value *replay.Value) simulation {
	const anyKey = ""
	store := engine.New(0, engine.ServerStore)
	if value != nil {
		store.Put(anyKey, value.Type, value.Text, value.Items, 0)
	}
	return simulation{store: store, entry: store.Entry(anyKey)}
}

func (s simulation) run(command *engine.Command) {
	s.store.RunOnKey(command, s.entry)
}

// searchFor returns a way to go on with the simulation that can tell at each step whether the key has a value.
func (s simulation) searchFor(wanted *replay.Value) *engine.Search {
	search := s.store.Search(s.entry)
	want(search, wanted)
	return search
}

func want(search *engine.Search, value *replay.Value) {
	if value == nil {
		value = &replay.Value{}
	}
	search.Want(value.Type, value.Text, value.Items)
}

// counter is [asCounter] for the present value, which it does not write out unless it is a string.
func (s simulation) counter() (number int64, isCounter bool) {
	if s.entry.Type != "" && s.entry.Type != engine.String {
		return 0, false
	}
	return asCounter(s.value())
}

// value returns nil if the key does not exist.
func (s simulation) value() *replay.Value {
	if s.entry.Type == "" {
		return nil
	}
	text, items := s.entry.Content()
	return &replay.Value{Type: s.entry.Type, Text: text, Items: items}
}

// afterSteps returns what a value becomes when some steps are run on it.
func afterSteps(value *replay.Value, steps []step) *replay.Value {
	s := newSimulation(value)
	for i := range steps {
		s.run(&steps[i].command)
	}
	return s.value()
}

// afterWrites returns what a value becomes when some writes are run on it.
func afterWrites(value *replay.Value, writes []*Write) *replay.Value {
	s := newSimulation(value)
	for _, w := range writes {
		if command, err := engine.ParseStrings(w.Command); err == nil {
			s.run(&command)
		}
	}
	return s.value()
}

// asCounter returns the number that INCRBY would add to. A missing key counts as 0.
func asCounter(value *replay.Value) (number int64, isCounter bool) {
	if value == nil {
		return 0, true
	}
	number, err := strconv.ParseInt(value.Text, 10, 64)
	return number, err == nil && value.Type == engine.String
}

func counterValue(number int64) *replay.Value {
	return &replay.Value{Type: engine.String, Text: strconv.FormatInt(number, 10)}
}
