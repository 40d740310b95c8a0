package cmd

import (
	"io"

	"recached/cmd/internal/report"
	"recached/idbdump/source"
)

// finishScript needs no consent, because nothing changes until someone pastes the script.
func (a *app) finishScript(c *change, r *report.Change) error {
	if r.Edit.Origin == "" {
		return usage("--script patches a browser's cache, and this source names no origin")
	}
	if r.Edit.Alone != "" {
		r.Caution("Paste it into a page of the origin that does not run the app, with the app's tabs closed: %s.", r.Edit.Alone)
	}
	if err := a.showPlan(a.err, r); err != nil {
		return err
	}
	if r.Needed && !c.dryRun {
		script, err := source.PatchScript(r.Edit)
		if err != nil {
			return err
		}
		if r.Script, err = a.writeScript(c.output, script); err != nil {
			return err
		}
	}
	if a.printsText() {
		return nil
	}
	return a.show(a.out, r)
}

// writeScript writes a script to a file or prints it. With --json and no file, it is left for the report to hold.
func (a *app) writeScript(path, script string) (report.Script, error) {
	if !a.printsText() && isStdout(path) {
		return report.Script{Text: script}, nil
	}
	err := a.write(path, func(w io.Writer) error {
		_, err := io.WriteString(w, script)
		return err
	})
	return report.Script{File: path}, err
}
