// Package manual holds a page of help as data, from which the help command, the man pages and the docs are all made.
package manual

import "strings"

// A Page is one topic of the help.
type Page struct {
	// Name is what follows "recached help".
	Name     string    `json:"name"`
	Title    string    `json:"title"`
	Sections []Section `json:"sections"`
}

// A Section has some text, and then a list of entries. Each part may be empty.
type Section struct {
	Heading string `json:"heading"`
	// Text is plain text, which [Blocks] splits into paragraphs and indented lines.
	Text    string  `json:"text"`
	Entries []Entry `json:"entries"`
}

// An Entry is a term and its meaning, which is one paragraph.
type Entry struct {
	Term    string `json:"term"`
	Meaning string `json:"meaning"`
}

// A Block is either a paragraph, which may be wrapped at any space, or lines that must be shown as they are.
type Block struct {
	Paragraph string
	Verbatim  []string
}

// Blocks splits a text. A blank line ends a block. Indented lines are verbatim, and lose the indentation they share.
func Blocks(text string) []Block {
	var blocks []Block
	var lines []string
	endBlock := func() {
		if len(lines) > 0 {
			blocks = append(blocks, newBlock(lines))
		}
		lines = nil
	}
	for line := range strings.SplitSeq(text, "\n") {
		if strings.TrimSpace(line) == "" {
			endBlock()
			continue
		}
		if len(lines) > 0 && (indentation(line) > 0) != (indentation(lines[0]) > 0) {
			endBlock()
		}
		lines = append(lines, line)
	}
	endBlock()
	return blocks
}

func newBlock(lines []string) Block {
	shared := indentation(lines[0])
	if shared == 0 {
		return Block{Paragraph: Unwrap(strings.Join(lines, " "))}
	}
	for _, line := range lines {
		shared = min(shared, indentation(line))
	}
	var block Block
	for _, line := range lines {
		block.Verbatim = append(block.Verbatim, line[shared:])
	}
	return block
}

func indentation(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// Unwrap puts a paragraph on one line.
func Unwrap(paragraph string) string { return strings.Join(strings.Fields(paragraph), " ") }
