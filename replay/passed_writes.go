package replay

import "slices"

// PassedWrites looks at the pending writes that the server's marks have passed, and asks whether skipping them loses
// anything. It returns the positions in [Cache.Pending] of those that the server's value lacks, and of those for which
// that cannot be told. It leaves out a write that is known to have run, or whose effect the server has anyway.
func (c *Cache) PassedWrites(server Server) (lacking, unknown []int) {
	if len(server.Marks) == 0 {
		return nil, nil
	}
	skipping, _ := c.simulate(server, allServerRules[0])
	running, fails := c.runEveryWrite(server)
	runningChanges := oncePerKey(func(key string) bool { return !skipping.Server.Lookup(key).Agrees(running.Lookup(key)) })
	deviceDiffers := oncePerKey(func(key string) bool { return !skipping.Server.Lookup(key).Agrees(c.Lookup(key)) })
	lastReplaced := oncePerKey(c.lastRowThatReplaces)
	for i := range c.Pending {
		write := &c.Pending[i]
		if !server.HasPassed(write) || write.CopyOf >= 0 || write.Refused() || server.hasRun(write) {
			continue
		}
		switch {
		case write.Problem != nil || !server.knowsKeysOf(write):
			unknown = append(unknown, i)
		case fails[i] || skipping.Fates[i] == Rejected:
			lacking = append(lacking, i)
		case !slices.ContainsFunc(write.Keys, runningChanges):
			continue
		case write.Name != "INCRBY":
			lacking = append(lacking, i)
		// An increment changes the value whether or not it has run before, so only the device's own total can tell.
		// That no longer includes it once a later row has replaced the value, as one from the server does.
		case write.Twin < 0 || write.TwinUnsure || write.Twin < lastReplaced(write.Keys[0]):
			unknown = append(unknown, i)
		case deviceDiffers(write.Keys[0]):
			lacking = append(lacking, i)
		}
	}
	return lacking, unknown
}

// hasRun reports whether the server's files record the write. Of two writes with one wire id, only the first counts.
func (s Server) hasRun(write *Write) bool {
	return s.Marks[write.Client].Ran[write.WireID] && !write.Clashes
}

// runEveryWrite returns what the server would hold if it ran each client's writes in the order of their wire ids,
// skipping only those that it is known to have run. It also returns the positions of the writes that would fail.
func (c *Cache) runEveryWrite(server Server) (after State, fails map[int]bool) {
	if server.Keys == nil {
		return nil, nil
	}
	fails = map[int]bool{}
	simulated := c.newSimulatedServer(server, allServerRules[0])
	for _, i := range c.wireOrder {
		write := &c.Pending[i]
		if write.CopyOf < 0 && !server.hasRun(write) {
			fate, _ := simulated.run(write)
			fails[i] = fate == Rejected
		}
	}
	return c.stateAfterWrites(server.Keys, simulated.keys), fails
}

// lastRowThatReplaces returns the position in [Cache.Log] of a key's last SET or DEL, or -1.
func (c *Cache) lastRowThatReplaces(key string) int {
	for _, row := range slices.Backward(c.History(key)) {
		if c.Log[row].ReplacesKey() {
			return int(row)
		}
	}
	return -1
}

// oncePerKey remembers a function's results, since one key may have very many writes.
func oncePerKey[T any](workOut func(key string) T) func(key string) T {
	known := map[string]T{}
	return func(key string) T {
		if _, isKnown := known[key]; !isKnown {
			known[key] = workOut(key)
		}
		return known[key]
	}
}
