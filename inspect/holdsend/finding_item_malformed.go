package holdsend

import (
	"recached/idbdump"
	"recached/inspect"
)

var itemMalformed = &entry{
	Definition: inspect.Definition{
		ID:       "item-malformed",
		Severity: inspect.Warning,
		Remedy:   inspect.NoRemedy,
		Title:    "A row in HoldSend's outbox is not an item",
		Explanation: `Every item that HoldSend writes has a key, a writtenAt time, and one of the states waiting,
sending, sent and stuck. This row lacks one of them. Other code may have written it, or a newer version
of the library.

What HoldSend does with such a row is not known. It may ignore the row, so that the request is never
sent, or the whole flush may fail.`,
		Example: `To pause a request, an app sets the state of order-0042 to "paused" with its own IndexedDB
code. HoldSend has no such state.`,
		Repair: `There is no repair, because what the row was meant to be is not known. Export the outbox to
read the row. If it is not needed, remove it by its key.`,
	},
	check: func(o *Outbox) []inspect.Finding {
		isMalformed := func(item *Item) bool { return item.Malformed != "" && item.Row.Value.Kind != idbdump.Unreadable }
		return o.reportItems(isMalformed, itemReport{
			ofOne:     "lacks a key, a writtenAt time or a known state.",
			ofSeveral: "lack a key, a writtenAt time or a known state.",
			symptom:   "The request may never be sent, or the whole flush may fail.",
			advice:    "Export the outbox to read the row, and remove it if it is not needed.",
			next:      []inspect.Action{inspect.ActionBackUp, inspect.ActionDropWrite},
		})
	},
}
