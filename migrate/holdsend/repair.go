// Package holdsend plans changes to the outbox of the HoldSend library. Each repair copies one of
// the library's own transitions, and keeps the fields that it does not know.
package holdsend

import (
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"recached/idbdump"
	"recached/inspect"
	"recached/inspect/holdsend"
	"recached/internal/fault"
	"recached/internal/words"
	"recached/migrate"
)

// A Choice narrows a repair. Its Drop names items by key.
type Choice struct {
	migrate.Choice
	// Items, if set, are the keys of the only items to mend.
	Items []string
	// Now is the real time. A claim that is live then is respected, whatever the plan's clock.
	Now time.Time
}

// retry returns the changes of the library's own retry. An empty one removes its field.
func retry() map[string]string {
	changes := map[string]string{"state": `"waiting"`, "attempts": "0"}
	for name := range strings.FieldsSeq("claimedAt claimToken stuckReason retryAt failures noAnswerSince timeouts lastError lastAttempt") {
		changes[name] = ""
	}
	return changes
}

type mender struct {
	*migrate.Plan
	*holdsend.Outbox
	choice Choice
	rows   map[idbdump.Key]idbdump.Value
}

// Repair mends findings and drops items.
func Repair(db *idbdump.Database, options migrate.Options, policy holdsend.Policy, choice Choice) (*migrate.Plan, error) {
	mendable := []string{"item-stuck", "item-key-conflict", "item-claim-exhausted", "item-needs-confirmation", "item-sent", "lease-ahead"}
	if err := choice.Validate(mendable); err != nil {
		return nil, err
	}
	p, err := migrate.Begin(db, options)
	if err != nil {
		return nil, err
	}
	m := mender{p, holdsend.Load(p.After, options.At, policy), choice, map[idbdump.Key]idbdump.Value{}}
	for _, row := range p.After.Rows(holdsend.Store) {
		m.rows[row.Key] = row.Value
	}
	if err := m.mendAll(); err != nil {
		return nil, err
	}
	var rows []idbdump.Row
	for key, value := range m.rows {
		rows = append(rows, idbdump.Row{Key: key, Value: value})
	}
	p.After = p.After.With(holdsend.Store, rows)
	if err := p.Seal(); err != nil {
		return nil, err
	}
	return p, m.finish()
}

func (m mender) mendAll() error {
	for _, key := range slices.Concat(m.choice.Drop, m.choice.Items) {
		if _, err := m.unclaimed(idbdump.StringKey(key)); err != nil {
			return err
		}
	}
	for _, key := range m.choice.Drop {
		item, _ := m.unclaimed(idbdump.StringKey(key))
		delete(m.rows, item.Row.Key)
		m.Step("Delete the item %s.", words.Quote(key))
		if m.Lose("The request %s, which will never be sent from here.", words.Quote(key)); item.Touched {
			m.Caution("The server may already have %s, so deleting it may not cancel it.", words.Quote(key))
		}
	}
	for _, f := range m.Check() {
		if !m.choice.Wants(f) {
			continue
		}
		if err := m.mend(f); err != nil {
			return err
		}
	}
	return nil
}

func (m mender) unclaimed(key idbdump.Key) (*holdsend.Item, error) {
	i := slices.IndexFunc(m.Items, func(item holdsend.Item) bool { return item.Row.Key == key })
	if i < 0 {
		return nil, fault.Errorf(idbdump.ErrUsage, "there is no item with the key %s; inspect lists them", key)
	}
	if item := &m.Items[i]; m.Policy.Claimed(item, m.At) || m.Policy.Claimed(item, m.choice.Now) {
		return nil, fault.Errorf(idbdump.ErrBusy, "a sender holds a live claim on the item %s; wait %s, and run the command again", key, words.Span(m.Policy.StaleClaim))
	}
	return &m.Items[i], nil
}

func (m mender) mend(f inspect.Finding) error {
	if f.ID == "lease-ahead" {
		lease, _ := m.DB.Page.Item(m.Policy.Lease())
		m.Edit.RemoveItems = map[string]string{m.Policy.Lease(): lease}
		m.Edit.DropLeases = m.Edit.RemoveItems //nolint:staticcheck // older programs read this field
		m.Step("Delete the lease %s from localStorage.", words.Quote(m.Policy.Lease()))
	}
	for _, row := range f.Rows {
		name, _ := row.Key.Text()
		value, kept := m.rows[row.Key]
		if !kept || len(m.choice.Items) > 0 && !slices.Contains(m.choice.Items, name) {
			continue
		}
		item, err := m.unclaimed(row.Key)
		if err != nil {
			return err
		}
		changes := retry()
		if item.Status == holdsend.NeedsConfirmation {
			changes["approvedAt"] = strconv.FormatInt(m.At.UnixMilli(), 10)
			m.Step("Approve %s.", words.Quote(name))
		}
		delete(m.rows, row.Key)
		switch f.ID {
		case "item-sent":
			m.Step("Delete %s, which was delivered.", words.Quote(name))
			continue
		case "item-key-conflict":
			fresh := strings.ToLower(rand.Text())
			row.Key, changes["key"] = idbdump.StringKey(fresh), strconv.Quote(fresh)
			m.Step("Retry %s under the new key %q.", words.Quote(name), fresh)
			m.Caution("A new key may publish a second copy of %s.", words.Quote(name))
		default:
			m.Step("Retry %s under the same key.", words.Quote(name))
		}
		m.rows[row.Key] = value.WithFields(changes)
	}
	return nil
}

// finish narrows the edit to the items and fields that it writes, so that other tabs may go on working, and verifies it.
func (m mender) finish() error {
	for i := range m.Edit.Stores {
		store := &m.Edit.Stores[i]
		store.Fields = append(slices.Sorted(maps.Keys(retry())), "approvedAt")
		store.Expect = slices.DeleteFunc(slices.Clone(store.Expect), func(row idbdump.Row) bool {
			_, deleted := slices.BinarySearch(store.Delete, row.Key)
			return !deleted
		})
	}
	after := holdsend.Load(m.After, m.At, m.Policy)
	if m.Edit.RemoveItems != nil {
		after.DB = new(*after.DB)
		after.DB.Page = nil
	}
	m.Leaves(after.Check())
	requests := map[string]int{}
	for _, item := range after.Items {
		requests[request(item)]++
	}
	for _, item := range m.Items {
		if item.Status == holdsend.Sent || slices.Contains(m.choice.Drop, item.Key) {
			continue
		}
		if requests[request(item)]--; requests[request(item)] < 0 {
			return fmt.Errorf("the change could not be verified: the request %s would be lost", words.Quote(item.Key))
		}
	}
	m.Verified = fmt.Sprintf("%s left to send (%s before), each with its payload", words.Count(after.Unsent(), "item"), words.Number(m.Unsent()))
	return nil
}

// request identifies what an item sends, whatever its key and state.
func request(item holdsend.Item) string {
	changes := retry()
	changes["key"], changes["approvedAt"], changes["state"], changes["attempts"] = "", "", "", ""
	return item.Row.Value.WithFields(changes).Data
}
