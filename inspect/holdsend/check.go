package holdsend

import (
	"recached/inspect"
	"recached/internal/words"
)

// An itemReport is the wording of a finding that is about some items.
type itemReport struct {
	// ofOne and ofSeveral continue a message that starts "1 item" or "2 items".
	ofOne, ofSeveral string
	symptom, advice  string
	next             []inspect.Action
}

// reportItems returns one finding, marked as certain, that lists the items that pass a test. It returns nil if no item
// passes.
func (o *Outbox) reportItems(test func(*Item) bool, report itemReport) []inspect.Finding {
	var rows []inspect.Evidence
	for i := range o.Items {
		if test(&o.Items[i]) {
			rows = append(rows, o.Items[i].evidence())
		}
	}
	if len(rows) == 0 {
		return nil
	}
	return []inspect.Finding{{
		Certain: true,
		Rows:    rows,
		Message: words.Counted(len(rows), "item", report.ofOne, report.ofSeveral),
		Symptom: report.symptom,
		Advice:  report.advice,
		Next:    report.next,
	}}
}

func (item *Item) evidence() inspect.Evidence {
	return inspect.Evidence{Store: Store, Key: item.Row.Key}
}
