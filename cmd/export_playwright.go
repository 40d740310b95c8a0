package cmd

import (
	"cmp"
	"errors"
	"io"

	"recached/cmd/internal/report"
	"recached/idbdump"
	"recached/idbdump/source"
)

// exportStorageState writes db, which was read from the input, as a storage state for Playwright.
func (a *app) exportStorageState(flags *exportFlags, in *input, db *idbdump.Database, r *report.Export) error {
	origin := flags.asOrigin
	if db.Origin == "" {
		origin = cmp.Or(origin, flags.origin)
	}
	if origin == "" && db.Origin == "" {
		return usageError("a storage state needs an origin, and this source names none. " +
			"Give --origin the one that your test opens, such as http://localhost:5173.")
	}
	state, err := source.NewStorageState(db, origin)
	if errors.Is(err, source.ErrNeedsOrigin) {
		return usageError("%s. Give --as-origin the one that your test opens, such as http://localhost:5173.",
			err.Error())
	}
	if err != nil {
		return err
	}

	r.Complete = r.Complete && state.Rows == r.Rows
	r.Rows = state.Rows
	r.Omitted = state.Omitted
	if in.cache.Origin != "" && in.cache.Origin != in.cache.LabelInProfile() {
		r.Omitted = append(r.Omitted, "The cache was partitioned, as that of an iframe or a storage bucket is. "+
			"Playwright loads it as the storage of the origin's own tabs.")
	}
	if flags.redact && in.db.Page != nil && len(in.db.Page.LocalStorage) > 0 {
		r.Omitted = append(r.Omitted, "The localStorage items are left out, because they cannot be redacted.")
	}
	if db.Redacted && origin == "" {
		a.warn("the state is for %s, a placeholder. Give your test's origin with --as-origin.", db.Origin)
	}
	return a.writeOutput(flags.output, func(w io.Writer) error {
		_, err := w.Write(state.JSON)
		return err
	})
}
