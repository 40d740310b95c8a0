// Package report holds the result of each command as plain data. Every output format is rendered
// from these values, so nothing here knows of terminals, and nothing needs the cache to be read again.
//
// The JSON tags are the output of --json, which programs rely on. A field tagged "-" is for the other formats.
package report

import (
	"time"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/manual"
)

// A Report is a pointer to one of the results in this package.
type Report interface{ isReport() }

func (*Change) isReport()  {}
func (*Check) isReport()   {}
func (*Diff) isReport()    {}
func (*Explain) isReport() {}
func (*Export) isReport()  {}
func (*Failure) isReport() {}
func (*Flush) isReport()   {}
func (*Help) isReport()    {}
func (*Inspect) isReport() {}
func (*Items) isReport()   {}
func (*List) isReport()    {}
func (*Recover) isReport() {}
func (*Replay) isReport()  {}
func (*Script) isReport()  {}
func (*Send) isReport()    {}

// A Header says which cache was read, and whether all of it was understood.
type Header struct {
	// Kind is "recached" or "holdsend".
	Kind      string `json:"kind"`
	Origin    string `json:"origin"`
	Partition string `json:"partition,omitempty"`
	Database  string `json:"database"`
	Storage   string `json:"storage"`
	DiskBytes int64  `json:"disk_bytes"`
	// At is the time being checked, which decides what has expired and how old each write is.
	At time.Time `json:"at"`
	// Until is nil unless the user asked for the cache as it was at an earlier time.
	Until    *inspect.Past `json:"until,omitzero"`
	Complete bool          `json:"complete"`
	// Unknown lists the reasons why the result is not complete.
	Unknown  []string `json:"unknown"`
	Warnings []string `json:"warnings"`
	// Caveats are reasons why this copy may differ from the device's cache, although no damage was found.
	Caveats []string `json:"caveats,omitempty"`
	// Server is nil unless the user said something about the server.
	Server *Server `json:"server,omitzero"`
}

// A Verdict sums up the findings on a cache.
type Verdict struct {
	Text string `json:"verdict"`
	// Problems are the ids of the errors and warnings.
	Problems []string `json:"problems"`
	// NotChecked says what the checks could not see.
	NotChecked string `json:"not_checked"`
	// Worst is the severity of the gravest problem, and CheckCommand the command that shows them all.
	// Both are empty if there are no problems.
	Worst        inspect.Severity `json:"-"`
	CheckCommand string           `json:"-"`
}

// NewVerdict sums up findings, which are sorted gravest first. waiting says how much is still to be sent.
func NewVerdict(findings []inspect.Finding, waiting, notChecked, checkCommand string) Verdict {
	verdict := Verdict{Text: inspect.Verdict(findings, waiting), NotChecked: notChecked}
	for _, finding := range findings[:inspect.CountProblems(findings)] {
		verdict.Problems = append(verdict.Problems, finding.ID)
	}
	if len(verdict.Problems) > 0 {
		verdict.Worst = findings[0].Severity
		verdict.CheckCommand = checkCommand
	}
	return verdict
}

// Durability is what a running browser says about the origin's storage. A field is nil if the page cannot tell.
type Durability struct {
	Persistent *bool  `json:"persistent"`
	Usage      *int64 `json:"usage_bytes"`
	Quota      *int64 `json:"quota_bytes"`
}

// NewDurability returns nil unless the database was read from a running browser.
func NewDurability(db *idbdump.Database) *Durability {
	if db.Page == nil {
		return nil
	}
	return &Durability{Persistent: db.Page.Persistent, Usage: db.Page.Usage, Quota: db.Page.Quota}
}

// A Failure is an error as the user sees it.
type Failure struct {
	Message string   `json:"error"`
	Details []string `json:"details,omitempty"`
	// Choices, if set, are the Details as text shows them: quoted for the shell, so that they can be pasted.
	Choices  []string `json:"-"`
	ExitCode int      `json:"exit_code"`
	// Next is a command to run, if the message refers to one.
	Next string `json:"next,omitempty"`
}

// Help is one topic of the help.
type Help struct {
	manual.Page `json:",inline"`
}
