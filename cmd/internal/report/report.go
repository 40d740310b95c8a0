// Package report holds each command's result: one value that is both its JSON and, through Print, its text.
package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"recached/cmd/internal/view"
	"recached/idbdump"
	"recached/inspect"
	"recached/internal/words"
	"recached/replay"
)

// A Report is a command's result.
type Report interface{ Print(p *view.Printer) }

// A Head says what was read, and how much of it is known.
type Head struct {
	// Kind is "recached" or "holdsend".
	Kind      string    `json:"kind"`
	Origin    string    `json:"origin"`
	Partition string    `json:"partition,omitempty"`
	Database  string    `json:"database"`
	Storage   string    `json:"storage"`
	DiskBytes int64     `json:"disk_bytes"`
	At        time.Time `json:"at"`
	Complete  bool      `json:"complete"`
	// Unknown is what makes the result incomplete.
	Unknown  []string `json:"unknown"`
	Warnings []string `json:"warnings"`
}

func (h Head) printUnknown(p *view.Printer) {
	p.List(view.Caution, "This result is incomplete:", h.Unknown)
}

func (h Head) fields() []view.Field {
	storage := h.Storage
	if h.DiskBytes > 0 {
		storage += ", " + words.Size(h.DiskBytes) + " on disk"
	}
	fields := []view.Field{{Label: "Origin", Value: h.Origin + h.Partition}, {Label: "Storage", Value: storage}}
	if h.Database != replay.Name {
		fields = append(fields, view.Field{Label: "Database", Value: h.Database})
	}
	return fields
}

// A Verdict is the findings in one line, and the command that shows them all.
type Verdict struct {
	Line string `json:"verdict"`
	// Problems are the ids of the errors and warnings.
	Problems []string `json:"problems"`
	tone     view.Tone
	check    string
}

var severityTones = map[inspect.Severity]view.Tone{inspect.Error: view.Bad, inspect.Warning: view.Caution, inspect.Info: view.Faint}

// NewVerdict sums up findings. check is the command that lists them.
func NewVerdict(findings []inspect.Finding, waiting, check string) Verdict {
	v := Verdict{Line: inspect.Verdict(findings, waiting), tone: view.Good}
	for _, f := range findings[:inspect.CountProblems(findings)] {
		v.Problems, v.tone, v.check = append(v.Problems, f.ID), severityTones[findings[0].Severity], check
	}
	return v
}

func (v Verdict) print(p *view.Printer) {
	p.Text(v.tone, "%s", v.Line)
	if v.check != "" {
		p.Hanging(view.Faint, "See: ", view.Code, v.check)
	}
	p.Break()
}

// Durability is what a running browser says of an origin's storage.
type Durability struct {
	Persistent *bool  `json:"persistent"`
	Usage      *int64 `json:"usage_bytes"`
	Quota      *int64 `json:"quota_bytes"`
}

// NewDurability returns nil unless the database came from a running browser.
func NewDurability(db *idbdump.Database) *Durability {
	if db.Page == nil {
		return nil
	}
	return &Durability{db.Page.Persistent, db.Page.Usage, db.Page.Quota}
}

func (d *Durability) String() string {
	switch {
	case d == nil:
		return ""
	case d.Persistent == nil || d.Usage == nil || d.Quota == nil:
		return "not known: this page has no StorageManager, as on plain http"
	}
	kind := map[bool]string{true: "persistent", false: "not persistent, so the browser may evict it"}[*d.Persistent]
	return fmt.Sprintf("%s; %s of %s used", kind, words.Size(*d.Usage), words.Size(*d.Quota))
}

// age gives a terminal the time before the clock, and a pipe the time itself.
func age(p *view.Printer, t *time.Time, at time.Time) string {
	switch {
	case t == nil:
		return ""
	case p.Width == 0:
		return exact(*t)
	case t.After(at):
		return "in " + words.Span(t.Sub(at))
	}
	return words.Span(at.Sub(*t))
}

func exact(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

// brief gives a terminal the start of an id.
func brief(p *view.Printer, id *replay.Bytes) string {
	if id == nil {
		return ""
	}
	if p.Width > 0 && len(*id) > 12 {
		return strings.TrimSuffix(words.Clip(string(*id), 8), "…")
	}
	return string(*id)
}

// commandCells splits a command into its name, its key and the rest. A row that is none shows its bytes.
func commandCells(command []replay.Bytes, frame *replay.Bytes) (name, key, rest string) {
	switch len(command) {
	case 0:
		if frame != nil {
			rest = string(*frame)
		}
		return "?", "", rest
	case 1:
		return string(command[0]), "", ""
	case 2:
		return string(command[0]), string(command[1]), ""
	}
	rest = string(command[2])
	if len(command) > 3 {
		args := make([]string, len(command)-2)
		for i, arg := range command[2:] {
			args[i] = string(arg)
		}
		rest = strings.Join(args, " ")
	}
	return string(command[0]), string(command[1]), rest
}

// valueText gives a value on one line.
func valueText(v *replay.Value) string {
	if v == nil {
		return "(absent)"
	}
	items := v.Items
	if v.Type == "hash" || v.Type == "zset" {
		items = nil
		for pair := range slices.Chunk(v.Items, 2) {
			items = append(items, pair[0]+": "+pair[1])
		}
	}
	switch v.Type {
	case "list":
		return "[" + strings.Join(items, ", ") + "]"
	case "hash", "set", "zset":
		return "{" + strings.Join(items, ", ") + "}"
	}
	return v.Text
}

// timeLeft gives a terminal the time until a deadline, and a pipe the deadline itself.
func timeLeft(p *view.Printer, v *replay.Value, at time.Time) string {
	const century = 100 * 365 * 24 * time.Hour
	switch {
	case v == nil || v.Deadline == 0:
		return ""
	case v.Deadline > words.LastMillis:
		return words.Millis(v.Deadline)
	}
	deadline := time.UnixMilli(int64(v.Deadline))
	if left := deadline.Sub(at); p.Width > 0 && left < century {
		return words.Span(left)
	}
	return exact(deadline)
}

func column(title string, fit view.Fit) view.Column { return view.Column{Title: title, Fit: fit} }

func field(label, value string) view.Field { return view.Field{Label: label, Value: value} }

func cells(tone view.Tone, cells ...string) view.Row { return view.Row{Tone: tone, Cells: cells} }
