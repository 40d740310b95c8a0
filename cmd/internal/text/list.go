package text

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

	"recached/cmd/internal/report"
	"recached/cmd/internal/view"
	"recached/internal/words"
	"recached/replay"
)

func printList(p *view.Printer, r *report.List) {
	columns := []view.Column{
		column("BROWSER", view.Clip),
		column("PROFILE", view.Path),
		column("ORIGIN", view.Whole),
		column("DATABASE", view.Clip),
		column("SIZE", view.Number),
		column("PENDING", view.Number),
	}
	p.Table(columns, len(r.Caches), func(i int) view.Row {
		cache := r.Caches[i]
		style := view.Plain
		if !cache.Complete {
			style = view.Caution
		}
		storageFamily, _, _ := strings.Cut(cache.Format, " ")
		browser := cmp.Or(cache.Browser, p.Either(storageFamily, cache.Format))
		profile := p.Either(shortProfile(cache, r.WorkingFolder), cmp.Or(cache.Profile, cache.Path))
		database := textIf(!p.OnTerminal() || r.AllDatabases || cache.Name != replay.Name, cache.Name)
		bytes := cmp.Or(cache.DiskBytes, cache.Bytes)
		size := p.Either(words.Size(bytes), strconv.FormatInt(bytes, 10))
		return row(style, browser, profile, cache.Label(), database, size, pendingCountCell(p, cache))
	})
	printUnknown(p, r.Unknown)
}

// shortProfile gives just the folder's name for an installed browser,
// and a relative path for a profile below the working folder.
func shortProfile(cache report.ListedCache, workingFolder string) string {
	path := cmp.Or(cache.Profile, cache.Path)
	if cache.Browser != "" {
		return filepath.Base(path)
	}
	if relative, err := filepath.Rel(workingFolder, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

// pendingCountCell ends in a question mark if part of the cache could not be read, since the count may then be too low.
func pendingCountCell(p *view.Printer, cache report.ListedCache) string {
	if cache.Pending == nil && cache.Complete {
		return "-" // another app's database has no outbox
	}
	if cache.Pending == nil {
		return "?"
	}
	return countCell(p, *cache.Pending) + textIf(!cache.Complete, "?")
}
