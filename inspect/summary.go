package inspect

import (
	"math"
	"slices"
	"strconv"
	"time"

	"recached/idbdump"
	"recached/replay"
)

// A Summary is a cache in figures.
type Summary struct {
	Version uint64 `json:"version"`
	// SDK is the generation that the rows suggest.
	SDK         string `json:"sdk"`
	Keys        int    `json:"keys"`
	WALRows     int    `json:"wal_rows"`
	WALBytes    int64  `json:"wal_bytes"`
	OutboxRows  int    `json:"outbox_rows"`
	OutboxBytes int64  `json:"outbox_bytes"`
	// FirstWrite and LastWrite are nil if no row has a time.
	FirstWrite *time.Time `json:"first_write"`
	LastWrite  *time.Time `json:"last_write"`
	// Tabs counts the page loads that left rows, as far as keys show.
	Tabs int `json:"tabs"`
}

// Summarize counts what a cache holds.
func Summarize(c *replay.Cache) Summary {
	s := Summary{Version: c.DB.Version, SDK: c.SDK().Name, WALRows: len(c.Log), OutboxRows: len(c.Pending)}
	s.Keys, _, _ = c.Size()
	s.WALBytes, s.OutboxBytes = storedBytes(c.DB, replay.WAL), storedBytes(c.DB, replay.Outbox)
	if first := slices.IndexFunc(c.Log, func(r replay.Record) bool { return r.Time > 0 }); first >= 0 {
		last := len(c.Log) - 1
		for c.Log[last].Time <= 0 {
			last--
		}
		s.FirstWrite, s.LastWrite = timeOf(&c.Log[first]), timeOf(&c.Log[last])
	}
	s.Tabs = len(Sessions(c))
	return s
}

func storedBytes(db *idbdump.Database, store string) int64 {
	_, bytes := (&idbdump.Database{Stores: []idbdump.Store{{Rows: db.Rows(store)}}}).Size()
	return bytes
}

func timeOf(r *replay.Record) *time.Time {
	if t, dated := r.When(); dated {
		return new(t.UTC())
	}
	return nil
}

// A Pending is one write of the outbox.
type Pending struct {
	// Position counts from 1, in send order.
	Position int         `json:"position"`
	Key      idbdump.Key `json:"key"`
	// Client and WireID are nil for a frame with no envelope.
	Client  *replay.Bytes  `json:"client"`
	WireID  *string        `json:"wire_id"`
	Command []replay.Bytes `json:"command"`
	// WrittenAt is nil unless a log row shows it.
	WrittenAt *time.Time `json:"written_at"`
	// Fate and Reason say what a server does with it, if it has not seen it before.
	Fate   replay.Fate `json:"fate"`
	Reason string      `json:"reason,omitempty"`
	// Frame is the row's bytes, if they do not parse.
	Frame *replay.Bytes `json:"frame,omitzero"`
}

// PendingWrites lists the writes that wanted accepts, or all if it is nil, in send order.
// A zero forecast stands for c.Reconnect(nil).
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
		p := Pending{Position: i + 1, Key: w.Key, Command: replay.AsBytes(w.Command), Fate: forecast.Fates[i], Reason: forecast.Reasons[i]}
		if w.Client != "" {
			p.Client, p.WireID = (*replay.Bytes)(&w.Client), new(strconv.FormatInt(w.WireID, 10))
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

// A Logged is one row of the log.
type Logged struct {
	Key idbdump.Key `json:"key"`
	// Time and Session are nil under a numeric key, and Time also in a snapshot or a migrated row.
	Time    *time.Time     `json:"time"`
	Session *replay.Bytes  `json:"session"`
	Seq     *float64       `json:"seq"`
	Command []replay.Bytes `json:"command"`
	Outcome replay.Outcome `json:"outcome"`
	Problem string         `json:"problem,omitempty"`
	// Frame is the row's bytes, if they do not parse.
	Frame *replay.Bytes `json:"frame,omitzero"`
}

// LogRow decodes a row of the log.
func LogRow(r *replay.Record) Logged {
	row := Logged{Key: r.Key, Time: timeOf(r), Command: replay.AsBytes(r.Command()), Outcome: r.Outcome}
	if r.Session != "" {
		row.Session = (*replay.Bytes)(&r.Session)
	}
	if seq, ok := r.Seq(); ok && !math.IsInf(seq, 0) {
		row.Seq = &seq
	}
	if r.Problem != nil {
		row.Problem = r.Problem.Error()
	}
	if frame, _ := r.Value.Payload(); len(row.Command) == 0 && frame != "" {
		row.Frame = new(replay.Bytes(frame))
	}
	return row
}
