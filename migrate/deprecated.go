package migrate

import (
	"recached/idbdump"
	"recached/inspect"
)

// Logged returns a test for the rows that db's log still has.
//
// Deprecated: Use [AlreadyInLog].
func Logged(db *idbdump.Database) func(store string, row idbdump.Row) bool { return AlreadyInLog(db) }

// Leaves adds a caution for each error and warning among the findings that the plan leaves.
//
// Deprecated: Use [Plan.CautionUnrepaired].
func (p *Plan) Leaves(findings []inspect.Finding) { p.CautionUnrepaired(findings) }

// Seal sets p.Edit to the edit that turns p.Before into p.After.
//
// Deprecated: Use [Plan.BuildEdit].
func (p *Plan) Seal() (err error) { return p.BuildEdit() }

// Found adds a deleted row to r.Rows.
//
// Deprecated: Use [Recovery.AddRow].
func (r *Recovery) Found(remnant idbdump.Remnant, content string, putBack bool) {
	r.AddRow(remnant, content, putBack)
}
