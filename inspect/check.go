// Package inspect reports on a replayed cache: what it holds, what is wrong with it, why a key
// has its value, how it differs from another, and a copy that is safe to share. It changes nothing.
package inspect

import (
	"cmp"
	"fmt"
	"slices"

	"recached/idbdump"
	"recached/internal/words"
	"recached/replay"
)

// A Severity says how much a finding matters.
type Severity string

// The severities. A sound cache has findings of none but Info.
const (
	// Error means that a write is being lost, or that a reload shows something wrong.
	Error Severity = "error"
	// Warning means that one may be, or that the cache is costly.
	Warning Severity = "warning"
	Info    Severity = "info"
)

// A Remedy says whether repair mends a finding.
type Remedy string

// The remedies.
const (
	// Automatic repairs are certain and lose nothing.
	Automatic Remedy = "automatic"
	// ByName repairs discard something or need a decision.
	ByName   Remedy = "by-name"
	NoRemedy Remedy = "none"
)

// A Finding is one condition, with all the rows that show it. docs/findings.md has an entry for each ID.
type Finding struct {
	ID       string   `json:"id"`
	Severity Severity `json:"severity"`
	// Certain means that the rows prove the condition. They never prove what a server has applied.
	Certain bool       `json:"certain"`
	Rows    []Evidence `json:"rows"`
	Message string     `json:"message"`
	// Symptom is what the app's user would notice.
	Symptom string `json:"symptom"`
	Remedy  Remedy `json:"repair"`
	// Advice says what the repair does, or what to do where there is none.
	Advice string `json:"advice"`
	// Order is the positions in the outbox, in the order that mends it, for a finding about order.
	Order []int `json:"-"`
	// Next is what the user can do, most useful first. If the first is [ActionRepair], [ActionMigrate],
	// [ActionCompact] or [ActionExport], doing that deals with the finding.
	Next []Action `json:"-"`
	// Run is the arguments of the recached command that deals with the finding, or nil.
	//
	// Deprecated: Use Next.
	Run []string `json:"-"`
	// AltersStores is set if the repair adds a store, which neither a running browser nor a script can do.
	AltersStores bool `json:"-"`
}

// Evidence names a row.
type Evidence struct {
	Store string      `json:"store"`
	Key   idbdump.Key `json:"key"`
}

// Options are what rows cannot show.
type Options struct {
	// OutboxCap is the app's limit on pending writes, or 0 for the default.
	OutboxCap int
	// Server is what the server holds, or nil.
	Server      replay.State
	LiveQueries []string
}

// checks are in the order in which findings of one severity are shown.
var checks = []func(*checker){
	unreadableRows, missingStores, idOrder, idClash, tabOrder, duplicates, tooLarge, refusedFrames, mobileIdentity,
	doubledLists, expiredBases, unusableRows, unusableEntries, snapshotOverWrite, clockAhead, hiddenWrites,
	serverDiffers, outboxFull, wideRows, relativeTTLs, queuedMessages, mangledText, logSize,
	unsafeReload, staleWrites, withoutTwins, legacyRows, olderEpochs,
}

type checker struct {
	*replay.Cache
	Options
	forecast replay.Forecast
	findings []Finding
	// tails are the keys that hold more than what one SET without a relative expiry gave them.
	tails []tail
}

// A tail is the end of a key's history: from its last SET or DEL that was applied.
type tail struct {
	key  string
	rows []int32
}

// Check returns the findings on a cache, gravest first.
func Check(c *replay.Cache, options Options) []Finding {
	options.OutboxCap = cmp.Or(options.OutboxCap, replay.OutboxCap)
	k := &checker{Cache: c, Options: options, forecast: c.Reconnect(nil)}
	for key, history := range c.Histories() {
		if rows := k.sinceReplaced(history); len(rows) > 1 || c.Log[rows[0]].Relative {
			k.tails = append(k.tails, tail{key, rows})
		}
	}
	for _, check := range checks {
		check(k)
	}
	return Ranked(k.findings)
}

// Ranked sorts findings gravest first, and fills in the Remedy and the Run that each implies.
func Ranked(findings []Finding) []Finding {
	for i := range findings {
		switch f := &findings[i]; {
		case f.Remedy == "":
			f.Remedy = NoRemedy
		case f.Run != nil:
		case f.Remedy == Automatic:
			f.Run = []string{"repair"}
		case f.Remedy == ByName:
			f.Run = []string{"repair", "--fix", f.ID}
		}
		if f := &findings[i]; f.Run != nil && f.Next == nil {
			f.Next = []Action{Action(f.Run[0])}
		}
	}
	order := []Severity{Error, Warning, Info}
	slices.SortStableFunc(findings, func(a, b Finding) int { return slices.Index(order, a.Severity) - slices.Index(order, b.Severity) })
	return findings
}

// CountProblems counts the findings that are errors or warnings.
func CountProblems(findings []Finding) (n int) {
	for _, f := range findings {
		if f.Severity != Info {
			n++
		}
	}
	return n
}

// Verdict sums up ranked findings in one line. waiting says what is still to be sent.
func Verdict(findings []Finding, waiting string) string {
	alarms := CountProblems(findings)
	if alarms == 0 {
		return "No problems found; " + waiting + "."
	}
	verdict := map[Severity]string{Error: "Error", Warning: "Warning"}[findings[0].Severity] + ": " + findings[0].Message
	if alarms > 1 {
		verdict += fmt.Sprintf(" (and %s)", words.Count(alarms-1, "more problem"))
	}
	return verdict + "."
}

// report adds a finding, unless it has no rows.
func (k *checker) report(f Finding, format string, args ...any) {
	if len(f.Rows) > 0 {
		k.reportAnyway(f, format, args...)
	}
}

func (k *checker) reportAnyway(f Finding, format string, args ...any) {
	f.Message = fmt.Sprintf(format, args...)
	k.findings = append(k.findings, f)
}

func (k *checker) write(i int) Evidence  { return Evidence{replay.Outbox, k.Pending[i].Key} }
func (k *checker) record(i int) Evidence { return Evidence{replay.WAL, k.Log[i].Key} }

// writes returns the pending writes that pass a test.
func (k *checker) writes(test func(i int, w *replay.Write) bool) (rows []Evidence) {
	for i := range k.Pending {
		if test(i, &k.Pending[i]) {
			rows = append(rows, k.write(i))
		}
	}
	return rows
}

// records returns the log rows that pass a test.
func (k *checker) records(test func(r *replay.Record) bool) (rows []Evidence) {
	for i := range k.Log {
		if test(&k.Log[i]) {
			rows = append(rows, k.record(i))
		}
	}
	return rows
}

// sinceReplaced returns the rows of a key's tail.
func (k *checker) sinceReplaced(history []int32) []int32 {
	for n, i := range slices.Backward(history) {
		if r := &k.Log[i]; r.Outcome == replay.Applied && (r.Name == "SET" || r.Name == "DEL") {
			return history[n:]
		}
	}
	return history
}

// subject phrases the first few keys of a finding with a verb that agrees.
func subject(keys []string, one, several string) string {
	return words.Some(keys) + " " + words.Pick(len(keys), one, several)
}
