package replay

import "slices"

// A Server is what is known of the server that a cache syncs with. The zero Server is one of which nothing is known.
type Server struct {
	Version ServerVersion
	// Keys is what the server holds, or nil if that is not known.
	Keys State
	// Unread holds the keys whose value is not known although Keys is. They may or may not exist.
	Unread map[string]bool
	// Marks holds what the server remembers of each client, by client id. It is nil if that is not known.
	// The server may have moved on since the marks were saved, so each is a lower bound.
	Marks map[string]Mark
}

// A Mark is what a server remembers of one client.
type Mark struct {
	// WireID is the highest wire id that the server has taken from the client, or -1 if there is none.
	// It skips every write up to that id, whether or not the write ever ran.
	WireID int64
	// Ran holds the wire ids that are known to have run. Others may have run too.
	Ran map[int64]bool
	// Refused holds the server's error for each wire id that it remembers refusing.
	Refused map[int64]string
}

// HasPassed reports whether the server's marks show that it will not run a write.
func (s Server) HasPassed(write *Write) bool {
	mark, isKnown := s.Marks[write.Client]
	return isKnown && write.Client != "" && write.WireID <= mark.WireID
}

// knowsKeysOf reports whether the server's value is known for every key that a write changes.
func (s Server) knowsKeysOf(write *Write) bool {
	return s.Keys != nil && !slices.ContainsFunc(write.Keys, func(key string) bool { return s.Unread[key] })
}
