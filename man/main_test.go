package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"recached/internal/manual"
)

func readFiles(t *testing.T, pattern string) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob(pattern)
	contents := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		contents[filepath.Base(path)] = string(text)
	}
	if len(contents) == 0 {
		t.Fatalf("no file matches %s", pattern)
	}
	return contents
}

func TestTheCommittedPagesAreWhatTheHelpGives(t *testing.T) {
	manFolder, docsFolder := t.TempDir(), t.TempDir()
	if err := generate(manFolder, docsFolder); err != nil {
		t.Fatal(err)
	}
	wantMan, committedMan := readFiles(t, filepath.Join(manFolder, "*")), readFiles(t, "*.[17]")
	if len(committedMan) != len(wantMan) {
		t.Errorf("there are %d man pages, want %d", len(committedMan), len(wantMan))
	}
	compare := func(committed, want map[string]string) {
		for name, text := range want {
			if committed[name] != text {
				t.Errorf("%s is out of date; run `go run ./man`", name)
			}
		}
	}
	compare(committedMan, wantMan)
	compare(readFiles(t, "../docs/*.md"), readFiles(t, filepath.Join(docsFolder, "*")))
}

func TestHelpTextIsNotReadAsMarkdown(t *testing.T) {
	page := manual.Page{Name: "topic", Sections: []manual.Section{{
		Text:    "Watch a:* and b:*.\n\n    SET a:* <b>",
		Entries: []manual.Entry{{Term: "pipe", Meaning: "a|b"}},
	}}}
	got := docsMarkdown(page, nil)
	for _, want := range []string{`Watch a:\* and b:\*.`, "```\nSET a:* <b>\n```", `| **pipe** | a\|b |`} {
		if !strings.Contains(got, want) {
			t.Errorf("the page lacks %q:\n%s", want, got)
		}
	}
}
