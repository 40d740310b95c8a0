package inspect

// An Action is something that the user can do next. This package only identifies the action. The calling program writes
// the advice for it, since only that program knows its own commands and flags.
type Action string

// The actions. The zero Action means that there is nothing to suggest.
const (
	// ActionRepair is to run the repair of a finding.
	ActionRepair Action = "repair"
	// ActionMigrate is to upgrade the cache to the newest SDK's format.
	ActionMigrate Action = "migrate"
	// ActionCompact is to replace the log with a snapshot.
	ActionCompact Action = "compact"
	// ActionExport is to save what can be read as a dump.
	ActionExport Action = "export"
	// ActionBackUp is to save a dump of the cache as a precaution, or to look at its rows. It repairs nothing.
	ActionBackUp Action = "back-up"
	// ActionRecover is to search the files for deleted rows.
	ActionRecover Action = "recover"
	// ActionSendLost is to send the server those writes that it lacks, including lost ones.
	ActionSendLost Action = "send-lost"
	// ActionDropWrite is to remove one pending write or item.
	ActionDropWrite Action = "drop-write"
	// ActionClearOutbox is to remove every pending write.
	ActionClearOutbox Action = "clear-outbox"
	// ActionExplainKey is to trace one key through the log and the outbox.
	ActionExplainKey Action = "explain-key"
	// ActionShowLog is to list the rows of the log.
	ActionShowLog Action = "show-log"
	// ActionShowKeys is to list the keys that a reload shows.
	ActionShowKeys Action = "show-keys"
	// ActionSetClock is to run the check again as of another time.
	ActionSetClock Action = "set-clock"
	// ActionSetWriteClock is to write again as of another time.
	ActionSetWriteClock Action = "set-write-clock"
	// ActionNameSDK is to say which SDK the app has.
	ActionNameSDK Action = "name-sdk"
	// ActionAskServer is to run the check again, and compare with the server's values.
	ActionAskServer Action = "ask-server"
	// ActionNameServerVersion is to run the check again with the server's version.
	ActionNameServerVersion Action = "name-server-version"
	// ActionReadServerFiles is to run the check again with the server's own files.
	ActionReadServerFiles Action = "read-server-files"
	// ActionNameOwner is to say which user is signed in to a HoldSend app.
	ActionNameOwner Action = "name-owner"
	// ActionChooseItems is to limit a HoldSend repair to some items.
	ActionChooseItems Action = "choose-items"
	// ActionDropUnreadable is to let a change go on without the rows that cannot be read.
	ActionDropUnreadable Action = "drop-unreadable"
)

// A Note is a remark to the user that has a next step.
type Note struct {
	// Text is the remark, in whole sentences.
	Text string
	Next Action
	// Finding is the id of the finding to repair, if Next is [ActionRepair].
	// It is empty for the repairs that run without being named.
	Finding string
}
