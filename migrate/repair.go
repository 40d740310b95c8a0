package migrate

import (
	"fmt"
	"slices"
	"strings"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/fault"
	"recached/replay"
)

// A Choice narrows a repair. With neither field set, all automatic repairs run.
type Choice struct {
	// Fix names the findings to mend, including those that need a name.
	Fix []string
	// Drop names pending writes to remove: WIRE_ID, CLIENT:WIRE_ID, or a row's key in JSON.
	Drop []string
}

// Wants reports whether the choice covers a finding.
func (c Choice) Wants(f inspect.Finding) bool {
	if len(c.Fix)+len(c.Drop) == 0 {
		return f.Remedy == inspect.Automatic
	}
	return f.Remedy != inspect.NoRemedy && slices.Contains(c.Fix, f.ID)
}

// Validate fails if the choice names a finding that is not among those that can be mended.
func (c Choice) Validate(mendable []string) error {
	for _, id := range c.Fix {
		if !slices.Contains(mendable, id) {
			return fault.Errorf(idbdump.ErrUsage, "there is no repair for %q; --fix takes %s", id, strings.Join(slices.Sorted(slices.Values(mendable)), ", "))
		}
	}
	return nil
}

// Leaves cautions about each error and warning that the plan does not mend.
func (p *Plan) Leaves(findings []inspect.Finding) {
	for _, f := range findings {
		switch {
		case f.Severity == inspect.Info:
		case f.Remedy == inspect.NoRemedy:
			p.Caution("Not mended, as it has no repair: %s (%s).", f.Message, f.ID)
		default:
			p.Caution("Not mended without --fix %s: %s.", f.ID, f.Message)
		}
	}
}

// A mender changes a draft, one finding at a time. Cache is the draft as it stands.
type mender struct {
	*draft
	*replay.Cache
}

// mends run in this order. The outbox comes first, while the log still shows what happened.
var mends = []struct {
	id   string
	mend func(mender, inspect.Finding)
}{
	{"store-missing", mender.addStores},
	{"outbox-duplicate", mender.dropCopies},
	{"frame-too-large", mender.dropWrites},
	{"frame-refused", mender.dropWrites},
	{"queued-pubsub", mender.dropWrites},
	{"stale-write", mender.dropStale},
	{"outbox-id-order", mender.orderClients},
	{"outbox-tab-order", mender.orderTabs},
	{"snapshot-over-write", mender.moveAfterSnapshot},
	{"doubled-list", mender.undouble},
	{"expired-base", mender.repeatDeadlines},
	{"expiring-base", mender.repeatDeadlines},
	{"relative-ttl", mender.pinDeadlines},
	{"wal-row-unusable", mender.dropUnusable},
	{"clock-ahead", mender.lowerTimes},
	{"wide-rows", mender.narrow},
	{"mobile-identity", mender.renewIdentity},
	{"mobile-row-unusable", mender.dropEntries},
}

// mendRounds bounds how often the repairs run, since one can uncover work for another.
const mendRounds = 4

// Repair mends findings.
func Repair(db *idbdump.Database, options Options, choice Choice) (*Plan, error) {
	var mendable []string
	for _, m := range mends {
		mendable = append(mendable, m.id)
	}
	if err := choice.Validate(mendable); err != nil {
		return nil, err
	}
	d, err := begin(db, options)
	if err != nil {
		return nil, err
	}
	if slices.Contains(choice.Fix, "store-missing") && len(replay.MissingStores(db)) > 0 {
		if err := d.allowSchemaChange(options, db.Version); err != nil {
			return nil, err
		}
	}
	m := mender{d, d.old}
	if err := m.dropChosen(choice.Drop); err != nil {
		return nil, err
	}
	if m.Mobile && slices.Contains(choice.Fix, "mobile-identity") { // a cloned file shows nothing by itself
		m.renewIdentity(inspect.Finding{})
	}
	findings := m.recheck()
	for range mendRounds {
		for _, next := range mends {
			if i := slices.IndexFunc(findings, func(f inspect.Finding) bool { return f.ID == next.id && choice.Wants(f) }); i >= 0 {
				next.mend(m, findings[i])
				findings = m.recheck()
			}
		}
	}
	d.Leaves(slices.DeleteFunc(findings, func(f inspect.Finding) bool { return f.AltersStores && choice.Wants(f) }))
	return d.finish()
}

func (m *mender) recheck() []inspect.Finding {
	if m.DB != m.After {
		m.Cache = replay.Load(m.After, m.Options.At)
	}
	return inspect.Check(m.Cache, inspect.Options{})
}

func (m mender) addStores(f inspect.Finding) {
	if m.Shared {
		m.cautionOnce("Not mended: %s (%s). A page cannot add a store at this version, so close the browser and repair its profile.", f.Message, f.ID)
		return
	}
	for _, store := range replay.MissingStores(m.After) {
		m.After = m.After.With(store, nil)
		m.Step("Add the %s store, empty.", store)
	}
}

// cautionOnce is for a repair that leaves part of its finding, and so runs in every round.
func (m mender) cautionOnce(format string, args ...any) {
	if !slices.Contains(m.Cautions, fmt.Sprintf(format, args...)) {
		m.Caution(format, args...)
	}
}

// remove deletes rows, and returns how many.
func (m mender) remove(store string, rows []inspect.Evidence) int {
	doomed := map[idbdump.Key]bool{}
	for _, row := range rows {
		doomed[row.Key] = true
	}
	m.replace(store, slices.DeleteFunc(slices.Clone(m.After.Rows(store)), func(row idbdump.Row) bool { return doomed[row.Key] }))
	return len(doomed)
}

// position returns where a row is in its store, and so in Log, Pending or Entries.
func (m mender) position(row inspect.Evidence) int {
	i, _ := slices.BinarySearchFunc(m.DB.Rows(row.Store), row.Key, func(r idbdump.Row, key idbdump.Key) int { return strings.Compare(string(r.Key), string(key)) })
	return i
}
