package migrate

import (
	"fmt"
	"slices"

	"recached/idbdump"
	"recached/inspect"
	"recached/replay"
)

// maxRepairRounds limits how often the list of repairs is run through. One round may not be enough, since a repair can
// uncover a finding whose own repair comes earlier in the list.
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
	if err := r.checkNamedRepairsArePossible(repairable); err != nil {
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

// checkNamedRepairsArePossible fails if the user has asked for a repair that adds an object store, and the database is
// in a running browser, where that cannot be done.
func (r *repairRun) checkNamedRepairsArePossible(repairable []inspect.Definition) error {
	for _, definition := range repairable {
		if !definition.RepairAltersStores || !slices.Contains(r.choice.Fix, definition.ID) {
			continue
		}
		isThisFinding := func(f inspect.Finding) bool { return f.ID == definition.ID }
		if slices.ContainsFunc(inspect.Check(r.current, inspect.Options{}), isThisFinding) {
			return r.checkCanAlterStores(r.Options, r.Before.Version)
		}
	}
	return nil
}

// cautionAboutSchemaChange tells the user that a repair is skipped, because a running browser cannot add an object
// store. It is a caution and not an error, so that the other repairs still run.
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

// include adds a proposal to the draft. It also records which keys and pending writes the proposal is meant to affect,
// so that verification accepts those changes.
func (r *repairRun) include(proposal inspect.Proposal) {
	r.Include(proposal)
	r.mayReorder = r.mayReorder || proposal.Reorders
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
