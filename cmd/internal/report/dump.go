package report

import (
	"path/filepath"
	"strconv"

	"recached/cmd/internal/view"
	"recached/internal/words"
	"recached/migrate"
)

// Saved is a dump that was written to a file.
type Saved struct {
	Output   string   `json:"output"`
	Rows     int      `json:"rows"`
	Complete bool     `json:"complete"`
	Unknown  []string `json:"unknown"`
}

// Print implements [Report].
func (r *Saved) Print(p *view.Printer) {
	if r.Output != "" {
		p.Text(view.Good, "Wrote %s to %s.", words.Count(r.Rows, "row"), r.Output)
	}
	Head{Unknown: r.Unknown}.printUnknown(p)
}

// Recover is where each recovered row came from.
type Recover struct {
	Output            string   `json:"output,omitempty"`
	Complete          bool     `json:"complete"`
	Unknown           []string `json:"unknown"`
	*migrate.Recovery `json:",inline"`
	// Restore is the command that loads the dump.
	Restore string `json:"restore,omitempty"`
}

// Print implements [Report].
func (r *Recover) Print(p *view.Printer) {
	putBack := 0
	for _, row := range r.Rows {
		if row.PutBack {
			putBack++
		}
	}
	if len(r.Rows) == 0 {
		p.Text(view.Strong, "No lost rows lie in the files. The dump holds the cache as it is.")
	} else {
		p.Text(view.Strong, "Found %s in the files, and put back %s.", words.Count(len(r.Rows), "lost row"), words.Number(putBack))
		p.Break()
		p.Table([]view.Column{column("STORE", view.Whole), column("OLD KEY", view.Clip), column("FILE", view.Whole), column("OFFSET", view.Number), column("CONTENT", view.Clip), column("", view.Whole)},
			len(r.Rows), func(i int) view.Row {
				row := r.Rows[i]
				return cells(view.Plain, row.Store, row.Key.String(), p.Either(words.Clip(filepath.Base(row.File), 14), row.File), strconv.FormatInt(row.Offset, 10),
					string(row.Content), map[bool]string{false: "left out"}[row.PutBack])
			})
	}
	Head{Unknown: r.Unknown}.printUnknown(p)
	p.List(view.Caution, "Take care:", r.Cautions)
	if putBack > 0 && r.Restore != "" {
		p.Break()
		p.Hanging(view.Faint, "Load it: ", view.Code, r.Restore)
	}
}

// Script is a script for a browser's console, or the file that it was written to.
type Script struct {
	Text string `json:"script,omitempty"`
	File string `json:"script_file,omitempty"`
}

// Print implements [Report]. It prints nothing, since a script is written as it is.
func (Script) Print(*view.Printer) {}
