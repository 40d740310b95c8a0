package server

import "sync"

// A gate lets the frames of an exchange through to the goroutine that writes them, as answers make room.
type gate struct {
	lock    sync.Mutex
	changed sync.Cond
	// passed frames have gone through, out of the allowed ones.
	passed, allowed int
	isShut          bool
}

func newGate(allowed int) *gate {
	g := &gate{allowed: allowed}
	g.changed.L = &g.lock
	return g
}

// allow raises how many frames may have passed in all.
func (g *gate) allow(total int) {
	g.lock.Lock()
	defer g.lock.Unlock()
	g.allowed = total
	g.changed.Signal()
}

// shut lets no further frame through, and returns how many have passed.
func (g *gate) shut() int {
	g.lock.Lock()
	defer g.lock.Unlock()
	g.isShut = true
	g.changed.Signal()
	return g.passed
}

// wait returns true when a frame may pass, and false when none ever will.
func (g *gate) wait() bool {
	g.lock.Lock()
	defer g.lock.Unlock()
	for !g.isShut && g.passed == g.allowed {
		g.changed.Wait()
	}
	return !g.isShut
}

// pass returns the index of the next frame, if it may be sent now.
func (g *gate) pass() (index int, isAllowed bool) {
	g.lock.Lock()
	defer g.lock.Unlock()
	if g.isShut || g.passed == g.allowed {
		return 0, false
	}
	g.passed++
	return g.passed - 1, true
}
