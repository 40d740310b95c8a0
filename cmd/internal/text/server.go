package text

import (
	"fmt"
	"slices"
	"strings"

	"recached/cmd/internal/report"
	"recached/cmd/internal/view"
	"recached/inspect"
	"recached/internal/words"
	"recached/replay"
)

// printServer says what is known of the server. It prints nothing if the user named none.
func printServer(p *view.Printer, server *report.Server) {
	if server == nil {
		return
	}
	version := "not known, so every outcome is given where versions differ"
	switch server.VersionFrom {
	case "server":
		version = server.Version + ", as it says itself"
	case "flag":
		version = server.Version + ", as given"
	}
	p.Heading("The server")
	p.Fields(0,
		codeField("Address", server.Address),
		field("Files", strings.Join(server.Files, ", ")),
		field("Version", version))
	p.Items(server.Notes...)
}

// otherFateText words what older servers would do with a write, as in "a server before 0.5 may refuse it".
func otherFateText(other replay.OtherFate) string {
	deed := map[replay.Fate]string{
		replay.Runs:      "may run it",
		replay.Duplicate: "may skip it",
		replay.Rejected:  "may refuse it",
		replay.Blocks:    "may hang up",
		replay.Waits:     "may not get it",
		replay.Unknown:   "may or may not run it",
	}
	return "a server " + other.Servers + " " + deed[other.Fate]
}

// countVersionDoubts counts the writes whose fate depends on the server's version.
func countVersionDoubts(writes []inspect.Pending) (count int) {
	for i := range writes {
		if len(writes[i].Otherwise) > 0 {
			count++
		}
	}
	return count
}

// printVersionDoubt says how many such writes there are, if there are any.
func printVersionDoubt(p *view.Printer, writes []inspect.Pending, server *report.Server) {
	count := countVersionDoubts(writes)
	if count == 0 {
		return
	}
	advice := "If you know it, give it with --server-version."
	if server != nil && server.Version != "" {
		advice = "The version " + server.Version + " leaves that open."
	}
	p.BlankLine()
	p.Text(view.Caution, "What happens to %s depends on the server's version. %s", words.Count(count, "write"), advice)
}

// actionCells gives what the live queries do to each key, followed by what older releases may do.
func actionCells(r *replay.Reconciliation) map[string]string {
	cells := map[string]string{}
	for _, key := range r.Keys {
		cells[key.Key] = key.Action
		if key.Reason != "" {
			cells[key.Key] += " (" + key.Reason + ")"
		}
	}
	for _, other := range r.Otherwise {
		cells[other.Key] += fmt.Sprintf("; may be %s with %s", other.Action, other.With)
	}
	return cells
}

func isUnread(server *report.Server, key string) bool {
	if server == nil {
		return false
	}
	_, found := slices.BinarySearch(server.UnreadKeys, replay.Bytes(key))
	return found
}
