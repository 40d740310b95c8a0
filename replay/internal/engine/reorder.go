package engine

import (
	"math"
	"slices"
	"strconv"

	"recached/replay/internal/jsondoc"
)

// A Reordering has run some commands on one key of a server. It tells what the key would hold if a few of them had come
// last, without running the others again.
//
// Most commands put fixed content in a fixed place, so moving them to the end gives the same value as running them
// once more. INCRBY and RPUSH add to the value, so what they have added is first taken away.
type Reordering struct {
	store    *Store
	commands []*Command
	// final is the key after all the commands, in their own order.
	final       *Entry
	fingerprint Fingerprint
	// beginning is the position of the last command that replaced, created or removed the key.
	beginning int
	// affectsOthers holds the positions of the commands without which later ones may succeed or fail differently.
	affectsOthers map[int]bool
	// listLengths holds the length of the key's list before each command, and after the last.
	listLengths []int
	// counter is the final value as a number, unless counterErr is set.
	counter    int64
	counterErr error
	// totalIncrement is the sum of the sizes of all increments.
	totalIncrement float64

	list      listHashes
	documents *jsondoc.Fingerprinter
}

// RunOnKey is like [Store.Run] for a command that names the entry's key, but leaves any other keys of a DEL alone.
// A command that is refused changes nothing.
func (s *Store) RunOnKey(command *Command, entry *Entry) {
	if command.Name == "DEL" {
		entry.delete()
		return
	}
	_ = s.Run(command, entry)
}

// ReplacesKey reports whether the command makes all earlier ones for its key irrelevant, unless it is refused.
func (c *Command) ReplacesKey() bool { return c.Name == "SET" || c.Name == "DEL" }

// neededType returns the type of value that a command changes, or "" if it takes any.
func (c *Command) neededType() string {
	switch c.Name {
	case "INCRBY":
		return String
	case "JSET", "JMERGE":
		return JSON
	}
	return collectionTypes[c.Name]
}

// Reorder runs commands on an entry of a [ServerStore]. Each must name the entry's key, and none may be one that is
// always refused or is not simulated.
func (s *Store) Reorder(entry *Entry, commands []*Command) *Reordering {
	r := &Reordering{store: s, commands: commands, final: entry, affectsOthers: map[int]bool{}}
	neededTypes := map[string]bool{}
	for _, command := range commands {
		neededTypes[command.neededType()] = true
	}
	delete(neededTypes, "")
	setsPaths := slices.ContainsFunc(commands, func(c *Command) bool { return c.Name == "JSET" })
	madeObjectBy := map[*jsondoc.Node]int{}

	r.listLengths = append(r.listLengths, len(entry.list))
	for i, command := range commands {
		typeBefore := r.valueType()
		if setsPaths && command.Name == "JMERGE" && typeBefore == JSON {
			for _, node := range entry.doc.TurnedIntoObjects(r.jsonOf(command)) {
				madeObjectBy[node] = i
			}
		}
		s.RunOnKey(command, entry)
		switch {
		case command.ReplacesKey():
			r.beginning = i
			r.affectsOthers = map[int]bool{}
		case r.valueType() != typeBefore:
			r.beginning = i
			r.affectsOthers[i] = len(neededTypes) > 1
		}
		if command.Name == "INCRBY" {
			r.totalIncrement += math.Abs(float64(command.Number))
		}
		r.listLengths = append(r.listLengths, len(entry.list))
	}
	if r.valueType() == JSON {
		// A JSET may owe its success to such a merge. That no longer matters once the object has been replaced.
		entry.doc.VisitObjects(func(object *jsondoc.Node) {
			if i, wasMade := madeObjectBy[object]; wasMade {
				r.affectsOthers[i] = true
			}
		})
	}
	r.fingerprint = s.Fingerprint(entry)
	r.counter, r.counterErr = strconv.ParseInt(entry.text, 10, 64)
	r.list = newListHashes(entry.list)
	r.documents = jsondoc.NewFingerprinter(fingerprintSeed)
	return r
}

// valueType returns the type of the key's value, or "" if it has none.
func (r *Reordering) valueType() string {
	if !r.store.IsLive(r.final) {
		return ""
	}
	return r.final.Type
}

// jsonOf returns the value of a JSET, or the patch of a JMERGE.
func (r *Reordering) jsonOf(command *Command) *jsondoc.Node {
	position := 1
	if command.Name == "JSET" {
		position = 2
	}
	document, _ := r.store.jsonParser.Parse(command.Args[position].Text()) // invalid JSON is always refused
	return document
}

// Unchanged returns the key's value after the commands in their own order.
func (r *Reordering) Unchanged() Fingerprint { return r.fingerprint }

// WithLast returns the key's value if the commands at some ascending positions come after all the others.
// It returns false in the rare case that only running every command again can tell.
func (r *Reordering) WithLast(moved []int) (Fingerprint, bool) {
	for n, i := range moved {
		command := r.commands[i]
		expiresKey := command.Name == "PEXPIREAT" && uint64(command.Number) <= r.store.now
		if command.ReplacesKey() || expiresKey {
			return r.store.Fingerprint(r.runOnMissingKey(moved[n:])), true
		}
	}
	if slices.ContainsFunc(moved, func(i int) bool { return r.affectsOthers[i] }) {
		return Fingerprint{}, false
	}
	switch r.valueType() {
	case "":
		return r.store.Fingerprint(r.runOnMissingKey(moved)), true
	case String:
		return r.counterWithLast(r.thoseThatFit(moved))
	case JSON:
		return r.documentWithLast(moved), true
	case List:
		return r.listWithLast(r.thoseThatFit(moved)), true
	}
	return r.membersWithLast(r.thoseThatFit(moved)), true
}

// thoseThatFit leaves out the commands that cannot change a value of the key's type.
func (r *Reordering) thoseThatFit(positions []int) []int {
	needsOtherType := func(i int) bool { return r.commands[i].neededType() != r.final.Type }
	return slices.DeleteFunc(slices.Clone(positions), needsOtherType)
}

func (r *Reordering) runOnMissingKey(positions []int) *Entry {
	entry := &Entry{}
	for _, i := range positions {
		r.store.RunOnKey(r.commands[i], entry)
	}
	return entry
}
