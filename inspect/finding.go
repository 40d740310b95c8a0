package inspect

import (
	"cmp"
	"slices"
	"strings"

	"recached/idbdump"
	"recached/internal/words"
)

// A Severity says how much a finding matters.
type Severity string

// The severities, gravest first.
const (
	// Error means that a write is being lost, or that a reload shows something wrong.
	Error Severity = "error"
	// Warning means that a write may be lost, or that the cache slows the app down.
	Warning Severity = "warning"
	// Info is worth knowing, and also occurs in a healthy cache.
	Info Severity = "info"
)

// A Remedy says whether a finding has a repair, and when that runs.
type Remedy string

// Whether and when a finding is repaired.
const (
	// Automatic repairs are certain and lose nothing, so they run by default. If the user names findings or writes to
	// deal with, only those are dealt with.
	Automatic Remedy = "automatic"
	// ByName repairs discard something or need a decision, so they run only when the user names the finding.
	ByName Remedy = "by-name"
	// NoRemedy means that there is no repair.
	NoRemedy Remedy = "none"
)

// A Finding is one problem or notable fact, with all the rows that show it.
// The [Definition] with the same ID explains it. Message, Symptom and Advice are whole sentences.
type Finding struct {
	ID       string   `json:"id"`
	Severity Severity `json:"severity"`
	// Certain is set if the rows prove the finding, and unset if they only suggest it.
	// Rows never prove which writes a server has already run.
	Certain bool       `json:"certain"`
	Rows    []Evidence `json:"rows"`
	// Message says what happened.
	Message string `json:"message"`
	// Symptom is what the app's user would notice.
	Symptom string `json:"symptom"`
	Remedy  Remedy `json:"repair"`
	// Discards is set if the repair throws away a write, or what a row holds, instead of putting it right.
	Discards bool `json:"discards"`
	// Advice says what the repair does, or what to do where there is none.
	Advice string `json:"advice"`
	// Order is set if the outbox is in the wrong order. It lists the positions of all pending writes,
	// in the order in which they should be sent.
	Order []int `json:"-"`
	// Next lists what the user can do, most useful first. If the first action is [ActionRepair], [ActionMigrate],
	// [ActionCompact] or [ActionExport], it is the answer to the finding. Other actions are only suggestions.
	Next []Action `json:"-"`
	// Run is the arguments of the recached command that deals with the finding, or nil.
	//
	// Deprecated: Use Next.
	Run []string `json:"-"`
	// AltersStores is set if the repair adds an object store, which cannot be done in a running browser.
	AltersStores bool `json:"-"`
}

// Evidence names a row that shows a finding.
type Evidence struct {
	Store string      `json:"store"`
	Key   idbdump.Key `json:"key"`
}

// Ranked sorts findings gravest first, and returns them. It also completes each one: an empty Remedy
// becomes [NoRemedy], and a finding that has a repair gets [ActionRepair] as its first next step.
func Ranked(findings []Finding) []Finding {
	for i := range findings {
		f := &findings[i]
		f.Remedy = cmp.Or(f.Remedy, NoRemedy)
		if f.Remedy != NoRemedy && !slices.Contains(f.Next, ActionRepair) {
			f.Next = slices.Concat([]Action{ActionRepair}, f.Next)
		}
		f.fillDeprecatedFields()
	}
	gravestFirst := []Severity{Error, Warning, Info}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return slices.Index(gravestFirst, a.Severity) - slices.Index(gravestFirst, b.Severity)
	})
	return findings
}

// IsPossibleLoss reports whether a finding is only info because the rows cannot prove it, and yet is about writes that
// may be lost, or would be at the next reload.
func (f Finding) IsPossibleLoss() bool {
	return f.Severity == Info && (f.ID == "write-lost" || f.ID == "reload-drops-writes")
}

// CountProblems counts the findings that are errors or warnings.
func CountProblems(findings []Finding) int {
	problems := 0
	for _, f := range findings {
		if f.Severity != Info {
			problems++
		}
	}
	return problems
}

// Verdict sums up findings that are sorted gravest first. If none is a problem, it adds waiting,
// which says what is still to be sent, as in "2 writes wait for the server".
func Verdict(findings []Finding, waiting string) string {
	problems := CountProblems(findings)
	if problems == 0 {
		return "No problems found; " + waiting + "."
	}
	label := "Warning"
	if findings[0].Severity == Error {
		label = "Error"
	}
	verdict := label + ": " + strings.TrimSuffix(findings[0].Message, ".") + "."
	others := problems - 1
	if others > 0 {
		verdict += " There " + words.Pick(others, "is ", "are ") + words.Count(others, "more problem") + "."
	}
	return verdict
}
