package holdsend

import (
	"recached/inspect"
	"recached/internal/words"
)

var itemSent = &entry{
	Definition: inspect.Definition{
		ID:       "item-sent",
		Severity: inspect.Info,
		Remedy:   inspect.Automatic,
		Title:    "A delivered item is still stored",
		Explanation: `The server has accepted this request. HoldSend keeps a delivered item until the end of its next
flush, and that has not run yet. The item is never sent again, and the app's user notices nothing.`,
		Example: `A user posts comment-0007, sees it appear, and closes the app. The item stays in the outbox
with the state "sent" until the app is next opened.`,
		Repair: `The repair is automatic. It deletes the delivered items, as the next flush would.`,
	},
	check: func(o *Outbox) []inspect.Finding {
		return o.reportItems(func(item *Item) bool { return item.Status == Sent }, itemReport{
			ofOne:     "was delivered and is still stored.",
			ofSeveral: "were delivered and are still stored.",
			symptom:   "Nothing.",
			advice:    "The repair deletes the delivered items.",
		})
	},
	repair: func(r *repairer, f inspect.Finding) {
		for _, item := range r.itemsOf(f) {
			delete(r.values, item.Row.Key)
			r.step("Delete %s, which was delivered.", words.Quote(item.Key))
		}
	},
}
