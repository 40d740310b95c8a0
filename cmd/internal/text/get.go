package text

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"recached/cmd/internal/report"
	"recached/cmd/internal/view"
	"recached/internal/words"
	"recached/replay"
)

// printGet prints a whole value for a terminal, under a few lines that say what it is.
func printGet(p *view.Printer, r *report.Get) {
	printPast(p, r.Until)
	if r.Item != nil {
		printRequest(p, r.Item)
	} else {
		p.Fields(0,
			view.Field{Label: "Key", Value: words.Literal(string(r.Key)), Style: view.Strong},
			field("Type", r.Type+", "+valueSizeText(r.Value)),
			field("Time left", expiryCell(p, r.Value, r.At)))
	}
	p.BlankLine()
	switch r.Type {
	case "list":
		printNumbered(p, r.Value.Items)
	case "set":
		for _, member := range r.Value.Items {
			p.Labelled(view.Faint, "- ", view.Plain, words.Part(member, "\n"))
		}
	case "hash":
		printPairs(p, slices.Collect(slices.Chunk(r.Value.Items, 2)))
	case "zset":
		printPairs(p, byScore(r.Value.Items))
	default:
		printText(p, r.Value.Text)
	}
	printUnknown(p, r.Unknown)
	printCaveats(p, r.Caveats)
}

func valueSizeText(value *replay.Value) string {
	size := words.Size(int64(value.Size()))
	switch value.Type {
	case "list":
		return words.Count(len(value.Items), "item") + ", " + size
	case "set":
		return words.Count(len(value.Items), "member") + ", " + size
	case "hash":
		return words.Count(len(value.Items)/2, "field") + ", " + size
	case "zset":
		return words.Count(len(value.Items)/2, "member") + ", " + size
	}
	return size
}

func printNumbered(p *view.Printer, items []string) {
	pairs := make([][]string, len(items))
	for i, item := range items {
		pairs[i] = []string{strconv.Itoa(i + 1), item}
	}
	printPairs(p, pairs)
}

// byScore returns a sorted set's members with their scores, lowest first, as Redis lists them.
func byScore(items []string) [][]string {
	pairs := slices.Collect(slices.Chunk(items, 2))
	score := func(pair []string) float64 {
		number, _ := strconv.ParseFloat(pair[1], 64) // the engine has written it, so it is a number
		return number
	}
	slices.SortStableFunc(pairs, func(a, b []string) int { return cmp.Compare(score(a), score(b)) })
	return pairs
}

// printPairs prints names and their values in two columns. Unlike a table, it cuts nothing off.
func printPairs(p *view.Printer, pairs [][]string) {
	fields := make([]view.Field, len(pairs))
	for i, pair := range pairs {
		fields[i] = field(words.Part(pair[0], "  "), words.Part(pair[1], "\n"))
	}
	p.Fields(0, fields...)
}

// printText prints a string or a document: JSON indented, other text in its lines, and anything else in hexadecimal.
func printText(p *view.Printer, text string) {
	document := jsontext.Value(text)
	isNested := document.Kind() == '{' || document.Kind() == '['
	switch {
	case text == "":
		p.Text(view.Faint, "(empty)")
	case !utf8.ValidString(text):
		p.Lines(hex.Dump([]byte(text)))
	case isNested && document.Indent(jsontext.WithIndent("  ")) == nil:
		p.Lines(string(document))
	default:
		p.Lines(words.Literal(text))
	}
}
