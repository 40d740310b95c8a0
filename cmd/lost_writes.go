package cmd

import "recached/inspect"

// canHoldLostWrites reports whether the source has any place for writes that have left the outbox.
func (in *input) canHoldLostWrites() bool { return in.cache.HasRemnants() || in.db.Leftovers != nil }

func (c *recachedContents) looksLost() bool { return inspect.LooksLost(c.cache) }
