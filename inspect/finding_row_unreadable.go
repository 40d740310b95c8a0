package inspect

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"recached/idbdump"
	"recached/internal/words"
)

var rowUnreadable = &entry{
	Definition: Definition{
		ID:       "row-unreadable",
		Severity: Error,
		Remedy:   NoRemedy,
		Title:    "Part of the cache cannot be read",
		Explanation: `A file is damaged, the separate file that holds a large value is missing, or a
value is in a format that this tool does not know. Whatever was stored there is missing from every
report, so there may be more keys and pending writes than are shown.

If the device's own files are damaged, the browser fails the read, or erases all of the site's
IndexedDB data. But the fault may be only in your copy, as when the files were copied while the
browser was writing to them.

A mobile file with a schema version above 1 is reported here too. No known SDK opens it.

The finding is only info, and not certain, when nothing is damaged but the copy may be incomplete.
The usual case is a mobile file with no -wal file beside it, which is where SQLite keeps the newest
writes.`,
		Example: `A customer zips the folder that ends in .indexeddb.leveldb, and leaves out the one beside
it that ends in .indexeddb.blob. The browser keeps large values there, so the 300 kB write to
draft:17 cannot be read. All the small rows can.`,
		Repair: `There is no repair. Copy the files again if you can, all together and with the browser or
app closed. Otherwise export the cache, which saves everything that can still be read.

Every change to such a cache is refused until you agree to lose the unreadable parts. Never lower a
file's version to make it open.`,
	},
	check: func(c *checker) {
		for _, f := range unreadableParts(c.DB) {
			c.reportWithoutRows(f)
		}
		checkMobileVersion(c)
	},
}

// Unreadable returns the findings on what could not be read. It works on any kind of database.
func Unreadable(db *idbdump.Database) []Finding {
	return Ranked(rowUnreadable.applyDefinition(unreadableParts(db)))
}

func unreadableParts(db *idbdump.Database) (findings []Finding) {
	if message := describeUnreadable(db); message != "" {
		findings = append(findings, Finding{
			Certain: true,
			Rows:    unreadableRows(db),
			Message: message,
			Symptom: "If the device's own files are like this, the browser fails the read or erases the site's data.",
			Advice:  "Exporting saves what can still be read. If you can, copy all of the files again.",
			Next:    []Action{ActionExport, ActionDropUnreadable},
		})
	}
	for _, caveat := range db.Caveats {
		findings = append(findings, Finding{
			Severity: Info,
			Message:  asSentence(caveat),
			Symptom:  "Nothing on the device. The doubt is only about this copy.",
			Advice:   "To be sure, copy the files again, all together and under their own names.",
		})
	}
	return findings
}

// describeUnreadable is empty if everything was read. What was inferred follows from the damage, so it is not counted.
func describeUnreadable(db *idbdump.Database) string {
	damaged := *db
	damaged.Damage = slices.DeleteFunc(slices.Clone(db.Damage), func(d idbdump.Damage) bool { return d.Inferred })
	if problems := damaged.Problems(); len(problems) > 0 {
		return fmt.Sprintf("%s of the cache cannot be read%s %s.",
			words.Count(len(problems), "part"), words.Pick(len(problems), ":", ". The first:"), problems[0])
	}
	if len(db.Damage) > 0 {
		return fmt.Sprintf("Some of the cache's names or settings are lost, and were inferred: %s.", db.Damage[0])
	}
	return ""
}

func unreadableRows(db *idbdump.Database) (rows []Evidence) {
	for _, store := range db.Stores {
		for i := range store.Rows {
			if store.Rows[i].Value.Kind == idbdump.Unreadable {
				rows = append(rows, Evidence{store.Name, store.Rows[i].Key})
			}
		}
	}
	return rows
}

// asSentence gives a text a full stop, and a capital unless it starts with something like a file's name.
func asSentence(text string) string {
	firstWord, _, _ := strings.Cut(text, " ")
	isPlainWord := !strings.ContainsFunc(firstWord, func(r rune) bool { return !unicode.IsLetter(r) })
	first, size := utf8.DecodeRuneInString(firstWord)
	if size > 0 && isPlainWord {
		text = string(unicode.ToUpper(first)) + text[size:]
	}
	return strings.TrimSuffix(text, ".") + "."
}
