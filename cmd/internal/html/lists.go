package html

import (
	"fmt"
	"strings"

	"recached/cmd/internal/story"
	"recached/internal/words"
	"recached/replay"
)

// A row is an event as a line of a table. All its texts are ready to be shown.
type row struct {
	// Anchor is set in the one place that lists the event. Elsewhere, Link leads there.
	Anchor, Link string
	// Label says where the event is stored, and RowKey under which key.
	Label, RowKey                 string
	Name, Key, KeyLink, Arguments string
	When, Tab, WireID             string
	story.State
	// After is nil outside a key's history.
	After *valueText
}

func (p *page) newRow(event *story.Event) row {
	r := row{
		Link:    p.anchors[event],
		Label:   labelOfRow(event),
		KeyLink: p.keyAnchors[event.Key],
		When:    whenText(event),
		Tab:     p.tabNames[event.Tab],
		WireID:  event.WireID,
		State:   event.State,
	}
	r.Reason = sentence(r.Reason)
	if event.Row.Store != "" {
		r.RowKey = shortenMessage(event.Row.Store+" "+event.Row.Key.String(), maxName)
	}
	r.Name, r.Key, r.Arguments = splitCommand(event, maxValue)
	return r
}

// listedRow is [page.newRow] for a place that may be the one that lists the event.
func (p *page) listedRow(event *story.Event, isItsPlace bool) row {
	r := p.newRow(event)
	if isItsPlace {
		r.Anchor = r.Link
		r.Link = ""
	}
	return r
}

func labelOfRow(event *story.Event) string {
	switch {
	case event.Position > 0:
		return "#" + words.Number(event.Position)
	case event.Row.Store == replay.WAL:
		return "log"
	case event.Row.Store == "":
		return "files"
	}
	return shorten(event.Row.Store, tabIDLength)
}

func whenText(event *story.Event) string {
	switch {
	case event.Time.IsZero():
		return ""
	case event.TimeUnsure:
		return "probably " + moment(event.Time)
	}
	return moment(event.Time)
}

func splitCommand(event *story.Event, limit int) (name, key, arguments string) {
	command := event.Command
	if len(command) == 0 && event.Key != nil {
		return "", shorten(event.Key.Name, maxName), ""
	}
	if len(command) > 0 {
		name = shorten(command[0], maxItem)
	}
	if len(command) > 1 {
		key = shorten(command[1], maxName)
		arguments = argumentsText(command, limit)
	}
	return name, key, arguments
}

// An eventList is a table of events, and the index of those that only the search shows.
type eventList struct {
	Rows  []row
	Total int
	Index []entry
}

// An entry is a line that the search can show. It has the form of Entry in page.js.
type entry struct {
	Title string `json:"title"`
	Text  string `json:"text"`
	Note  string `json:"note"`
}

// chooseListed picks the events of a table, and gives each its anchor.
func (p *page) chooseListed(events []*story.Event) []*story.Event {
	listed := story.MostTelling(events, maxListed)
	for _, event := range listed {
		p.anchor(event)
	}
	return listed
}

func (p *page) anchor(event *story.Event) { p.anchors[event] = fmt.Sprint("row-", len(p.anchors)+1) }

// newEventList makes a table. which completes "the 300 writes", to say what is left out of it.
func (p *page) newEventList(all, listed []*story.Event, which string) eventList {
	list := eventList{Total: len(all)}
	isListed := map[*story.Event]bool{}
	for _, event := range listed {
		isListed[event] = true
		list.Rows = append(list.Rows, p.listedRow(event, true))
	}
	for _, event := range all {
		if !isListed[event] && len(list.Index) < maxIndexed {
			list.Index = append(list.Index, p.eventEntry(event))
		}
	}
	if unlisted := len(all) - len(listed); unlisted > 0 {
		p.leaveOut("%s of the %s %s; %s", words.Number(unlisted), words.Count(len(all), p.Noun), which,
			searchReach(len(list.Index), unlisted))
	}
	return list
}

func searchReach(indexed, unlisted int) string {
	if indexed < unlisted {
		return "the search finds " + words.Number(indexed) + " of those"
	}
	return "the search still finds them"
}

func (p *page) eventEntry(event *story.Event) entry {
	name, key, arguments := splitCommand(event, maxInIndex)
	return entry{
		Title: words.JoinNonEmpty(" ", labelOfRow(event), name, key),
		Text:  arguments,
		Note:  words.JoinNonEmpty(" · ", event.Status, whenText(event), p.tabNames[event.Tab], event.WireID),
	}
}

// nameTabs numbers the tabs in the order of their first events.
func nameTabs(events []*story.Event) map[string]string {
	names := map[string]string{}
	tabs := 0
	for _, event := range events {
		switch {
		case event.Tab == "" || names[event.Tab] != "":
		case strings.HasPrefix(event.Tab, replay.ToolTag):
			names[event.Tab] = "Written by recached"
		default:
			tabs++
			names[event.Tab] = "Tab " + words.Number(tabs)
		}
	}
	return names
}

func shortTabID(id string) string {
	return strings.TrimSuffix(shorten(id, tabIDLength), "…")
}
