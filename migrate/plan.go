package migrate

import (
	"fmt"
	"maps"
	"slices"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/fault"
	"recached/internal/words"
)

// A Plan is a verified change to a database of any kind. Its texts are whole sentences.
type Plan struct {
	Edit idbdump.Edit `json:"-"`
	// Before and After are the database on either side of the edit.
	Before, After *idbdump.Database `json:"-"`
	// Steps say what the edit does, Losses what it erases, and Cautions what to know or do first.
	Steps    []string `json:"steps"`
	Losses   []string `json:"losses"`
	Cautions []string `json:"cautions"`
	// Advice holds those of the Cautions that have a next step.
	Advice []inspect.Note `json:"-"`
	// Verified says what was compared before and after.
	Verified string `json:"verified"`
	// Discarded holds the frames of the pending writes that the edit removes on purpose.
	Discarded []string `json:"-"`
}

// Begin starts a plan that changes nothing yet. If part of the database cannot be read, it fails with
// [ErrUnreadable], or drops that part if the options allow it.
//
// To make a plan of your own, set its After to the database that you want, and then call [Plan.BuildEdit].
func Begin(db *idbdump.Database, options Options) (*Plan, error) {
	problems := db.Problems()
	if len(problems) > 0 && !options.DropUnreadable {
		return nil, unreadableError("the cache", problems)
	}
	p := &Plan{Before: db, After: readablePart(db)}
	if len(problems) > 0 {
		p.Step("Rewrite the cache without %s that could not be read.", words.Count(len(problems), "part"))
		p.Lose("Whatever the unreadable parts held will be gone. " +
			"The backup lists those parts, but cannot hold their content.")
	}
	return p, nil
}

func readablePart(db *idbdump.Database) *idbdump.Database {
	readable := *db
	readable.Damage = nil
	readable.Stores = slices.Clone(db.Stores)
	isUnreadable := func(row idbdump.Row) bool { return row.Value.Kind == idbdump.Unreadable }
	for i, store := range readable.Stores {
		if slices.ContainsFunc(store.Rows, isUnreadable) {
			readable.Stores[i].Rows = slices.DeleteFunc(slices.Clone(store.Rows), isUnreadable)
		}
	}
	return &readable
}

// Step adds a sentence to p.Steps.
func (p *Plan) Step(format string, args ...any) {
	p.Steps = append(p.Steps, fmt.Sprintf(format, args...))
}

// Lose adds a sentence to p.Losses.
func (p *Plan) Lose(format string, args ...any) {
	p.Losses = append(p.Losses, fmt.Sprintf(format, args...))
}

// Caution adds a sentence to p.Cautions.
func (p *Plan) Caution(format string, args ...any) {
	p.Cautions = append(p.Cautions, fmt.Sprintf(format, args...))
}

// advise adds a caution that has a next step.
func (p *Plan) advise(note inspect.Note) {
	p.Cautions = append(p.Cautions, note.Text)
	p.Advice = append(p.Advice, note)
}

// cautionOnce adds a caution unless the plan has it already. A repair can run in several rounds (see maxRepairRounds),
// and would add the same caution in each.
func (p *Plan) cautionOnce(text string) {
	if !slices.Contains(p.Cautions, text) {
		p.Cautions = append(p.Cautions, text)
	}
}

// Include adds a proposed repair to the plan. The proposal must have been made for p.After.
func (p *Plan) Include(proposal inspect.Proposal) {
	p.After = proposal.After
	p.Steps = append(p.Steps, proposal.Steps...)
	p.Losses = append(p.Losses, proposal.Losses...)
	// There can be a caution for each of very many rows, and cautionOnce would go through them all each time.
	isGiven := map[string]bool{}
	for _, text := range p.Cautions {
		isGiven[text] = true
	}
	for _, text := range proposal.Cautions {
		if !isGiven[text] {
			p.Cautions = append(p.Cautions, text)
		}
		isGiven[text] = true
	}
	if proposal.CloseTabs != "" {
		p.Edit.Alone = proposal.CloseTabs
	}
	if len(proposal.RemoveItems) > 0 {
		items := maps.Clone(proposal.RemoveItems)
		maps.Copy(items, p.Edit.RemoveItems)
		p.Edit.RemoveItems = items
		p.Edit.DropLeases = items // deprecated, but older programs read it
	}
}

// CautionUnrepaired adds a caution for each error and warning among the findings that the plan leaves.
func (p *Plan) CautionUnrepaired(findings []inspect.Finding) {
	for _, f := range findings {
		switch {
		case f.Severity == inspect.Info:
		case f.Remedy == inspect.NoRemedy:
			p.Caution("The finding %s stays, because it has no repair. %s", f.ID, f.Message)
		default:
			p.advise(inspect.Note{
				Text:    fmt.Sprintf("The finding %s is not repaired by this change. %s", f.ID, f.Message),
				Next:    inspect.ActionRepair,
				Finding: f.ID,
			})
		}
	}
}

// Empty reports whether there is nothing to write. A plan for a damaged database is never empty, because writing the
// database again is what removes the damage.
func (p *Plan) Empty() bool { return p.Edit.Empty() && len(p.Before.Damage) == 0 }

// BuildEdit sets p.Edit to the edit that turns p.Before into p.After. It then sets p.After to the result of
// applying that edit, so that whatever is verified afterwards is what will really be written.
func (p *Plan) BuildEdit() (err error) {
	edit := idbdump.Diff(p.Before, p.After)
	edit.Alone = p.Edit.Alone
	edit.RemoveItems = p.Edit.RemoveItems
	edit.DropLeases = p.Edit.DropLeases // deprecated, but older programs set it
	p.Edit = edit
	if p.Empty() {
		p.Edit.Alone = ""
		p.Steps, p.Losses = nil, nil
	}
	p.After, err = edit.Apply(p.Before)
	return err
}

// checkCanAlterStores fails if an object store would have to be added or altered in a running browser.
// A page can do that only while it raises the database's version.
func (p *Plan) checkCanAlterStores(options Options, newVersion uint64) error {
	if options.Shared && newVersion <= p.Before.Version {
		return fault.Errorf(idbdump.ErrUsage, "a running browser cannot add or alter an object store at version %d. "+
			"Close the browser, and make the change in its profile", p.Before.Version)
	}
	return nil
}
