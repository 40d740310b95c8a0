// Package findingtest holds the tests that every list of findings must pass, whatever kind of database it is for.
package findingtest

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"recached/inspect"
)

const (
	maxTitleLength = 59
	// maxVerbatimLength keeps an indented line, which is never wrapped, within a terminal's 80 columns.
	maxVerbatimLength = 76
)

var (
	sentences = regexp.MustCompile(`(?s)^[A-Z0-9].*\.$`)
	// flagOrMarkup matches what only the program around the library may put into a text.
	flagOrMarkup = regexp.MustCompile("(^|\\s)--?[a-z]{4}|`|recached [a-z]")
)

// CheckDefinitions fails the test unless every definition is complete, and agrees with the findings that have its id.
// There must be at least one for each.
func CheckDefinitions(t *testing.T, definitions []inspect.Definition, findings []inspect.Finding) {
	t.Helper()
	for _, d := range definitions {
		checkTexts(t, d)
		own := slices.DeleteFunc(slices.Clone(findings), func(f inspect.Finding) bool { return f.ID != d.ID })
		if len(own) == 0 {
			t.Errorf("%s: no test case has this finding", d.ID)
			continue
		}
		if gravest := inspect.Ranked(own)[0].Severity; gravest != d.Severity {
			t.Errorf("%s: its gravest case is %q, but it is defined as %q", d.ID, gravest, d.Severity)
		}
		if !slices.ContainsFunc(own, func(f inspect.Finding) bool { return f.Remedy == d.Remedy }) {
			t.Errorf("%s: no case has the remedy %q", d.ID, d.Remedy)
		}
		for _, f := range own {
			for _, text := range []string{f.Message, f.Symptom, f.Advice} {
				if !sentences.MatchString(text) || flagOrMarkup.MatchString(text) {
					t.Errorf("%s: %q is not whole, plain sentences", d.ID, text)
				}
			}
		}
	}
}

func checkTexts(t *testing.T, d inspect.Definition) {
	t.Helper()
	if d.Title == "" || len(d.Title) > maxTitleLength || strings.HasSuffix(d.Title, ".") {
		t.Errorf("%s: the title %q is empty or too long, or has a full stop", d.ID, d.Title)
	}
	if !sentences.MatchString(d.Explanation) || !sentences.MatchString(d.Repair) || d.Example == "" {
		t.Errorf("%s: its explanation, example or repair is missing, or is not whole sentences", d.ID)
	}
	for line := range strings.SplitSeq(d.Explanation+"\n"+d.Example+"\n"+d.Repair, "\n") {
		if flagOrMarkup.MatchString(line) {
			t.Errorf("%s: %q has a flag, a command or markup", d.ID, line)
		}
		if strings.HasPrefix(line, " ") && utf8.RuneCountInString(line) > maxVerbatimLength {
			t.Errorf("%s: the indented line %q is too long", d.ID, line)
		}
	}
}
