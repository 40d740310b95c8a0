package holdsend

import "recached/inspect"

var itemOtherOwner = &entry{
	Definition: inspect.Definition{
		ID:       "item-other-owner",
		Severity: inspect.Warning,
		Remedy:   inspect.NoRemedy,
		Title:    "Items belong to another user, or to none",
		Explanation: `An app can record who wrote each item, and flush the outbox for the user who is signed in.
Such a flush never sends another owner's items, nor items that have no owner. They stay on the device,
and their author's requests never arrive.

The outbox does not say who is signed in. If you say so, the items that would be left behind are
reported as a warning. Otherwise the finding is info and not certain. It then appears when the unsent
items do not all have the same owner, and lists one item for each owner.`,
		Example: `On a shared tablet, Ada writes report-0031 offline and signs out. Ben signs in when the
connection is back. His reports are sent, and Ada's waits until she signs in on that tablet again.`,
		Repair: `There is no repair. Let the owner sign in on this device. Never give an item to another
owner, since it would be sent in that person's name. An item with no owner is sent only by a flush that
names no owner.`,
	},
	check: func(o *Outbox) []inspect.Finding {
		if o.Policy.Owner == "" {
			return checkForSeveralOwners(o)
		}
		isLeftBehind := func(item *Item) bool { return item.isUnsentRequest() && o.hasOtherOwner(item) }
		return o.reportItems(isLeftBehind, itemReport{
			ofOne:     "has another owner, or none.",
			ofSeveral: "have another owner, or none.",
			symptom:   "The request will not be sent while this user is signed in.",
			advice:    "Let its owner sign in. Never give an item to another owner.",
		})
	},
}

func (item *Item) isUnsentRequest() bool { return item.Status != Sent && item.Malformed == "" }

func checkForSeveralOwners(o *Outbox) []inspect.Finding {
	var firstOfEachOwner []inspect.Evidence
	seen := map[string]bool{}
	for i := range o.Items {
		item := &o.Items[i]
		owner := orZero(item.Owner)
		if item.isUnsentRequest() && !seen[owner] {
			seen[owner] = true
			firstOfEachOwner = append(firstOfEachOwner, item.evidence())
		}
	}
	if len(seen) < 2 {
		return nil
	}
	return []inspect.Finding{{
		Severity: inspect.Info,
		Rows:     firstOfEachOwner,
		Message:  "The items do not all have the same owner.",
		Symptom:  "A flush for one owner never sends the other owners' requests.",
		Advice:   "Say who is signed in, to see which items would be left behind.",
		Next:     []inspect.Action{inspect.ActionNameOwner},
	}}
}
