package cmd

import (
	"recached/cmd/internal/report"
	"recached/inspect"
)

// canHoldLostWrites reports whether the source has any place for writes that have left the outbox.
func (in *input) canHoldLostWrites() bool { return in.cache.HasRemnants() || in.db.Leftovers != nil }

func (c *recachedContents) looksLost() bool { return inspect.MayHaveLostWrites(c.cache) }

func (c *recachedContents) revertedKeys() []string { return inspect.RevertedKeys(c.cache) }

// addLostWrites gives the checks the writes that a search of the files has found, and those that the user discarded.
func (c *recachedContents) addLostWrites(options *inspect.Options) {
	if c.from.deleted != nil {
		options.Leftovers = c.recover(c.from.deleted).Dump.Leftovers
	}
	if options.Server != nil {
		options.Discarded, _ = c.from.cache.Discarded() // without the list, a discarded write is only reported as lost
	}
}

// notChecked says what the checks could not see, so that "No problems found" is not taken for more than it means.
func (c *recachedContents) notChecked(server *report.Server) string {
	const unsentWrites = "writes that have left the outbox without reaching the server"
	switch {
	case server == nil || server.KeysFrom == "":
		return "whether earlier writes have reached the server. To compare with it, add --server URL or --server-files DIR."
	case c.from.searchErr != nil:
		return unsentWrites + ", because the search of the files failed: " + oneLine(c.from.searchErr) + "."
	case !c.cache.Platform().HasLog():
		return unsentWrites + ", because this kind of cache keeps no trace of them."
	case !c.from.canHoldLostWrites():
		return unsentWrites + ", because this source cannot hold them. Check the browser's profile, " +
			"or the dump that `recached recover` makes of it."
	}
	return "writes that the browser has already erased from its files."
}
