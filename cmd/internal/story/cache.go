package story

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"recached/idbdump"
	"recached/inspect"
	"recached/replay"
)

// Knowledge is what has been worked out about a cache with the help of the server and the browser's files.
type Knowledge struct {
	Server   replay.Server
	Forecast replay.Forecast
	Lost     []LostWrite
}

// OfCache tells the story of a Recached cache.
func OfCache(c *replay.Cache, findings []*Finding, known Knowledge) *Story {
	t := &teller{
		Story: &Story{
			Noun:          "write",
			Occasion:      "reconnect",
			ReloadDangers: c.StartUp(c.SDK()).Dangers,
			introduction:  "The app keeps each edit on the device, in an outbox, until the server has answered it.",
		},
		cache:         c,
		pendingEvents: make(map[idbdump.Key]*Event, len(c.Pending)),
	}
	t.addLog()
	t.addOutbox(known.Forecast)
	t.addLost(known.Lost)
	t.attachFindings(findings, t.eventOfRow)
	t.markReverted()
	slices.SortStableFunc(t.Events, func(a, b *Event) int { return a.Time.Compare(b.Time) })
	t.addKeys(known.Server)
	return t.Story
}

// A teller builds the story of a Recached cache.
type teller struct {
	*Story
	cache *replay.Cache
	// logEvents has the event of each row of the log, by its position.
	logEvents []*Event
	// pendingEvents has the event of each row of the outbox, by its key.
	pendingEvents map[idbdump.Key]*Event
}

// eventOfRow returns the event of a row of the log or the outbox, and nil for any other.
func (t *teller) eventOfRow(row inspect.Evidence) *Event {
	if row.Store == replay.Outbox {
		return t.pendingEvents[row.Key]
	}
	if position, found := t.findLogRow(row.Key); found && row.Store == replay.WAL {
		return t.logEvents[position]
	}
	return nil
}

func (t *teller) findLogRow(key idbdump.Key) (position int, found bool) {
	return slices.BinarySearchFunc(t.cache.Log, key, func(row replay.Record, key idbdump.Key) int {
		return cmp.Compare(row.Key, key)
	})
}

func (t *teller) addLog() {
	t.logEvents = make([]*Event, len(t.cache.Log))
	for i := range t.cache.Log {
		row := &t.cache.Log[i]
		event := &Event{Row: evidence(replay.WAL, row.Key), Tab: row.Session, Command: row.Command(), State: logState(row)}
		if when, hasTime := row.When(); hasTime {
			event.Time = when.UTC()
		}
		t.logEvents[i] = event
	}
	t.Events = slices.Clone(t.logEvents)
}

func logState(row *replay.Record) State {
	switch {
	case row.Outcome == replay.Unread:
		return State{Mark: Flagged, Status: "could not be read"}
	case errors.Is(row.Problem, replay.ErrUnmodelled):
		return State{Mark: Flagged, Status: "could not be understood", Reason: row.Problem.Error()}
	case row.Problem != nil:
		return State{Mark: Flagged, Status: "would be ignored at a reload", Reason: row.Problem.Error()}
	case row.Rebuild:
		return State{Mark: Received, Status: "probably from the server"}
	}
	return State{Mark: Stored, Status: "in the log"}
}

func (t *teller) addOutbox(forecast replay.Forecast) {
	t.Outbox = make([]*Event, len(t.cache.Pending))
	for _, i := range t.cache.LogOrder() {
		write := &t.cache.Pending[i]
		event := t.eventOfWrite(write)
		event.Row = evidence(replay.Outbox, write.Key)
		event.Position = i + 1
		event.Command = write.Command
		event.TimeUnsure = write.TwinUnsure
		event.State = forecastState(forecast, i)
		if write.CopyOf >= 0 && event.Mark == Skipped { // nothing is lost by that
			event.Mark = Pending
			event.Status = "would be skipped as a copy"
		}
		if write.Client != "" {
			event.WireID = strconv.FormatInt(write.WireID, 10)
		}
		t.Outbox[i] = event
		t.pendingEvents[write.Key] = event
	}
	t.Assumption = "The forecast supposes that the server has received none of them yet, which the device cannot show."
	if forecast.UsesMarks {
		t.Assumption = "The forecast goes by the server's own record of what it has received, " +
			"but the server may have moved on since it saved that."
	}
}

// eventOfWrite returns the event of a pending write's log row. If that is missing or taken, it adds a new one.
func (t *teller) eventOfWrite(write *replay.Write) *Event {
	event := &Event{IsUnlogged: write.Twin < 0 && t.cache.Platform().HasLog()}
	switch {
	case write.Twin >= 0 && t.logEvents[write.Twin].Position == 0:
		return t.logEvents[write.Twin]
	case write.Twin >= 0:
		event.Time = t.logEvents[write.Twin].Time
		event.Tab = t.logEvents[write.Twin].Tab
	case write.Tag != "" && !strings.HasPrefix(write.Tag, replay.ToolTag):
		event.Tab = write.Client // in an SDK that has tab ids, each is also the tab's client id
	}
	t.Events = append(t.Events, event)
	return event
}

const wouldBeRefused = "would be refused"

var fateStates = map[replay.Fate]State{
	replay.Runs:      {Mark: Pending, Status: "would run"},
	replay.Duplicate: {Mark: Skipped, Status: "would be skipped"},
	replay.Rejected:  {Mark: Refused, Status: wouldBeRefused},
	replay.Blocks:    {Mark: Refused, Status: "would block the outbox"},
	replay.Waits:     {Mark: Refused, Status: "would never arrive"},
	replay.Unknown:   {Mark: Unsure, Status: "may or may not run"},
}

func forecastState(forecast replay.Forecast, position int) State {
	state := fateStates[forecast.Fates[position]]
	var reasons []string
	if reason := forecast.Reasons[position]; reason != "" {
		reasons = append(reasons, reason)
	}
	for _, other := range forecast.Otherwise[position] {
		reasons = append(reasons, fmt.Sprintf("on a server %s it %s", other.Servers, fateStates[other.Fate].Status))
		if state.Mark == Pending {
			state = State{Mark: Unsure, Status: "would run only on some servers"}
		}
	}
	state.Reason = strings.Join(reasons, "; ")
	return state
}
