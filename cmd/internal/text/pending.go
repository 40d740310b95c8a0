package text

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"recached/cmd/internal/view"
	"recached/inspect"
	"recached/replay"
)

func fateStyle(fate replay.Fate) view.Style {
	switch fate {
	case replay.Duplicate, replay.Rejected, replay.Blocks:
		return view.Bad
	case replay.Waits, replay.Unknown:
		return view.Caution
	}
	return view.Plain
}

// writeStyle is the style of a write's fate, but never plain if that fate depends on the server's version.
func writeStyle(write *inspect.Pending) view.Style {
	if write.Fate == replay.Runs && len(write.Otherwise) > 0 {
		return view.Caution
	}
	return fateStyle(write.Fate)
}

// fateCell words a fate as a forecast. In a pipe it includes the word that the JSON has, which scripts search for.
func fateCell(p *view.Printer, fate replay.Fate) string {
	switch fate {
	case replay.Runs:
		return p.Either("would run", string(fate))
	case replay.Duplicate:
		return p.Either("would skip", "would be skipped")
	case replay.Rejected:
		return p.Either("would refuse", "would be refused")
	case replay.Blocks:
		return p.Either("would hang up", string(fate))
	case replay.Waits:
		return p.Either("would not get", string(fate))
	}
	return string(fate)
}

// wireIDCell names a write in the way that repair --drop takes it.
func wireIDCell(write *inspect.Pending) string {
	if write.WireID == nil {
		return "row " + write.Key.String()
	}
	return *write.WireID
}

// printPendingWrites prints what each write holds, and its age.
func printPendingWrites(p *view.Printer, writes []inspect.Pending, at time.Time) {
	if len(writes) == 0 {
		p.Text(view.Faint, "None match.")
		return
	}
	columns := []view.Column{
		column("#", view.Number),
		column("CLIENT", view.Whole),
		column("WIRE ID", view.Whole),
		column("COMMAND", view.Whole),
		column("KEY", view.Clip),
		column("VALUE", view.Clip),
		column(p.Either("AGE", "WRITTEN"), view.Number),
		column("FORECAST", view.Whole),
	}
	// In a pipe the other fates get a column of their own, so that FORECAST holds just one.
	hasOtherColumn := !p.OnTerminal() && countVersionDoubts(writes) > 0
	if hasOtherColumn {
		columns = append(columns, column("OTHERWISE", view.Whole))
	}
	p.Table(columns, len(writes), func(i int) view.Row {
		write := &writes[i]
		name, key, arguments := commandCells(write.Command, write.Frame)
		// On a terminal, only the writes that are in trouble get a word, so that they stand out.
		fate := textIf(!p.OnTerminal() || writeStyle(write) != view.Plain, fateCell(p, write.Fate))
		fates := []string{fate}
		var others []string
		for _, other := range write.Otherwise {
			fates = append(fates, strings.TrimPrefix(fateCell(p, other.Fate), "would "))
			others = append(others, otherFateText(other))
		}
		cells := []string{strconv.Itoa(write.Position), idCell(p, write.Client), wireIDCell(write),
			name, key, arguments, ageCell(p, write.WrittenAt, at), p.Either(strings.Join(fates, " or "), fate)}
		if hasOtherColumn {
			cells = append(cells, strings.Join(others, "; "))
		}
		return row(writeStyle(write), cells...)
	})
}

// printForecasts prints what the server would do with each write, and why.
func printForecasts(p *view.Printer, writes []inspect.Pending, cellOf func([]replay.Bytes, *replay.Bytes) string) {
	if p.RowsToShow(len(writes), view.RowLimit) < len(writes) {
		// Some rows will be hidden, so the writes that are in trouble go first.
		writes = slices.Clone(writes)
		slices.SortStableFunc(writes, func(a, b inspect.Pending) int {
			return gravestFirst(writeStyle(&a), writeStyle(&b))
		})
	}
	columns := []view.Column{
		column("#", view.Number),
		column("CLIENT", view.Whole),
		column("WIRE ID", view.Whole),
		column("WRITE", view.Clip),
		column("FORECAST", view.Wrap),
	}
	p.Table(columns, len(writes), func(i int) view.Row {
		write := &writes[i]
		command := cellOf(write.Command, write.Frame)
		fate := fateCell(p, write.Fate)
		if write.Reason != "" {
			fate += " (" + write.Reason + ")"
		}
		fates := []string{fate}
		for _, other := range write.Otherwise {
			fates = append(fates, otherFateText(other)+textIf(other.Reason != "", " ("+other.Reason+")"))
		}
		return row(writeStyle(write),
			strconv.Itoa(write.Position), idCell(p, write.Client), wireIDCell(write), command, strings.Join(fates, "; "))
	})
}

// gravestFirst orders table rows by their style: bad, then doubtful, then plain, then faint.
func gravestFirst(a, b view.Style) int {
	order := []view.Style{view.Bad, view.Caution, view.Plain, view.Faint}
	return slices.Index(order, a) - slices.Index(order, b)
}
