package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra/doc"

	"recached/internal/manual"
)

// docsMarkdown returns a page of the docs. If there are subpages, the page's entries link to them.
func docsMarkdown(page manual.Page, subpages []manual.Page) string {
	var out strings.Builder
	fmt.Fprintf(&out, "<!-- Made by `go run ./man` from `recached help %s`. Do not edit. -->\n\n", page.Name)
	fmt.Fprintf(&out, "# %s\n\n", strings.ToUpper(page.Name[:1])+page.Name[1:])
	for _, section := range page.Sections {
		writeText(&out, "##", section)
		if len(section.Entries) == 0 {
			continue
		}
		out.WriteString("| Name | Meaning |\n|---|---|\n")
		for _, entry := range section.Entries {
			term := "**" + entry.Term + "**"
			if subpages != nil {
				term = fmt.Sprintf("[`%s`](#%[1]s)", entry.Term)
			}
			fmt.Fprintf(&out, "| %s | %s |\n", term, escape(entry.Meaning))
		}
		out.WriteString("\n")
	}
	for _, subpage := range subpages {
		writeSubpage(&out, "##", subpage)
	}
	return strings.TrimSuffix(out.String(), "\n")
}

// manMarkdown returns the Markdown from which md2man makes a man page.
func manMarkdown(header *doc.GenManHeader, page manual.Page, subpages []manual.Page) string {
	var out strings.Builder
	name := "recached-" + page.Name
	fmt.Fprintf(&out, "%% %q %q %q %q %q\n",
		strings.ToUpper(name), header.Section, header.Date.Format("Jan 2006"), header.Source, header.Manual)
	fmt.Fprintf(&out, "# NAME\n%s - %s\n\n# DESCRIPTION\n", name, page.Title)
	for _, section := range page.Sections {
		section.Heading = strings.ToUpper(section.Heading)
		writeText(&out, "#", section)
		for _, entry := range section.Entries {
			fmt.Fprintf(&out, "**%s**\n: %s\n\n", entry.Term, escape(entry.Meaning))
		}
	}
	for _, subpage := range subpages {
		writeSubpage(&out, "#", subpage)
	}
	out.WriteString("# SEE ALSO\n**recached(1)**, **recached-check(1)**, **recached-repair(1)**\n")
	return out.String()
}

// writeSubpage writes a page under a heading that starts with headingMark. Its sections get no headings of their own.
func writeSubpage(out *strings.Builder, headingMark string, page manual.Page) {
	fmt.Fprintf(out, "%s %s\n\n**%s.**\n\n", headingMark, page.Name, escape(page.Title))
	for _, section := range page.Sections {
		if section.Heading != "" {
			fmt.Fprintf(out, "*%s*\n\n", section.Heading)
		}
		writeBlocks(out, section.Text)
	}
}

func writeText(out *strings.Builder, headingMark string, section manual.Section) {
	if section.Heading != "" {
		fmt.Fprintf(out, "%s %s\n\n", headingMark, section.Heading)
	}
	writeBlocks(out, section.Text)
}

func writeBlocks(out *strings.Builder, text string) {
	for _, block := range manual.Blocks(text) {
		if block.Paragraph != "" {
			out.WriteString(escape(block.Paragraph) + "\n\n")
		} else {
			out.WriteString("```\n" + strings.Join(block.Verbatim, "\n") + "\n```\n\n")
		}
	}
}

// escape keeps plain text, such as the pattern todo:*, from being read as Markdown.
func escape(text string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "`", "\\`", "<", `\<`, "[", `\[`, "|", `\|`).Replace(text)
}
