package inspect

import "recached/idbdump"

// A Proposal describes the change that would repair a finding. It has been neither verified nor applied.
// Its texts are whole sentences.
type Proposal struct {
	// After is the database as the repair would leave it.
	After *idbdump.Database
	// Steps say what the repair does, Losses what it erases, and Cautions what the user should know first.
	Steps, Losses, Cautions []string
	// MayChange lists the keys that the repair is meant to give another value, or to remove.
	MayChange []string
	// MayDiscard lists the keys that the repair may remove even though the app would show them right now. Without this, a
	// plan for another time is refused if it removes a key that has not yet expired at the real time.
	MayDiscard []string
	// DroppedFrames holds the frame of each pending write that the repair removes on purpose.
	DroppedFrames []string
	// Reorders is set if the repair is meant to change the order in which the pending writes are sent.
	Reorders bool
	// CloseTabs is set if the app's tabs must be closed first. The text is the reason shown to the user.
	CloseTabs string
	// RemoveItems holds the localStorage items to remove, each with the value that it must still have.
	RemoveItems map[string]string
}
