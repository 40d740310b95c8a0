package inspect

import (
	"strings"
	"time"

	"recached/replay"
)

// A Session is one page load, as far as the rows' keys show it. SDKs before 0.5 show none.
type Session struct {
	Name replay.Bytes `json:"session"`
	// First and Last are nil if it has no dated rows.
	First *time.Time `json:"first_write"`
	Last  *time.Time `json:"last_write"`
	Rows  int        `json:"wal_rows"`
	// Pending counts the writes that it made, under whichever session's keys they now lie.
	Pending int `json:"pending"`

	last *replay.Record
}

// Sessions lists the page loads in the order of their first rows.
func Sessions(c *replay.Cache) []*Session {
	var sessions []*Session
	byName := map[string]*Session{}
	named := func(name string) *Session {
		if name == "" || strings.HasPrefix(name, replay.ToolTag) {
			return nil
		}
		if byName[name] == nil {
			byName[name] = &Session{Name: replay.Bytes(name)}
			sessions = append(sessions, byName[name])
		}
		return byName[name]
	}
	var s *Session
	for i := range c.Log {
		if s == nil || string(s.Name) != c.Log[i].Session {
			s = named(c.Log[i].Session)
		}
		if s != nil {
			if s.Rows, s.last = s.Rows+1, &c.Log[i]; s.First == nil {
				s.First = timeOf(s.last)
			}
		}
	}
	for i := range c.Pending {
		named(c.Pending[i].Tag)
	}
	for i := range c.Pending {
		if s := byName[c.Pending[i].Client]; s != nil {
			s.Pending++
		}
	}
	for _, s := range sessions {
		if s.last != nil {
			s.Last = timeOf(s.last)
		}
	}
	return sessions
}
