package inspect

import (
	"math"
	"strconv"
	"time"

	"recached/idbdump"
	"recached/replay"
)

// A Pending is one pending write, decoded for a report.
type Pending struct {
	// Position counts from 1, in send order.
	Position int         `json:"position"`
	Key      idbdump.Key `json:"key"`
	// Client and WireID are nil for a write that has no wire id.
	Client  *replay.Bytes  `json:"client"`
	WireID  *string        `json:"wire_id"`
	Command []replay.Bytes `json:"command"`
	// WrittenAt is nil unless the write's log row is known and has a time.
	WrittenAt *time.Time `json:"written_at"`
	// Fate and Reason say what a server would do with the write. Unless the server's marks are known, they assume that
	// it has not seen the write before. They are for the newest release that the server may be.
	Fate   replay.Fate `json:"fate"`
	Reason string      `json:"reason,omitempty"`
	// Otherwise lists what older releases may do instead.
	Otherwise []replay.OtherFate `json:"otherwise,omitempty"`
	// Frame holds the row's bytes if they are not a command. Otherwise it is nil.
	Frame *replay.Bytes `json:"frame,omitzero"`
}

// PendingWrites lists the writes that wanted accepts, or all if it is nil, in send order.
// If forecast is the zero value, it uses c.Reconnect(nil).
func PendingWrites(c *replay.Cache, forecast replay.Forecast, wanted func(*replay.Write) bool) []Pending {
	if forecast.Fates == nil {
		forecast = c.Reconnect(nil)
	}
	list := make([]Pending, 0, len(c.Pending))
	for i := range c.Pending {
		w := &c.Pending[i]
		if wanted != nil && !wanted(w) {
			continue
		}
		p := Pending{
			Position:  i + 1,
			Key:       w.Key,
			Command:   replay.AsBytes(w.Command),
			Fate:      forecast.Fates[i],
			Reason:    forecast.Reasons[i],
			Otherwise: forecast.Otherwise[i],
		}
		if w.Client != "" {
			p.Client = (*replay.Bytes)(&w.Client)
			p.WireID = new(strconv.FormatInt(w.WireID, 10))
		}
		if w.Twin >= 0 && !w.TwinUnsure {
			p.WrittenAt = timeOf(&c.Log[w.Twin])
		}
		if w.Command == nil && w.Frame != "" {
			p.Frame = (*replay.Bytes)(&w.Frame)
		}
		list = append(list, p)
	}
	return list
}

// A Logged is one log row, decoded for a report.
type Logged struct {
	Key idbdump.Key `json:"key"`
	// Time is nil for a row with a numeric key, and for one that this tool has compacted or migrated.
	Time *time.Time `json:"time"`
	// Session is the tab id. It is nil for a row with a numeric key.
	Session *replay.Bytes `json:"session"`
	// Seq is the row's number among those of its tab, or its numeric key.
	Seq     *float64       `json:"seq"`
	Command []replay.Bytes `json:"command"`
	// Outcome says whether a reload applies the row, and Problem why it does not.
	Outcome replay.Outcome `json:"outcome"`
	Problem string         `json:"problem,omitempty"`
	// Frame holds the row's bytes if they are not a command. Otherwise it is nil.
	Frame *replay.Bytes `json:"frame,omitzero"`
}

// LogRow decodes a row of the log.
func LogRow(r *replay.Record) Logged {
	row := Logged{Key: r.Key, Time: timeOf(r), Command: replay.AsBytes(r.Command()), Outcome: r.Outcome}
	if r.Session != "" {
		row.Session = (*replay.Bytes)(&r.Session)
	}
	if seq, ok := r.Seq(); ok && !math.IsInf(seq, 0) { // JSON has no infinity
		row.Seq = &seq
	}
	if r.Problem != nil {
		row.Problem = r.Problem.Error()
	}
	frame, _ := r.Value.Payload()
	if len(row.Command) == 0 && frame != "" {
		row.Frame = new(replay.Bytes(frame))
	}
	return row
}

// timeOf returns when a log row was written, or nil if its key does not say.
func timeOf(row *replay.Record) *time.Time {
	if when, ok := row.When(); ok {
		return new(when.UTC())
	}
	return nil
}
