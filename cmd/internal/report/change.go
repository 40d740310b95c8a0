package report

import (
	"fmt"

	"recached/cmd/internal/view"
	"recached/idbdump"
	"recached/internal/words"
	"recached/migrate"
)

// Change is a plan and, once it has been applied, its result.
type Change struct {
	Action   string `json:"action"`
	Origin   string `json:"origin"`
	Profile  string `json:"profile,omitempty"`
	Database string `json:"database"`
	Target   string `json:"target"`
	DryRun   bool   `json:"dry_run"`
	// Needed is false if there is nothing to change, and Changed true once it is done.
	Needed  bool `json:"needed"`
	Changed bool `json:"changed"`
	// Interrupted is set if the store must first be cleared up after a change that was killed.
	Interrupted   bool `json:"interrupted,omitzero"`
	*migrate.Plan `json:",inline"`
	From          Size `json:"before"`
	To            Size `json:"after"`
	// Backup, Kept, Output and Undo are left out where there is none.
	Backup string `json:"backup,omitempty"`
	Kept   string `json:"kept,omitempty"`
	Output string `json:"output,omitempty"`
	Undo   string `json:"undo,omitempty"`
	Script Script `json:",inline"`
}

// Size is a cache on one side of a change.
type Size struct {
	Version uint64 `json:"version"`
	Rows    int    `json:"rows"`
	Bytes   int64  `json:"bytes"`
	// DiskBytes is left out where it is not known.
	DiskBytes int64 `json:"disk_bytes,omitzero"`
}

// NewSize measures a database.
func NewSize(db *idbdump.Database, disk int64) Size {
	rows, bytes := db.Size()
	return Size{db.Version, rows, bytes, disk}
}

func (s Size) String() string {
	text := fmt.Sprintf("%s, %s, version %d", words.Count(s.Rows, "row"), words.Size(s.Bytes), s.Version)
	if s.DiskBytes > 0 {
		text += "; " + words.Size(s.DiskBytes) + " on disk"
	}
	return text
}

// PrintPlan prints what is to be done.
func (r *Change) PrintPlan(p *view.Printer) {
	if !r.Needed && !r.Interrupted {
		p.Text(view.Good, "Nothing to change.")
		p.List(view.Caution, "Take care:", r.Cautions)
		return
	}
	p.Heading("Plan: %s %s", r.Action, r.Target)
	if r.Interrupted {
		p.Items([]string{"Clear up after the interrupted change, and put the store back if that moved it."})
	}
	if !r.Needed {
		p.Items([]string{"Nothing to change in the rows."})
		p.List(view.Caution, "Take care:", r.Cautions)
		return
	}
	p.Items(r.Steps)
	p.List(view.Caution, "This erases:", r.Losses)
	p.List(view.Caution, "Take care:", r.Cautions)
	p.Break()
	fields := []view.Field{field("Verified", r.Verified), {Label: "Backup", Value: r.Backup, Tone: view.Code}}
	if r.Kept != "" {
		fields = append(fields, view.Field{Label: "Old files", Value: r.Kept, Tone: view.Code},
			view.Field{Value: "which also hold cleared rows and whatever lay outside a view; recover reads them"})
	}
	p.Fields(0, fields...)
}

// Print prints what was done, after the plan.
func (r *Change) Print(p *view.Printer) {
	if r.Needed || r.Interrupted {
		p.Text(view.Plain, "")
	}
	switch {
	case r.Changed:
		p.Text(view.Good, "Done.")
		p.Fields(0, field("Before", r.From.String()), field("After", r.To.String()), view.Field{Label: "Output", Value: r.Output, Tone: view.Code},
			view.Field{Label: "Backup", Value: r.Backup, Tone: view.Code}, view.Field{Label: "Undo", Value: r.Undo, Tone: view.Code})
	case r.Needed && r.DryRun:
		p.Fields(0, field("Before", r.From.String()), field("After", r.To.String()))
		p.Text(view.Strong, "Dry run: nothing was changed.")
	case r.Interrupted && r.DryRun:
		p.Text(view.Strong, "Dry run: nothing was changed.")
	case r.Interrupted:
		p.Text(view.Good, "Done.")
	}
}
