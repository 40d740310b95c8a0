package cmd

import (
	"fmt"
	"slices"

	"recached/inspect"
	"recached/internal/manual"
)

const findingsIntroduction = `A finding is one thing that "recached check" has noticed about a cache. Its severity
says how much it matters. An error means that a write is being lost, or that a
reload shows something wrong. A warning means that this may be so, or that the
cache is slow or large. Both make check exit with code 3. Info also occurs in a
healthy cache.

A finding is "certain" if the stored rows prove it, and "not certain" if they only
suggest it. No row can prove what the server has already received.

A plain "recached repair" makes the repairs that are certain and lose nothing. A
repair that discards something, or that needs your decision, runs only if you name
it with --fix. For your own cache, check prints the exact command.

"recached help ID" explains one finding, with an example.`

// findingsPage lists every finding, under the kinds of cache that can have it.
func findingsPage(all kinds) manual.Page {
	page := manual.Page{
		Name:     "findings",
		Title:    "Everything that check can find",
		Sections: []manual.Section{{Text: findingsIntroduction}},
	}
	for _, group := range groupFindings(all) {
		section := manual.Section{Heading: "In " + group.title}
		for _, definition := range group.definitions {
			section.Entries = append(section.Entries, manual.Entry{Term: definition.ID, Meaning: definition.Title})
		}
		page.Sections = append(page.Sections, section)
	}
	return page
}

// A findingGroup is one section of the list of findings. Kinds of cache that have the same name, as the browser's and
// the mobile one do, have the same findings and share a group.
type findingGroup struct {
	name, title string
	definitions []inspect.Definition
}

// groupFindings groups the findings by kind of cache. It goes through the kinds backwards, so that the most common
// one, the browser's cache, comes first.
func groupFindings(all kinds) (groups []findingGroup) {
	for _, k := range slices.Backward(all) {
		if i := slices.IndexFunc(groups, func(group findingGroup) bool { return group.name == k.name }); i >= 0 {
			groups[i].title += " or " + k.title
		} else {
			groups = append(groups, findingGroup{name: k.name, title: k.title, definitions: k.findings})
		}
	}
	return groups
}

func findingPages(all kinds) (pages []manual.Page) {
	for _, group := range groupFindings(all) {
		for _, definition := range group.definitions {
			pages = append(pages, findingPage(definition))
		}
	}
	return pages
}

func findingPage(definition inspect.Definition) manual.Page {
	page := manual.Page{
		Name:  definition.ID,
		Title: definition.Title,
		Sections: []manual.Section{
			{Text: fmt.Sprintf("Highest severity: %s.\n\n%s", definition.Severity, definition.Explanation)},
			{Heading: "Example", Text: definition.Example},
			{Heading: "What to do", Text: definition.Repair},
		},
	}
	// --fix also accepts a repair that would run without it. It then makes only that repair.
	if definition.Remedy == inspect.Automatic || definition.Remedy == inspect.ByName {
		command := "    recached repair TARGET --fix " + definition.ID
		page.Sections = append(page.Sections, manual.Section{Heading: "To make this repair", Text: command})
	}
	return page
}
