package migrate

import (
	"recached/idbdump"
	"recached/inspect"
	"recached/internal/fault"
	"recached/internal/words"
	"recached/replay"
)

// dropNamedWrites removes the pending writes that the choice names.
func (r *repairRun) dropNamedWrites() error {
	var rows []inspect.Evidence
	for _, name := range r.choice.Drop {
		named, err := findWrite(r.current, name)
		if err != nil {
			return err
		}
		rows = append(rows, named...)
	}
	if len(rows) > 0 {
		r.include(inspect.ProposeDrop(r.current, rows))
	}
	return nil
}

// findWrite returns the outbox rows of the pending write that the user has named (see Write.HasName). There are several
// rows if that write is queued more than once. It fails unless exactly one write matches.
func findWrite(c *replay.Cache, name string) (rows []inspect.Evidence, _ error) {
	var distinct []string
	for i := range c.Pending {
		w := &c.Pending[i]
		if !w.HasName(name) {
			continue
		}
		rows = append(rows, inspect.Evidence{Store: replay.Outbox, Key: w.Key})
		if w.CopyOf < 0 || !c.Pending[w.CopyOf].HasName(name) {
			distinct = append(distinct, w.Key.String()+"  "+words.Command(w.Command))
		}
	}
	switch len(distinct) {
	case 0:
		return nil, fault.Errorf(ErrNoSuchWrite,
			"no pending write matches %s. Name one by its wire id, by CLIENT:WIRE_ID or by its row's key", words.Quote(name))
	case 1:
		return rows, nil
	}
	heading := fault.Errorf(idbdump.ErrUsage,
		"%s matches %d pending writes. Name one by CLIENT:WIRE_ID, or by its row's key:", words.Quote(name), len(distinct))
	return nil, fault.WithList(heading, distinct)
}
