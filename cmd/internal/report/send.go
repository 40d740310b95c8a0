package report

import (
	"strconv"

	"recached/replay"
	"recached/replay/delivery"
)

// Send is the plan for sending a cache's writes and, once that is carried out, what became of each.
type Send struct {
	Header `json:",inline"`
	// URL is the server's, without any secret in it.
	URL    string `json:"url"`
	Lost   bool   `json:"lost"`
	DryRun bool   `json:"dry_run"`
	// Planned counts the writes that the plan is to send. Sent is true once sending has begun.
	Planned int                     `json:"planned"`
	Sent    bool                    `json:"sent"`
	Writes  []SentWrite             `json:"writes"`
	Counts  map[delivery.Result]int `json:"counts"`
	// Keys is empty unless the writes were judged by the server's values.
	Keys []JudgedKey `json:"keys"`
	// Cautions go with the plan, and Notes with the result.
	Cautions []string `json:"cautions"`
	Notes    []string `json:"notes"`
	// Next is a command to run, if a note refers to one.
	Next string `json:"next,omitempty"`
}

// A SentWrite is one write of a [Send].
type SentWrite struct {
	// Client and WireID are nil for a write that has no wire id.
	Client  *replay.Bytes  `json:"client"`
	WireID  *string        `json:"wire_id"`
	Command []replay.Bytes `json:"command"`
	Lost    bool           `json:"lost"`
	Planned bool           `json:"planned"`
	// Unjudged is set if no value can show whether the server has run the write.
	Unjudged bool            `json:"unjudged,omitzero"`
	Result   delivery.Result `json:"result"`
	// Reply is nil if the server has not answered the write.
	Reply  *string `json:"reply"`
	Reason string  `json:"reason,omitempty"`
}

// A JudgedKey is the verdict on one key of a [Send]. Each value is nil if the key is absent.
type JudgedKey struct {
	Key    string          `json:"key"`
	Status delivery.Status `json:"status"`
	Reason string          `json:"reason,omitempty"`
	Device *replay.Value   `json:"device"`
	// Server is the value that was read last, unless Unread is set. Expected is the value that the plan leads to.
	Server   *replay.Value `json:"server"`
	Expected *replay.Value `json:"expected"`
	Unread   bool          `json:"unread,omitzero"`
	// WithoutFrame counts the missing changes that the log shows, and that cannot be sent.
	WithoutFrame int `json:"without_frame,omitzero"`
	// Send is the command that sends the key's writes in spite of the verdict.
	Send string `json:"send,omitempty"`
}

// SetFrom sets Writes, Counts and Keys from a plan as it stands. commandFor gives the Send of each key.
func (r *Send) SetFrom(plan *delivery.Plan, commandFor func(*delivery.Key) string) {
	if r.Writes == nil {
		r.Writes = describeWrites(plan.Writes)
	}
	r.Counts = map[delivery.Result]int{}
	for i, w := range plan.Writes {
		described := &r.Writes[i]
		described.Planned = w.Planned
		described.Result = w.Result
		described.Reason = w.Reason
		if w.Reply != "" {
			described.Reply = &w.Reply
		}
		r.Counts[w.Result]++
	}
	r.Keys = make([]JudgedKey, len(plan.Keys))
	for i, k := range plan.Keys {
		r.Keys[i] = JudgedKey{
			Key: k.Name, Status: k.Status, Reason: k.Reason,
			Device: k.Device, Server: k.Server, Expected: k.Expected,
			Unread: k.Unread, WithoutFrame: k.WithoutFrame, Send: commandFor(k),
		}
	}
}

// describeWrites fills in the fields that a delivery does not change.
func describeWrites(writes []*delivery.Write) []SentWrite {
	described := make([]SentWrite, len(writes))
	for i, w := range writes {
		described[i] = SentWrite{Command: replay.AsBytes(w.Command), Lost: w.Lost, Unjudged: w.Unjudged}
		if w.Client != "" {
			described[i].Client = (*replay.Bytes)(&w.Client)
			described[i].WireID = new(strconv.FormatInt(w.WireID, 10))
		}
	}
	return described
}
