package text

import (
	"strings"

	"recached/cmd/internal/view"
	"recached/inspect"
	"recached/internal/words"
	"recached/replay"
)

// printKeyHistory prints the log rows of one key, and what each has changed.
func printKeyHistory(p *view.Printer, history inspect.KeyRows) {
	p.Heading("Log rows")
	rows := history.Changes(countNewestRows(p, history.Len()))
	columns := []view.Column{
		column("TIME (UTC)", view.Whole),
		column("TAB", view.Whole),
		column("SEQ", view.Number),
		column("COMMAND", view.Clip),
		column("OUTCOME", view.Whole),
		column("CHANGE", view.Wrap),
	}
	p.Table(columns, len(rows), func(i int) view.Row {
		when, tab, number := logKeyCells(p, &rows[i].Logged)
		style, outcome := historyOutcomeCell(p, &rows[i])
		return row(style, when, tab, number, historyCommandCell(&rows[i].Logged), outcome, rows[i].Change)
	})
}

func deletesSeveralKeys(command []replay.Bytes) bool {
	return len(command) > 2 && strings.EqualFold(string(command[0]), "DEL")
}

// briefCommandCell is [commandCell], except that it only counts the keys of a long DEL, which is in each key's history.
func briefCommandCell(command []replay.Bytes, raw *replay.Bytes) string {
	const maxKeys = 8
	if keys := len(command) - 1; keys > maxKeys && deletesSeveralKeys(command) {
		return "DEL (" + words.Count(keys, "key") + ")"
	}
	return commandCell(command, raw)
}

// historyCommandCell gives a command without its key, unless it has others too.
func historyCommandCell(logged *inspect.Logged) string {
	if deletesSeveralKeys(logged.Command) {
		return briefCommandCell(logged.Command, nil)
	}
	name, _, arguments := commandCells(logged.Command, logged.Frame)
	return strings.TrimSpace(name + " " + arguments)
}

func historyOutcomeCell(p *view.Printer, changed *inspect.ChangedRow) (view.Style, string) {
	style, outcome := outcomeCell(p, &changed.Logged)
	if changed.Unknown { // the app may well apply it
		outcome = p.Either("unknown", "unknown: "+changed.Problem)
	}
	switch {
	case changed.Pending:
		return style, words.JoinNonEmpty(", ", outcome, "pending")
	case outcome == "":
		return style, changed.Outcome.String()
	}
	return style, outcome
}
