package inspect_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"recached/inspect"
	"recached/inspect/holdsend"
	"recached/internal/testtools/findingtest"
	"recached/internal/testtools/sim"
	"recached/replay"
)

func TestEveryDefinitionIsCompleteAndHasACase(t *testing.T) {
	var findings []inspect.Finding
	for _, hazard := range sim.Hazards() {
		findings = append(findings, inspect.Check(replay.Load(hazard.Has, sim.At), inspect.Options{})...)
	}
	for _, c := range slices.Concat(casesWithOptions(), mobileCases(), serverCases()) {
		findings = append(findings, inspect.Check(replay.Load(c.db, sim.At), c.options)...)
	}
	findingtest.CheckDefinitions(t, inspect.Definitions(), findings)
}

func TestIDsAreUniqueAndTextsReferOnlyToRealOnes(t *testing.T) {
	definitions := slices.Concat(inspect.Definitions(), holdsend.Definitions())
	isID := map[string]bool{}
	for _, d := range definitions {
		if isID[d.ID] {
			t.Errorf("%s is defined twice", d.ID)
		}
		isID[d.ID] = true
	}
	reference := regexp.MustCompile(`\(see\s+([^)]+)\)`)
	for _, d := range definitions {
		for _, match := range reference.FindAllStringSubmatch(d.Explanation+d.Example+d.Repair, -1) {
			for word := range strings.FieldsSeq(match[1]) {
				if word != "and" && !isID[word] {
					t.Errorf("%s refers to %q, which is no finding", d.ID, word)
				}
			}
		}
	}
}
