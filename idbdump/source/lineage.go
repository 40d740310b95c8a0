package source

import (
	"context"
	"maps"
	"slices"
	"strings"

	"recached/idbdump"
	"recached/internal/files"
)

// The kept folders of a store are listed under its path, and somebody else's profile may have been copied to that path
// since. Their writes must not be taken for this cache's, so the rows have to show that both are one device's.

// toolTag starts the tab id in the key of each row that a change has made.
const toolTag = "!"

// A lineage is what the rows of a cache show of where they came from.
type lineage struct {
	// clients holds the client ids and tab ids in the rows.
	clients map[string]bool
	// wasRewritten is set if a change has given rows its own keys, which erases their tab ids.
	wasRewritten bool
}

func lineageOf(db *idbdump.Database) lineage {
	const tabIDPosition = 1 // in the key of a log row
	l := lineage{clients: map[string]bool{}}
	for _, store := range []string{metaStore, outboxStore} {
		for _, row := range db.Rows(store) {
			noteClient(l.clients, store, row)
		}
	}
	var parts []idbdump.Key
	for _, row := range db.Rows(logStore) {
		parts = row.Key.AppendElements(parts[:0])
		if len(parts) <= tabIDPosition {
			continue
		}
		if tab, _ := parts[tabIDPosition].Text(); strings.HasPrefix(tab, toolTag) {
			l.wasRewritten = true
		} else {
			l.clients[tab] = true
		}
	}
	delete(l.clients, "")
	return l
}

// mayFollow is false if both caches name their clients, none is the same, and no change accounts for that.
func (l lineage) mayFollow(earlier lineage) bool {
	for client := range earlier.clients {
		if l.clients[client] {
			return true
		}
	}
	return l.wasRewritten || len(l.clients) == 0 || len(earlier.clients) == 0
}

// ownKeptFolders returns the folders that earlier changes of this cache kept, oldest first. It notes in c.passedOver
// those that may be another device's, unless they are among the named ones.
func (c *Cache) ownKeptFolders(ctx context.Context, named []string) (own []string) {
	c.passedOver = nil
	listed := c.found.state.keptFolders(c.store.Info().Path)
	if len(listed) == 0 {
		return nil
	}
	var later lineage
	if db, err := c.store.Read(ctx, c.Name); err == nil { // if it fails, nothing speaks against any folder
		later = lineageOf(db)
	}
	for _, folder := range slices.Backward(listed) {
		earlier := c.lineageIn(ctx, folder)
		isNamed := slices.ContainsFunc(named, func(name string) bool { return files.Resolve(name) == folder })
		switch {
		case later.mayFollow(earlier):
			own = append(own, folder)
			maps.Copy(earlier.clients, later.clients)
			later = earlier
		case !isNamed:
			c.passedOver = append(c.passedOver, folder)
		}
	}
	slices.Reverse(own)
	return own
}

// lineageIn returns the lineage of the cache's copy in a kept folder. It is empty if that cannot be read.
func (c *Cache) lineageIn(ctx context.Context, folder string) lineage {
	found := &Found{query: c.found.query}
	found.searchFolder(ctx, folder)
	for _, store := range found.stores {
		if db, err := store.Read(ctx, c.Name); err == nil {
			return lineageOf(db)
		}
	}
	return lineageOf(&idbdump.Database{})
}

// PassedOver returns the kept folders that the last call of [Cache.Remnants] left out. They were kept from a store at
// this cache's path, but have no client in common with it, so they may be another device's.
func (c *Cache) PassedOver() []string { return c.passedOver }
