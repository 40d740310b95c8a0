package migrate

import (
	"fmt"
	"slices"

	"recached/idbdump"
	"recached/inspect"
	"recached/replay"
)

// maxRepairRounds limits how often the repairs are tried. One round may not do, since a repair can uncover
// work for an earlier one.
const maxRepairRounds = 4

// Repair plans to repair the findings that choice wants, and to remove the pending writes that it names.
// The errors and warnings that it leaves are listed among the plan's cautions.
func Repair(db *idbdump.Database, options Options, choice Choice) (*Plan, error) {
	repairable := inspect.Repairable()
	var ids []string
	for _, definition := range repairable {
		ids = append(ids, definition.ID)
	}
	if err := choice.Validate(ids); err != nil {
		return nil, err
	}
	d, err := beginOnCache(db, options)
	if err != nil {
		return nil, err
	}
	r := &repairRun{draft: d, choice: choice, current: d.original}
	if err := r.refuseNamedSchemaChange(repairable); err != nil {
		return nil, err
	}
	if err := r.dropNamedWrites(); err != nil {
		return nil, err
	}
	for _, definition := range repairable {
		if definition.RepairRunsWhenNamed && slices.Contains(choice.Fix, definition.ID) {
			r.repair(inspect.Finding{ID: definition.ID, Remedy: inspect.ByName})
		}
	}
	d.CautionUnrepaired(r.repairFindings(ids))
	return d.finish()
}

// A repairRun adds repairs to a draft, one at a time.
type repairRun struct {
	*draft
	choice Choice
	// current is the draft's result so far, replayed.
	current *replay.Cache
}

// repairFindings runs the wanted repairs in the order of ids, and checks the cache again after each.
// It returns the findings that are left, other than those that it has already explained in a caution.
func (r *repairRun) repairFindings(ids []string) []inspect.Finding {
	findings := inspect.Check(r.current, inspect.Options{})
	for range maxRepairRounds {
		for _, id := range ids {
			i := slices.IndexFunc(findings, func(f inspect.Finding) bool { return f.ID == id && r.choice.Wants(f) })
			if i < 0 {
				continue
			}
			if findings[i].AltersStores && r.Shared {
				r.cautionAboutSchemaChange(findings[i])
				continue
			}
			r.repair(findings[i])
			findings = inspect.Check(r.current, inspect.Options{})
		}
	}
	return slices.DeleteFunc(findings, func(f inspect.Finding) bool { return f.AltersStores && r.choice.Wants(f) })
}

// refuseNamedSchemaChange fails if the user has named a finding whose repair a running browser cannot make.
func (r *repairRun) refuseNamedSchemaChange(repairable []inspect.Definition) error {
	for _, definition := range repairable {
		if !definition.RepairAltersStores || !slices.Contains(r.choice.Fix, definition.ID) {
			continue
		}
		isThisFinding := func(f inspect.Finding) bool { return f.ID == definition.ID }
		if slices.ContainsFunc(inspect.Check(r.current, inspect.Options{}), isThisFinding) {
			return r.allowSchemaChange(r.Options, r.Before.Version)
		}
	}
	return nil
}

// cautionAboutSchemaChange passes over a repair that a running browser cannot make, so that the others still run.
func (r *repairRun) cautionAboutSchemaChange(f inspect.Finding) {
	r.cautionOnce(fmt.Sprintf("The finding %s is not repaired by this change. %s A running browser cannot add an "+
		"object store at this version, so close the browser and repair its profile.", f.ID, f.Message))
}

func (r *repairRun) repair(f inspect.Finding) {
	options := inspect.RepairOptions{Shared: r.Shared}
	if !r.isForRealTime() {
		options.Now = r.Now
	}
	r.include(inspect.ProposeRepair(r.current, f, options))
}

// include adds a proposal to the draft, together with what verification must let through for it.
func (r *repairRun) include(proposal inspect.Proposal) {
	r.Include(proposal)
	for _, key := range proposal.MayChange {
		r.mayChange[key] = true
	}
	for _, key := range proposal.MayDiscard {
		r.mayDiscard[key] = true
	}
	for _, frame := range proposal.DroppedFrames {
		r.droppedFrames[frame]++
	}
	if r.current.DB != r.After {
		r.current = replay.Load(r.After, r.At)
	}
}
