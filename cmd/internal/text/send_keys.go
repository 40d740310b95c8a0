package text

import (
	"slices"

	"recached/cmd/internal/report"
	"recached/cmd/internal/view"
	"recached/internal/words"
	"recached/replay"
	"recached/replay/delivery"
)

func keysWithStatus(keys []report.JudgedKey, statuses ...delivery.Status) []report.JudgedKey {
	return slices.DeleteFunc(slices.Clone(keys), func(key report.JudgedKey) bool {
		return !slices.Contains(statuses, key.Status)
	})
}

// serverValueCell gives a value on the server, unless the server would not show the key.
func serverValueCell(key report.JudgedKey, value *replay.Value) string {
	if key.Unread {
		return "(not known)"
	}
	return valueCell(value)
}

// printKeysToChange shows each key's value before and after, so that a person can judge the plan.
func printKeysToChange(p *view.Printer, all []report.JudgedKey) {
	keys := keysWithStatus(all, delivery.KeyMissing, delivery.KeyNamed)
	if len(keys) == 0 {
		return
	}
	columns := []view.Column{
		column("KEY", view.Clip),
		column("ON THE SERVER", view.Clip),
		column("AFTERWARDS", view.Clip),
		column("", view.Whole),
	}
	p.BlankLine()
	p.Table(columns, len(keys), func(i int) view.Row {
		key := keys[i]
		cells := []string{words.Literal(key.Key), serverValueCell(key, key.Server), serverValueCell(key, key.Expected)}
		if key.Status == delivery.KeyNamed {
			return row(view.Caution, append(cells, "named")...)
		}
		return row(view.Plain, append(cells, textIf(key.WithoutFrame > 0, "in part"))...)
	})
	var partial []string
	for _, key := range keys {
		if key.WithoutFrame > 0 {
			partial = append(partial, key.Key)
		}
	}
	if len(partial) > 0 {
		p.BlankLine()
		p.Text(view.Caution, "The log has changes to %s that the server lacks. They cannot be sent, because "+
			"this source does not have their writes. `recached recover` may find those in the browser's profile.",
			words.Some(partial))
	}
}

// printDoubtfulKeys shows both values of each key that needs a person's decision.
func printDoubtfulKeys(p *view.Printer, all []report.JudgedKey, statuses ...delivery.Status) {
	const keyLimit = 5
	keys := keysWithStatus(all, statuses...)
	shown := p.RowsToShow(len(keys), keyLimit)
	for _, key := range keys[:shown] {
		label, why := "held ", key.Reason
		switch key.Status {
		case delivery.KeyAnswered:
			label = "left alone "
			why = "the server answered this key's writes, and yet lacks them. Either it skipped them, " +
				"or somebody else has undone them"
		case delivery.KeyDiffers:
			label = "not as planned "
		}
		p.BlankLine()
		p.Labelled(view.Caution, label, view.Strong, words.Literal(key.Key))
		p.Fields(2,
			valueField(p, "Device wrote", valueCell(key.Device)),
			valueField(p, "Server has", serverValueCell(key, key.Server)),
			field("Why", why),
			codeField("Send anyway", key.Send))
	}
	if hidden := len(keys) - shown; hidden > 0 {
		p.Text(view.Faint, "… and %s; add --all, or pipe the output.", words.Count(hidden, "more key"))
	}
}
