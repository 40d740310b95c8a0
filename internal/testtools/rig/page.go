package rig

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"recached/idbdump"
)

// A Page is a browser tab that shows the test page, which loads rig.js.
type Page struct {
	site *Site
	// Eval runs JavaScript, waits for its value if that is a promise, and returns the value as text.
	Eval func(ctx context.Context, script string) (string, error)
	// Freeze suspends the tab, as a browser does with one that has long been hidden. It is nil in Firefox.
	Freeze func(ctx context.Context) error
	// Reload returns once the page has loaded again. It is nil in Firefox.
	Reload func(ctx context.Context) error
	// Close closes the tab.
	Close func(ctx context.Context) error
}

// rowsPerPayload limits how many rows of an object store are sent at once. A million would not fit in one string.
const rowsPerPayload = 50_000

// Load has the page write a database's rows into IndexedDB. Rows that are there already stay, unless overwritten.
func (p *Page) Load(ctx context.Context, db *idbdump.Database) error {
	for _, part := range splitRows(db, rowsPerPayload) {
		var dump bytes.Buffer
		if err := idbdump.Write(&dump, part); err != nil {
			return err
		}
		p.site.setPayload(dump.Bytes())
		if _, err := p.Eval(ctx, "loadPayload()"); err != nil {
			return err
		}
	}
	return nil
}

// splitRows divides a database into parts with at most that many rows in each object store. There is at least one part.
func splitRows(db *idbdump.Database, limit int) (parts []*idbdump.Database) {
	mostRows := 1
	for _, store := range db.Stores {
		mostRows = max(mostRows, len(store.Rows))
	}
	for start := 0; start < mostRows; start += limit {
		part := db
		for _, store := range db.Stores {
			count := len(store.Rows)
			part = part.With(store.Name, store.Rows[min(start, count):min(start+limit, count)])
		}
		parts = append(parts, part)
	}
	return parts
}

// Rows returns a database as the browser itself reads it.
func (p *Page) Rows(ctx context.Context, name string) (*idbdump.Database, error) {
	dump, err := p.Eval(ctx, fmt.Sprintf("readAsDump(%q)", name))
	if err != nil {
		return nil, err
	}
	return idbdump.Read(strings.NewReader(dump))
}

// parseOutcome reads what a page says about a script: "+" and its value, or "-" and its error.
func parseOutcome(outcome string) (string, error) {
	if value, ok := strings.CutPrefix(outcome, "+"); ok {
		return value, nil
	}
	return "", errors.New(strings.TrimPrefix(outcome, "-"))
}
