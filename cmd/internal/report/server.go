package report

import "recached/replay"

// Server says what a report knows of the server, and from where.
type Server struct {
	// Address is that of the running server that was read, without any secret.
	Address string `json:"address,omitempty"`
	// Files are those of the server's own files that were read.
	Files []string `json:"files,omitempty"`
	// Version is empty if it is not known. VersionFrom is "server" or "flag".
	Version     string `json:"version,omitempty"`
	VersionFrom string `json:"version_from,omitempty"`
	// KeysFrom is "server", "files" or "state". It is empty if the server's keys are not known.
	KeysFrom   string `json:"keys_from,omitempty"`
	MarksKnown bool   `json:"marks_known"`
	// UnreadKeys are the keys whose value on the server is not known.
	UnreadKeys []replay.Bytes `json:"unread_keys"`
	// Unlisted are the live queries for which the server would not list its keys.
	Unlisted []string `json:"unlisted"`
	// Notes say what these sources cannot show.
	Notes []string `json:"notes"`
}

// A ServerValue is what the server holds under one key.
type ServerValue struct {
	// Value is nil if the server does not have the key.
	Value *replay.Value `json:"value"`
}
