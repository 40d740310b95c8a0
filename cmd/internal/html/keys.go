package html

import (
	"fmt"

	"recached/cmd/internal/story"
	"recached/internal/words"
)

// A keyList has the keys that come with their histories, and the index of those that only the search shows.
type keyList struct {
	Cards []keyCard
	Total int
	Index []entry
}

// A keyCard is a key as the page shows it.
type keyCard struct {
	Anchor, Name, Type string
	Value              valueText
	// OnServer is nil if the server's value is not known.
	OnServer *valueText
	Differs  bool
	// Gravest is nil if none of the key's events needs attention.
	Gravest *story.State
	History []row
	// Events counts the key's events, of which History may have only some.
	Events int
}

func (p *page) listedKeys() []*story.Key { return p.Keys[:min(len(p.Keys), story.MaxHistories)] }

// anchorKeys gives an anchor to each listed key, and to each event that only the history of its key lists.
func (p *page) anchorKeys() {
	for i, key := range p.listedKeys() {
		p.keyAnchors[key] = fmt.Sprint("key-", i+1)
		for _, change := range key.History {
			if isListedUnder(key, change.Event) {
				p.anchor(change.Event)
			}
		}
	}
}

// isListedUnder reports whether a key's history is the place of an event. Pending and lost writes have their tables.
func isListedUnder(key *story.Key, event *story.Event) bool {
	return event.Key == key && event.Mark < story.Pending
}

func (p *page) newKeyList() keyList {
	list := keyList{Total: len(p.Keys)}
	shortened := 0
	for _, key := range p.listedKeys() {
		list.Cards = append(list.Cards, p.newKeyCard(key))
		if len(key.History) < key.Events {
			shortened++
		}
	}
	unlisted := p.Keys[len(list.Cards):]
	for _, key := range unlisted[:min(len(unlisted), maxIndexed)] {
		value := describeValue(key.Value, maxInIndex)
		list.Index = append(list.Index, entry{Title: shorten(key.Name, maxName), Text: value.Text, Note: value.Note})
	}
	if len(unlisted) > 0 {
		p.leaveOut("%s of the %s, and their histories; %s", words.Number(len(unlisted)), words.Count(len(p.Keys), "key"),
			searchReach(len(list.Index), len(unlisted)))
	}
	if shortened > 0 {
		p.leaveOut("some of the older rows in the history of %s", words.Count(shortened, "key"))
	}
	return list
}

func (p *page) newKeyCard(key *story.Key) keyCard {
	card := keyCard{
		Anchor:  p.keyAnchors[key],
		Name:    shorten(key.Name, maxName),
		Value:   describeValue(key.Value, maxValue),
		Differs: key.Differs,
		Events:  key.Events,
	}
	if key.Value != nil {
		card.Type = key.Value.Type
	}
	if key.Compared {
		card.OnServer = new(describeValue(key.OnServer, maxValue))
	}
	if key.Gravest.Mark >= story.Flagged {
		noun := "write"
		if key.Gravest.Mark == story.Flagged {
			noun = "row"
		}
		status := words.Count(key.Gravest.Count, noun) + " " + key.Gravest.Status
		card.Gravest = &story.State{Mark: key.Gravest.Mark, Status: status}
	}
	for _, change := range key.History {
		r := p.listedRow(change.Event, isListedUnder(key, change.Event))
		r.KeyLink = ""
		r.Arguments = firstArguments(change.Event)
		r.After = new(describeChange(change))
		card.History = append(card.History, r)
	}
	return card
}

func describeChange(change story.Change) valueText {
	switch {
	case !change.Logged:
		return valueText{Note: "no log row"}
	case change.Edit != "":
		return valueText{Note: shortenMessage(change.Edit, maxInIndex)}
	}
	return describeValue(change.After, maxInIndex)
}

// firstArguments gives less of a command than a table does, since the histories have thousands of rows.
func firstArguments(event *story.Event) string {
	_, _, arguments := splitCommand(event, maxInIndex)
	return arguments
}
