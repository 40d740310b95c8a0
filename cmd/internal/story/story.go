// Package story gathers what a report page tells about a cache: what happened, what to do, each write in the order in
// which it was made, and each key's history. A [Story] is plain data, and has the same form for every kind of cache.
//
// Its texts may hold the user's data as it is stored, so whoever shows them must escape them.
package story

import (
	"slices"
	"time"

	"recached/cmd/internal/report"
	"recached/idbdump"
	"recached/inspect"
	"recached/internal/manual"
)

// A Story is all that a page says about one cache.
type Story struct {
	report.Header
	// Subject names the kind of cache, as in "a mobile cache".
	Subject string
	// Noun is what the outbox holds, and Occasion is when it is sent: a "write" at a "reconnect", for example.
	Noun, Occasion string
	Privacy        report.Privacy
	// Facts give the size and the version of the cache.
	Facts []manual.Entry

	// Findings are sorted gravest first.
	Findings []*Finding
	// NotChecked says what the checks could not see. It completes "Not checked:".
	NotChecked string

	// Events are in the order in which they were made, as far as that is known. Those with no time come first.
	Events []*Event
	// Outbox holds the events that are in the outbox, in send order. Lost holds those that may have been lost.
	Outbox, Lost []*Event
	// Assumption says what the forecast for the outbox takes for granted.
	Assumption string
	// ReloadDangers say what the next reload would destroy.
	ReloadDangers []string
	// Keys are sorted by how much they matter to the story.
	Keys []*Key

	// WhyNoTabs, WhyNoHistory and WhyNoKeys each say why this kind of cache lacks a part. They are empty if it has it.
	WhyNoTabs, WhyNoHistory, WhyNoKeys string
	// Terms explain the words that the page uses.
	Terms []manual.Entry

	// introduction says what an outbox is, for a reader who does not know.
	introduction string
	// headline, if set, sums up several findings, and stands in for the heading of the first.
	headline string
}

// A Finding is a finding with its command, its explanation and its rows.
type Finding struct {
	report.Finding
	Definition inspect.Definition
	// Events has one event for each row that shows the finding.
	Events []*Event
}

// IsProblem reports whether the finding needs the reader's attention: it is an error, a warning or a possible loss.
func (f *Finding) IsProblem() bool { return f.Severity != inspect.Info || f.IsPossibleLoss() }

// rank puts a possible loss above the warnings, some of which are only about space or speed.
func (f *Finding) rank() int {
	switch {
	case f.Severity == inspect.Error:
		return 0
	case f.ID == "write-lost" || f.IsPossibleLoss():
		return 1
	case f.Severity == inspect.Warning:
		return 2
	}
	return 3
}

// An Event is one thing that the app did. A write and the log row that was saved with it are one event.
type Event struct {
	// Row is where it is stored. It is the zero value for a lost write that has no log row.
	Row inspect.Evidence
	// Time is zero if it is not known. TimeUnsure is set if it was taken from a log row that may be another write's.
	Time       time.Time
	TimeUnsure bool
	// IsUnlogged is set for a write whose log row is missing, so that its place among the others is not known.
	IsUnlogged bool
	// Tab is the id of the tab that made it, or "" if that is not known.
	Tab string
	// Position counts from 1, in send order. It is 0 if the event is not in the outbox.
	Position int
	WireID   string
	// Command is a name, a key and more arguments. It is nil for a row that holds no command.
	Command []string
	// Key is the key that Command names first, or nil.
	Key *Key
	State
}

// A State says how an event stands.
type State struct {
	Mark Mark
	// Status is a few words that can follow "it" or a count, such as "would be skipped". Reason may be empty.
	Status, Reason string
}

// A Mark is the symbol for a state. A higher mark is a graver one.
type Mark int

// The marks.
const (
	// Stored is for a row that needs no attention.
	Stored Mark = iota
	// Received is for a log row that looks like a value from the server.
	Received
	// Flagged is for a row that shows a problem, and has no graver mark.
	Flagged
	// Pending is for a write that waits, and that nothing is known to stand in the way of.
	Pending
	// Unsure is for a write whose fate is not known.
	Unsure
	// Refused is for a write that the server would refuse, never get or run out of order, and for a stuck request.
	Refused
	// Skipped is for a write that the server would take for a repeat.
	Skipped
	// Lost is for a write that seems to have left the outbox without reaching the server.
	Lost
)

func (m Mark) String() string {
	return [...]string{"stored", "received", "flagged", "pending", "unsure", "refused", "skipped", "lost"}[m]
}

// Urgency orders the marks as they are, but is the same for all that need no attention.
func (m Mark) Urgency() int { return int(max(m, Received)) }

// raise gives the event another state, unless it has a graver one.
func (e *Event) raise(state State) {
	if state.Mark > e.Mark {
		e.State = state
	}
}

func (e *Event) flag() {
	flagged := State{Mark: Flagged, Status: "named in a finding"}
	if e.Mark == Received {
		flagged.Reason = "it is " + e.Status
	}
	e.raise(flagged)
}

// attachFindings gives each finding the events of its rows, and flags the rows of those that are problems.
func (s *Story) attachFindings(findings []*Finding, eventOf func(inspect.Evidence) *Event) {
	s.Findings = slices.SortedStableFunc(slices.Values(findings), func(a, b *Finding) int { return a.rank() - b.rank() })
	for _, finding := range findings {
		for _, row := range finding.Rows {
			event := eventOf(row)
			if event == nil {
				event = &Event{Row: row}
			}
			if finding.IsProblem() {
				event.flag()
			}
			if state, changesForecast := finding.stateOfPendingWrites(); changesForecast && event.Position > 0 {
				event.raise(state)
			}
			finding.Events = append(finding.Events, event)
		}
	}
}

// stateOfPendingWrites is for the findings on writes that the server would run, and that are in danger all the same.
func (f *Finding) stateOfPendingWrites() (_ State, changesForecast bool) {
	switch {
	case f.ID == "reload-drops-writes":
		return State{Mark: Unsure, Status: "would run unless dropped by a reload"}, true
	case f.ID == "outbox-tab-order" && f.Severity == inspect.Error:
		return State{Mark: Refused, Status: wouldRunOutOfOrder}, true
	case f.ID == "outbox-tab-order" && f.Severity == inspect.Warning:
		return State{Mark: Unsure, Status: "may run in the wrong order"}, true
	}
	return State{}, false
}

const wouldRunOutOfOrder = "would run in the wrong order"

func evidence(store string, key idbdump.Key) inspect.Evidence {
	return inspect.Evidence{Store: store, Key: key}
}
