// Man writes the man pages, docs/glossary.md and docs/findings.md from the program's own help.
// Run it from the repository's root.
package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/cpuguy83/go-md2man/v2/md2man"
	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra/doc"

	"recached/cmd"
	"recached/internal/manual"
)

func main() {
	if err := generate("man", "docs"); err != nil {
		log.Fatal(err)
	}
}

// manualHeader has a fixed date, so that a page changes only when its text does.
func manualHeader(section string) *doc.GenManHeader {
	date := time.Date(2026, time.December, 1, 0, 0, 0, 0, time.UTC)
	return &doc.GenManHeader{Section: section, Date: &date, Source: "recached", Manual: "recached manual"}
}

func generate(manFolder, docsFolder string) error {
	if err := doc.GenManTree(cmd.Root(), manualHeader("1"), manFolder); err != nil {
		return err
	}
	glossary, err := helpPage("glossary")
	if err != nil {
		return err
	}
	if err := writeTopic(manFolder, docsFolder, glossary, nil); err != nil {
		return err
	}
	index, err := helpPage("findings")
	if err != nil {
		return err
	}
	findings, err := listedPages(index)
	if err != nil {
		return err
	}
	return writeTopic(manFolder, docsFolder, index, findings)
}

func helpPage(name string) (page manual.Page, err error) {
	var output bytes.Buffer
	env := cmd.Environment{Stdout: &output, Stderr: &output}
	if code := cmd.Run(context.Background(), env, "help", name, "--json"); code != 0 {
		return page, fmt.Errorf("help %s: %s", name, &output)
	}
	err = json.Unmarshal(output.Bytes(), &page)
	return page, err
}

// listedPages returns the page of each entry in an index.
func listedPages(index manual.Page) (pages []manual.Page, _ error) {
	for _, section := range index.Sections {
		for _, entry := range section.Entries {
			page, err := helpPage(entry.Term)
			if err != nil {
				return nil, err
			}
			pages = append(pages, page)
		}
	}
	return pages, nil
}

// writeTopic writes a page, followed by its subpages, both as a man page and as a page of the docs.
func writeTopic(manFolder, docsFolder string, page manual.Page, subpages []manual.Page) error {
	manPage := md2man.Render([]byte(manMarkdown(manualHeader("7"), page, subpages)))
	if err := os.WriteFile(filepath.Join(manFolder, "recached-"+page.Name+".7"), manPage, 0o644); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(docsFolder, page.Name+".md"), []byte(docsMarkdown(page, subpages)), 0o644)
}
