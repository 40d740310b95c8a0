package report

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

	"recached/cmd/internal/view"
	"recached/idbdump/source"
	"recached/internal/files"
	"recached/internal/words"
	"recached/replay"
)

// List is the caches that a search found.
type List struct {
	Caches   []Listed `json:"caches"`
	Complete bool     `json:"complete"`
	// Unknown is what could not be searched or read.
	Unknown []string `json:"unknown"`
}

// Listed is one cache.
type Listed struct {
	*source.Cache `json:",inline"`
	Kind          string `json:"kind"`
	// Bytes is the size of its rows' values. Pending is nil if it could not be read.
	Bytes    int64 `json:"bytes"`
	Pending  *int  `json:"pending"`
	Complete bool  `json:"complete"`
}

// Print implements [Report].
func (r *List) Print(p *view.Printer) {
	p.Table([]view.Column{
		column("BROWSER", view.Clip), column("PROFILE", view.Wrap), column("ORIGIN", view.Whole), column("DATABASE", view.Clip),
		column("SIZE", view.Number), column("PENDING", view.Number),
	}, len(r.Caches), func(i int) view.Row {
		c, tone, pending := r.Caches[i], view.Plain, "?"
		if c.Pending != nil {
			pending = p.Either(words.Number(*c.Pending), strconv.Itoa(*c.Pending))
		}
		if !c.Complete {
			tone, pending = view.Caution, strings.TrimSuffix(pending, "?")+"?"
		}
		profile := cmp.Or(c.Profile, c.Path)
		if c.Browser != "" && p.Width > 0 {
			profile = filepath.Base(profile)
		} else if relative, err := filepath.Rel(files.Resolve("."), profile); err == nil && filepath.IsLocal(relative) && p.Width > 0 {
			profile = relative
		}
		name := c.Name
		if name == replay.Name && p.Width > 0 {
			name = ""
		}
		size := cmp.Or(c.DiskBytes, c.Bytes)
		return cells(tone, cmp.Or(c.Browser, p.Either(strings.Fields(c.Format)[0], c.Format)), profile, c.Label(), name, p.Either(words.Size(size), strconv.FormatInt(size, 10)), pending)
	})
	Head{Unknown: r.Unknown}.printUnknown(p)
}
