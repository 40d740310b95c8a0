package text

import (
	"regexp"
	"strconv"
	"unicode/utf8"

	"recached/cmd/internal/report"
	"recached/cmd/internal/view"
	"recached/internal/words"
)

func printReplay(p *view.Printer, r *report.Replay) {
	printPast(p, r.Until)
	keys := r.State.Keys()
	for i, size := range r.Largest {
		keys[i] = string(size.Key)
	}
	shown := words.Count(len(keys), textIf(r.IsFiltered, "matching ")+"key")
	p.Text(view.Strong, "A reload at %s would show %s%s, from %s applied, %s refused and %s skipped.",
		words.Moment(r.At), shown, textIf(r.Search != "", " with "+words.Quote(r.Search)),
		words.Count(r.Rows.Applied, "row"), words.Number(r.Rows.Refused), words.Number(r.Rows.Skipped))
	printUnknown(p, r.Unknown)
	printCaveats(p, r.Caveats)
	if len(keys) == 0 {
		return
	}
	columns := []view.Column{
		column("KEY", view.Clip),
		column("TYPE", view.Whole),
		column("VALUE", view.Clip),
		column(p.Either("TIME LEFT", "EXPIRES"), view.Number),
	}
	if r.Largest != nil {
		columns = append(columns, column(p.Either("SIZE", "BYTES"), view.Number))
	}
	p.BlankLine()
	p.Table(columns, len(keys), func(i int) view.Row {
		value := r.State.Lookup(keys[i])
		content := valueCell(value)
		if p.OnTerminal() && r.Search != "" {
			content = fromMatch(content, r.Search)
		}
		cells := []string{words.Literal(keys[i]), value.Type, content, expiryCell(p, value, r.At)}
		if r.Largest != nil {
			size := r.Largest[i].Bytes
			cells = append(cells, p.Either(words.Size(int64(size)), strconv.Itoa(size)))
		}
		return row(view.Plain, cells...)
	})
}

// fromMatch leaves out the start of a cell, if what was searched for lies so far in that it could be cut off.
func fromMatch(cell, search string) string {
	const leadingBytes = 16
	pattern, err := regexp.Compile("(?i)" + regexp.QuoteMeta(words.Literal(search)))
	if err != nil { // the text is not UTF-8
		return cell
	}
	match := pattern.FindStringIndex(cell)
	if match == nil || match[0] <= 2*leadingBytes {
		return cell
	}
	start := match[0] - leadingBytes
	for start < match[0] && !utf8.RuneStart(cell[start]) {
		start++
	}
	return "…" + cell[start:]
}
