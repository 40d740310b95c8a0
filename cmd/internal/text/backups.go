package text

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"recached/cmd/internal/report"
	"recached/cmd/internal/view"
	"recached/internal/words"
)

func printBackups(p *view.Printer, r *report.Backups) {
	switch {
	case len(r.Backups) == 0 && r.Newer > 0:
		p.Text(view.Plain, "No backup is that old. %s newer.", words.Counted(r.Newer, "backup", "is", "are"))
	case len(r.Backups) == 0:
		p.Text(view.Plain, "No backups found in %s", r.Folder)
	case r.InFull:
		for _, backup := range r.Backups {
			printBackupInFull(p, backup, r.Now)
		}
		return
	default:
		printBackupTable(p, r.Backups, r.Now)
		printBackupsFooter(p, r)
	}
	p.List(view.Faint, "Also in the folder, and never deleted:", r.Others)
}

func printBackupsFooter(p *view.Printer, r *report.Backups) {
	var notes []string
	for _, backup := range r.Backups {
		if backup.Protected != "" {
			notes = append(notes, whyProtected(backup))
		}
		if !backup.Complete {
			notes = append(notes, fmt.Sprintf("%s cannot be read in full: %s", backup.ID, backup.Unknown[0]))
		}
	}
	if p.OnTerminal() { // a pipe gets the paths and the commands in the table
		newest := r.Backups[0]
		p.BlankLine()
		p.Fields(0,
			field("Total", words.Count(len(r.Backups), "backup")+", "+words.Size(r.Bytes)),
			codeField("Folder", r.Folder),
			codeField("Restore "+newest.ID, newest.Restore))
		p.Text(view.Faint, "`recached backups ID` shows any backup's paths, and the command that restores it.")
	}
	printCautions(p, notes)
}

func whyProtected(backup report.Backup) string {
	return fmt.Sprintf("%s is not deleted, because %s.", backup.ID, backup.Protected)
}

func printBackupTable(p *view.Printer, backups []report.Backup, now time.Time) {
	columns := []view.Column{
		column("ID", view.Whole),
		column(p.Either("AGE", "TIME"), view.Whole),
		column("BEFORE", view.Whole),
		column("ORIGIN", view.Clip),
		column("SIZE", view.Number),
		column("PENDING", view.Number),
		column("MAYBE LOST", view.Number),
	}
	if !p.OnTerminal() {
		columns = append(columns, column("PATH", view.Whole), column("OLD FILES", view.Whole), column("RESTORE", view.Whole))
	}
	p.Table(columns, len(backups), func(i int) view.Row {
		b := backups[i]
		style := view.Plain
		if !b.Complete || b.Protected != "" {
			style = view.Caution
		}
		size := p.Either(words.Size(b.Bytes), strconv.FormatInt(b.Bytes, 10))
		cells := []string{
			b.ID, ageCell(p, &b.Time, now), b.Action, cmp.Or(b.Origin, b.Database), size,
			writeCountCell(p, b.Pending, b.Complete), writeCountCell(p, b.MaybeLost, b.Complete),
			b.Path, b.Kept, b.Restore,
		}
		return row(style, cells[:len(columns)]...)
	})
}

// writeCountCell ends in a question mark if part of the backup could not be read, since the count may then be too low.
func writeCountCell(p *view.Printer, count *int, complete bool) string {
	doubt := textIf(!complete, "?")
	if count == nil {
		return doubt
	}
	return countCell(p, *count) + doubt
}

func printBackupInFull(p *view.Printer, b report.Backup, now time.Time) {
	p.Heading("Backup %s, from before a %s", b.ID, b.Action)
	p.Fields(0,
		field("Made", words.Moment(b.Time)+textIf(now.After(b.Time), ", "+words.Span(now.Sub(b.Time))+" ago")),
		field("Origin", b.Origin),
		field("Database", b.Database),
		field("Size", words.Size(b.Bytes)),
		field("Pending", writeCountCell(p, b.Pending, b.Complete)),
		field("Maybe lost", writeCountCell(p, b.MaybeLost, b.Complete)),
		codeField("Dump", b.Path),
		codeField("Old files", b.Kept),
		codeField("Restore", b.Restore),
		field("", textIf(!b.TargetKnown, "It is not recorded which cache was changed. Put its path in place of TARGET.")))
	if b.Protected != "" {
		printCautions(p, []string{whyProtected(b)})
	}
	printUnknown(p, b.Unknown)
}

// PrintDeletionPlan prints which backups would be deleted, and what would be lost with them.
func PrintDeletionPlan(p *view.Printer, r *report.BackupDeletion) {
	if len(r.Backups) == 0 {
		p.Text(view.Good, "Nothing to delete.")
	} else {
		p.Heading("Plan: delete %s, which frees %s", words.Count(len(r.Backups), "backup"), words.Size(r.Bytes))
		printBackupTable(p, r.Backups, r.Now)
	}
	p.List(view.Caution, "What is lost:", r.Losses)
	cautions := r.Cautions
	for _, backup := range r.Spared {
		cautions = append(cautions, whyProtected(backup))
	}
	printCautions(p, cautions)
}

func printDeletionResult(p *view.Printer, r *report.BackupDeletion) {
	if len(r.Backups) == 0 {
		return // PrintDeletionPlan has already said that there is nothing to delete
	}
	// The plan was printed earlier, so this printer does not know that a blank line is due.
	p.Text(view.Plain, "")
	if r.Deleted {
		p.Text(view.Good, "Done. %s freed.", words.Size(r.Bytes))
	} else {
		p.Text(view.Strong, "Dry run: nothing was deleted.")
	}
}
