package story

import (
	"slices"
	"strconv"

	"recached/idbdump"
	"recached/inspect"
	"recached/replay"
	"recached/replay/delivery"
	"recached/replay/server"
)

// A LostWrite has left the outbox, and may not have reached the server.
type LostWrite struct {
	// LogRow is the row that was saved with it. It is the zero value if the log has none.
	LogRow     inspect.Evidence
	TimeUnsure bool
	WireID     int64
	Command    []string
	State
}

// These texts hold none of the user's data, so that a redacted story can have them too.
var (
	missingOnServer = State{
		Mark: Lost, Status: seemsLost,
		Reason: "it has left the outbox, and the server's value is one that its key would have without it",
	}
	replacedByServer = State{
		Mark: Lost, Status: seemsLost,
		Reason: "it has left the outbox, and the server has since put back the value from before",
	}
	unclearOnServer = State{
		Mark: Unsure, Status: mayBeLost,
		Reason: "it has left the outbox, and the server's value does not show whether it arrived",
	}
	notCompared = State{
		Mark: Unsure, Status: mayBeLost,
		Reason: "it has left the outbox, and only the server can show whether it arrived",
	}
)

const (
	seemsLost = "probably lost"
	mayBeLost = "not known to have arrived"
)

// FindLost returns those of the writes outside the outbox that are not known to have arrived.
// options are the ones that the checks were given, so that the result agrees with their findings.
func FindLost(c *replay.Cache, options inspect.Options) []LostWrite {
	db := *c.DB
	if options.Leftovers != nil {
		db.Leftovers = options.Leftovers
	}
	if len(db.Leftovers) == 0 {
		return nil
	}
	// Lost fails only for keys or writes that its options name.
	plan, _ := delivery.Lost(&db, c.At, delivery.Options{Unprotected: true, Discarded: options.Discarded})
	states := unansweredWrites(db.Leftovers)
	if options.Server != nil {
		states = judge(plan, inspect.KnownKeys(c), options)
	}
	var lost []LostWrite
	for _, write := range plan.Writes {
		state, isDoubted := states[write.Frame]
		if !write.Lost || !isDoubted || write.CopyOf >= 0 {
			continue
		}
		found := LostWrite{WireID: write.WireID, Command: write.Command, TimeUnsure: write.TwinUnsure, State: state}
		if write.Twin >= 0 {
			found.LogRow = evidence(replay.WAL, c.Log[write.Twin].Key)
		}
		lost = append(lost, found)
	}
	return lost
}

// unansweredWrites returns the state of each write that the server is not known to have answered, by its frame.
func unansweredWrites(leftovers []idbdump.Remnant) map[string]State {
	states := map[string]State{}
	for _, leftover := range leftovers {
		if frame, _ := leftover.Value.Payload(); !leftover.Answered {
			states[frame] = notCompared
		}
	}
	return states
}

// judge returns the state of each write that the server's values lack or leave in doubt, by its frame.
func judge(plan *delivery.Plan, keysRead []string, options inspect.Options) map[string]State {
	unread := map[string]string{}
	for _, name := range plan.KeyNames() {
		if _, wasAsked := slices.BinarySearch(keysRead, name); !wasAsked || options.UnreadKeys[name] {
			unread[name] = "not read"
		}
	}
	plan.Judge(server.Keys{State: options.Server, Refused: unread})
	states := map[string]State{}
	for _, write := range plan.Writes {
		if write.Result == delivery.Held {
			states[write.Frame] = unclearOnServer
		}
	}
	for _, key := range plan.Keys {
		if key.Status == delivery.KeyMissing {
			for _, write := range key.Missing {
				states[write.Frame] = missingOnServer
			}
		}
	}
	return states
}

func (t *teller) addLost(writes []LostWrite) {
	for _, write := range writes {
		event := t.eventOfRow(write.LogRow)
		if event == nil || event.Position > 0 {
			event = &Event{Command: write.Command, IsUnlogged: true}
			t.Events = append(t.Events, event)
		}
		event.WireID = strconv.FormatInt(write.WireID, 10)
		event.TimeUnsure = write.TimeUnsure
		event.State = write.State
		t.Lost = append(t.Lost, event)
	}
}

// markReverted marks the edits that the server's older value has replaced. The log alone shows those.
func (t *teller) markReverted() {
	for _, finding := range t.Findings {
		if finding.ID != "write-reverted" {
			continue
		}
		for _, event := range finding.Events {
			if !t.isEdit(event) {
				continue
			}
			if event.Mark < Unsure {
				t.Lost = append(t.Lost, event)
			}
			event.raise(replacedByServer)
		}
	}
}

// isEdit reports whether an event is a log row that does not look like a value from the server.
func (t *teller) isEdit(event *Event) bool {
	position, found := t.findLogRow(event.Row.Key)
	return found && !t.cache.Log[position].Rebuild
}
