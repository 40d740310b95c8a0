package inspect

import (
	"recached/idbdump"
	"recached/internal/words"
	"recached/replay"
)

// Unreadable returns the findings on what could not be read, in any kind of database.
func Unreadable(db *idbdump.Database) (findings []Finding) {
	if problems := db.Problems(); len(problems) > 0 {
		f := Finding{
			ID: "row-unreadable", Severity: Error, Certain: true, Message: problems[0], Run: []string{"export", "-o", "readable.json"},
			Symptom: "the browser fails the read, or wipes the store",
			Advice:  "saves what still reads; copy the files again, whole, if you can. A change needs --drop-unreadable",
		}
		if len(problems) > 1 {
			f.Message = words.Count(len(problems), "part") + " of the cache cannot be read; first, " + problems[0]
		}
		for _, store := range db.Stores {
			for i := range store.Rows {
				if store.Rows[i].Value.Kind == idbdump.Unreadable {
					f.Rows = append(f.Rows, Evidence{store.Name, store.Rows[i].Key})
				}
			}
		}
		findings = append(findings, f)
	}
	for _, caveat := range db.Caveats {
		findings = append(findings, Finding{
			ID: "row-unreadable", Severity: Info, Message: caveat,
			Symptom: "recent writes are absent from this copy", Advice: "copy the files again, all together",
		})
	}
	return findings
}

func unreadableRows(k *checker) {
	k.findings = append(k.findings, Unreadable(k.DB)...)
	if replay.HasNewerSchema(k.DB) {
		f := Finding{ID: "newer-schema", Severity: Warning, Certain: true, Symptom: "an older SDK fails to open the cache", Advice: "use a newer recached; never lower the version"}
		known := replay.Schema
		if k.Mobile {
			f.ID, f.Severity, known = "row-unreadable", Error, replay.MobileSchema
		}
		k.reportAnyway(f, "the schema version is %d, and the newest known is %d", k.DB.Version, known)
	}
}
