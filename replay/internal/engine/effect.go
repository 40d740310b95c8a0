package engine

import (
	"iter"
	"strings"

	"recached/replay/internal/jsondoc"
	"recached/replay/internal/resp"
)

// maxEdits is how many edits an [Effect] lists.
const maxEdits = 8

// An Effect is what one command did to one key. It holds only the parts that changed, so the effects of any number of
// commands cost about as much as the commands themselves.
type Effect struct {
	// Before is the zero value if the key was missing or had expired.
	// After can have expired, if the command gave the key an expiry time that has passed.
	Before, After Outline
	// Edits are the first changes inside a collection or a document. MoreEdits counts the rest.
	Edits     []Edit
	MoreEdits int
}

// An Outline is what can be said of a value without going through it.
type Outline struct {
	// Type is empty if there is no value.
	Type      string
	ExpiresAt uint64
	// Text is a string's bytes, and Length counts a collection's items, fields or members.
	Text   string
	Length int
}

// An Edit is a change to one part of a value. Before is nil if the part was added, and After if it was removed.
type Edit struct {
	// Name is a hash's field, a sorted set's member or a path in a document. It is empty in a list or a set.
	Name          string
	Before, After *string
}

// Outline returns the outline of the entry's value, even if that has expired.
func (e *Entry) Outline() Outline {
	return Outline{Type: e.Type, ExpiresAt: e.ExpiresAt, Text: e.text, Length: len(e.list) + len(e.members)}
}

// IsSmall reports whether [Entry.Content] would return at most maxItems items, or a document of about maxBytes.
// A string is always small, since it is not copied.
func (e *Entry) IsSmall(maxItems, maxBytes int) bool {
	if e.Type == JSON {
		return e.doc.Spend(maxBytes) >= 0
	}
	return e.Outline().Length <= maxItems
}

// Observe runs a command like [Store.Run], and returns its effect on the entry. Even a command that fails can have one.
func (s *Store) Observe(command *Command, entry *Entry) (effect Effect) {
	var before Entry
	if s.IsLive(entry) {
		before = *entry
	}
	effect.Before = before.Outline()
	addEdits := s.watch(command, &before)
	err := s.Run(command, entry)
	wasWritten := err == nil && command.Name == "SET"
	if before.Type == "" && !s.IsLive(entry) && !wasWritten {
		return Effect{} // whatever the entry holds had expired before the command
	}
	effect.After = entry.Outline()
	addEdits(&effect, entry)
	return effect
}

// watch notes the parts of a value that a command may change. The function that it returns compares them afterwards.
func (s *Store) watch(command *Command, before *Entry) (addEdits func(effect *Effect, after *Entry)) {
	addNothing := func(*Effect, *Entry) {}
	switch {
	case command.Unmodelled != "":
		return addNothing
	case command.Name == "RPUSH":
		return func(effect *Effect, after *Entry) { effect.addItems(after.list[len(before.list):]) }
	case collectionTypes[command.Name] != "":
		return watchMembers(command, before)
	case command.Name != "JSET" && command.Name != "JMERGE":
		return addNothing
	case before.Type == "":
		return (*Effect).addDocument
	case before.Type != JSON:
		return addNothing
	}
	differences, err := s.watchDocument(command, before.doc)
	if err != nil { // the command is refused for the same reason
		return addNothing
	}
	return func(effect *Effect, after *Entry) {
		if after.Type == JSON {
			effect.addDifferences(differences)
		}
	}
}

// watchMembers is [Store.watch] for HSET, SADD and ZADD.
func watchMembers(command *Command, before *Entry) func(*Effect, *Entry) {
	var edits []Edit
	seen := map[string]bool{}
	for i, arg := range command.Args[1:] {
		name := arg.Text()
		if !namesMember(command.Name, i, arg) || seen[name] {
			continue
		}
		seen[name] = true
		edits = append(edits, Edit{Name: name, Before: before.member(name)})
	}
	return func(effect *Effect, after *Entry) {
		for _, edit := range edits {
			edit.After = after.member(edit.Name)
			switch {
			case after.Type != collectionTypes[command.Name] || edit.After == nil: // the command was refused
			case edit.Before != nil && *edit.Before == *edit.After:
			case after.Type == Set:
				effect.add(Edit{After: &edit.Name})
			default:
				effect.add(edit)
			}
		}
	}
}

// namesMember reports whether an argument is a field or a member. The first after the key is at position 0.
func namesMember(command string, position int, arg resp.Arg) bool {
	switch command {
	case "HSET":
		return position%2 == 0
	case "ZADD":
		return position%2 == 1
	}
	return arg.Kind == resp.String
}

func (e *Entry) member(name string) *string {
	if value, ok := e.members[name]; ok {
		return &value
	}
	return nil
}

func (s *Store) watchDocument(command *Command, doc *jsondoc.Node) (iter.Seq[jsondoc.Difference], error) {
	if command.Name == "JSET" {
		steps, err := s.parsePath(command.Args[1].Text())
		return doc.WatchSet(steps), err
	}
	patch, err := s.jsonParser.Parse(command.Args[1].Text())
	if err != nil {
		return nil, err
	}
	return doc.WatchMerge(patch), nil
}

func (e *Effect) add(edit Edit) {
	if len(e.Edits) == maxEdits {
		e.MoreEdits++
		return
	}
	e.Edits = append(e.Edits, edit)
}

func (e *Effect) addItems(items []string) {
	for i := range items {
		e.add(Edit{After: &items[i]})
	}
}

// addDocument adds the whole of a document that the command has created.
func (e *Effect) addDocument(entry *Entry) { e.add(Edit{Name: "$", After: documentText(entry.doc)}) }

func (e *Effect) addDifferences(differences iter.Seq[jsondoc.Difference]) {
	for difference := range differences {
		var edit Edit
		if len(e.Edits) < maxEdits { // the others are only counted
			edit = Edit{
				Name:   strings.Join(difference.Path, ""),
				Before: documentText(difference.Before),
				After:  documentText(difference.After),
			}
		}
		e.add(edit)
	}
}

func documentText(doc *jsondoc.Node) *string {
	if doc == nil {
		return nil
	}
	return new(doc.String())
}
