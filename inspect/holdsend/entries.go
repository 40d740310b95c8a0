package holdsend

import (
	"cmp"

	"recached/inspect"
)

// An entry is everything about one kind of finding.
type entry struct {
	inspect.Definition
	// check returns the findings. Each gets the entry's id, and its severity and remedy unless it sets its own.
	check func(*Outbox) []inspect.Finding
	// repair proposes the change that deals with one finding. It is nil if there is none.
	repair func(*repairer, inspect.Finding)
}

// entries lists every kind of finding. Findings of equal severity are reported, and repaired, in this order.
var entries = []*entry{
	itemStuck,
	itemKeyConflict,
	itemClaimExhausted,
	itemNeedsConfirmation,
	itemStaleClaim,
	itemSent,
	itemOtherOwner,
	itemMalformed,
	leaseAhead,
}

// Definitions returns the kinds of finding that only [Outbox.Check] reports.
// It also reports unreadable rows, whose definition is among [inspect.Definitions].
func Definitions() []inspect.Definition {
	definitions := make([]inspect.Definition, len(entries))
	for i, e := range entries {
		definitions[i] = e.Definition
	}
	return definitions
}

// Check returns the findings on an outbox, gravest first. They assume that its policy is the app's.
func (o *Outbox) Check() []inspect.Finding {
	findings := inspect.Unreadable(o.DB)
	for _, e := range entries {
		for _, f := range e.check(o) {
			f.ID = e.ID
			f.Severity = cmp.Or(f.Severity, e.Severity)
			f.Remedy = cmp.Or(f.Remedy, e.Remedy)
			findings = append(findings, f)
		}
	}
	return inspect.Ranked(findings)
}
