package cmd

import (
	"slices"
	"strings"

	"recached/inspect"
)

// actionSentence says how to take a step that a library has suggested. findingID is the finding to repair,
// or "" for the repairs that run without being named.
func actionSentence(action inspect.Action, findingID string) string {
	if action == inspect.ActionRepair && findingID != "" {
		purpose := "To repair it"
		if repairDiscards(findingID) {
			purpose = "To discard those rows"
		}
		return purpose + ", run `recached repair` with --fix " + findingID + "."
	}
	return map[inspect.Action]string{
		inspect.ActionRepair:         "To repair it, run `recached repair`.",
		inspect.ActionMigrate:        "`recached migrate` upgrades the cache.",
		inspect.ActionCompact:        "`recached compact` shrinks the log.",
		inspect.ActionExport:         "`recached export` saves what can be read.",
		inspect.ActionBackUp:         "`recached export` saves every row in a file.",
		inspect.ActionRecover:        "`recached recover` looks for deleted rows in the browser's files.",
		inspect.ActionAskServer:      "--server URL or --server-files DIR makes that comparison.",
		inspect.ActionSendLost:       "`recached send --lost` delivers the writes that the server lacks.",
		inspect.ActionDropWrite:      "`recached repair --drop` removes just one pending write.",
		inspect.ActionClearOutbox:    "`recached clear --outbox` discards all pending writes.",
		inspect.ActionExplainKey:     "`recached explain --key KEY` shows a key's writes.",
		inspect.ActionShowLog:        "`recached inspect --wal` lists the log.",
		inspect.ActionShowKeys:       "`recached replay` shows the keys.",
		inspect.ActionSetClock:       "--at sets the time being checked, and --until leaves out later rows.",
		inspect.ActionSetWriteClock:  "--at sets another, and PXAT gives the expiry time itself.",
		inspect.ActionNameSDK:        "Give its version with --sdk.",
		inspect.ActionNameOwner:      "--owner names the user who is signed in to the app.",
		inspect.ActionChooseItems:    "--item limits the repair to the items that you name.",
		inspect.ActionDropUnreadable: "To make a change that loses the unreadable rows, give --drop-unreadable.",

		inspect.ActionNameServerVersion: "If you know the server's version, give it with --server-version.",
		inspect.ActionReadServerFiles:   "With --server-files, the server's .dedup file shows which writes it will skip.",
	}[action]
}

func repairDiscards(findingID string) bool {
	return slices.ContainsFunc(inspect.Definitions(), func(d inspect.Definition) bool {
		return d.ID == findingID && d.RepairDiscards
	})
}

// adviceWithActions returns a finding's advice, followed by a sentence for each of the given actions.
func adviceWithActions(finding inspect.Finding, actions []inspect.Action) string {
	sentences := []string{finding.Advice}
	for _, action := range actions {
		sentences = append(sentences, actionSentence(action, finding.ID))
	}
	return strings.Join(sentences, " ")
}

// withNextSteps returns a copy of remarks in which those that have a next step also say how to take it.
func withNextSteps(remarks []string, notes []inspect.Note) []string {
	worded := slices.Clone(remarks)
	for _, note := range notes {
		if i := slices.Index(worded, note.Text); i >= 0 {
			worded[i] += " " + actionSentence(note.Next, note.Finding)
		}
	}
	return worded
}
