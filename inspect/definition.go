package inspect

// A Definition documents one kind of finding.
//
// Its texts are plain, with no markup. A blank line separates paragraphs, and single line breaks
// may be reflowed. An indented line is to be shown as it is.
type Definition struct {
	ID string
	// Severity is the gravest severity that this kind of finding can have, and Remedy is the remedy that it usually has.
	// A single [Finding] may differ in both.
	Severity Severity
	Remedy   Remedy
	// Title is one short line, with no full stop.
	Title string
	// Explanation says what happened and why, what the app's user notices, and what the check cannot see.
	Explanation string
	// Example tells one concrete case.
	Example string
	// Repair says what the repair does and discards, or what to do where there is none.
	Repair string
	// RepairDiscards is set if the repair always throws away the rows that the finding names.
	RepairDiscards bool
	// RepairNeedsLog is set if the repair can depend on log rows, and so should run before a compaction erases them.
	RepairNeedsLog bool
	// RepairRunsWhenNamed is set if the user can ask for the repair even though the check has found nothing. The user may
	// know of a cause that the rows do not show, such as a file that was copied to a second device.
	RepairRunsWhenNamed bool
	// RepairAltersStores is set if the repair adds an object store, which a running browser cannot do.
	RepairAltersStores bool
}
