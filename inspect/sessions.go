package inspect

import (
	"strings"
	"time"

	"recached/replay"
)

// A Session is one tab, that is, one page load of the app. Only SDK 0.5 and later put a tab id into their rows' keys.
type Session struct {
	// Name is the tab id.
	Name replay.Bytes `json:"session"`
	// First and Last are the times of its first and last log rows. They are nil if it has no dated rows.
	First *time.Time `json:"first_write"`
	Last  *time.Time `json:"last_write"`
	Rows  int        `json:"wal_rows"`
	// Pending counts the pending writes that it made, including those that another tab has since taken over.
	Pending int `json:"pending"`

	lastRow *replay.Record
}

// Sessions lists the tabs that have left rows, in the order of their first rows.
func Sessions(c *replay.Cache) []*Session {
	var tabs []*Session
	byID := map[string]*Session{}
	// findOrAdd returns nil for an id that is no tab's.
	findOrAdd := func(id string) *Session {
		if id == "" || strings.HasPrefix(id, replay.ToolTag) {
			return nil
		}
		if byID[id] == nil {
			byID[id] = &Session{Name: replay.Bytes(id)}
			tabs = append(tabs, byID[id])
		}
		return byID[id]
	}
	var tab *Session
	for i := range c.Log {
		row := &c.Log[i]
		if tab == nil || string(tab.Name) != row.Session { // most rows are from the same tab as the one before
			tab = findOrAdd(row.Session)
		}
		if tab == nil {
			continue
		}
		tab.Rows++
		tab.lastRow = row
		if tab.First == nil {
			tab.First = timeOf(row)
		}
	}
	for i := range c.Pending {
		findOrAdd(c.Pending[i].Tag)
	}
	for i := range c.Pending {
		author := byID[c.Pending[i].Client]
		if author != nil { // a tab's id is also its client id
			author.Pending++
		}
	}
	for _, tab := range tabs {
		if tab.lastRow != nil {
			tab.Last = timeOf(tab.lastRow)
		}
	}
	return tabs
}
