package story

import (
	"regexp"
	"slices"

	"recached/idbdump"
	"recached/inspect"
	"recached/replay"
)

// A redacted story is told from a redacted copy of the cache, so that it has no way to the user's data. But the copy
// cannot be compared with the server, and has no lost writes. So the verdicts are reached on the original, and the
// functions here carry them over without any text that could be the user's.

// Redact returns what is known of a cache in a form that suits its redacted copy.
func (k Knowledge) Redact(original, redacted *replay.Cache) Knowledge {
	safe := Knowledge{Forecast: k.redactForecast(original, redacted)}
	for _, write := range k.Lost {
		if _, isKept := redacted.DB.Get(write.LogRow.Store, write.LogRow.Key); !isKept {
			write.LogRow = inspect.Evidence{}
		}
		write.Command = []string{hidden} // it is shown only if there is no log row to take the command from
		safe.Lost = append(safe.Lost, write)
	}
	return safe
}

// hidden stands for text that is left out, and has no placeholder.
const hidden = "(redacted)"

// redactForecast gives each write of the copy the fate that it has in the original. It keeps the copy's own reason
// where the fates agree.
func (k Knowledge) redactForecast(original, redacted *replay.Cache) replay.Forecast {
	forecast := redacted.ReconnectTo(replay.Server{Version: k.Server.Version, Marks: redactMarks(k.Server.Marks)})
	forecast.Otherwise = map[int][]replay.OtherFate{}
	positions := map[idbdump.Key]int{}
	for i := range original.Pending {
		positions[original.Pending[i].Key] = i
	}
	for i := range redacted.Pending {
		position, isKept := positions[redacted.Pending[i].Key]
		if !isKept {
			continue
		}
		if fate := k.Forecast.Fates[position]; fate != forecast.Fates[i] {
			forecast.Fates[i] = fate
			forecast.Reasons[i] = ""
		}
		for _, other := range k.Forecast.Otherwise[position] {
			forecast.Otherwise[i] = append(forecast.Otherwise[i], replay.OtherFate{Servers: other.Servers, Fate: other.Fate})
		}
	}
	return forecast
}

// redactMarks leaves out the server's error messages, which may quote a key.
func redactMarks(marks map[string]replay.Mark) map[string]replay.Mark {
	if marks == nil {
		return nil
	}
	safe := map[string]replay.Mark{}
	for client, mark := range marks {
		refused := map[int64]string{}
		for wireID := range mark.Refused {
			refused[wireID] = hidden
		}
		safe[client] = replay.Mark{WireID: mark.WireID, Ran: mark.Ran, Refused: refused}
	}
	return safe
}

// quotesOnlyKeys lists the findings that a copy cannot have, and whose messages hold none of the user's data but keys
// in quotes.
var quotesOnlyKeys = []string{"write-lost", "server-differs", "outbox-behind-mark"}

// quotedKeys matches from the first quote to the last, so that a quote inside a key cannot end the match early.
var quotedKeys = regexp.MustCompile(`(?s)".*"( and [\d,]+ more)?`)

// RedactFinding returns a finding on the original in a form that suits the redacted copy.
// It takes the words from the same finding among those on the copy, if that is there.
func RedactFinding(
	finding inspect.Finding, definition inspect.Definition, redacted *idbdump.Database, onCopy []inspect.Finding,
) inspect.Finding {
	for _, other := range onCopy {
		isSame := other.ID == finding.ID && other.Severity == finding.Severity && other.Certain == finding.Certain
		if isSame && len(other.Rows) == len(finding.Rows) && other.Remedy == finding.Remedy {
			return other
		}
	}
	safe := finding
	safe.Rows = slices.DeleteFunc(slices.Clone(finding.Rows), func(row inspect.Evidence) bool {
		_, isKept := redacted.Get(row.Store, row.Key)
		return !isKept
	})
	if slices.Contains(quotesOnlyKeys, finding.ID) {
		safe.Message = quotedKeys.ReplaceAllString(finding.Message, `"`+hidden+`"`)
		return safe
	}
	safe.Message = definition.Title + ". The details are left out, since they may hold the customer's data."
	safe.Symptom = ""
	safe.Advice = "A report that is not redacted has the details."
	return safe
}
