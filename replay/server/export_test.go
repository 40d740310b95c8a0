package server

import (
	"testing"
	"time"
)

// SetPatience shortens the wait for a stalled server, on the connections that a test opens from now on.
func SetPatience(t *testing.T, wait time.Duration) {
	usual := patience
	patience = wait
	t.Cleanup(func() { patience = usual })
}

// WithPatience does the same for a connection that is open, so that a busy machine cannot fail its login.
func (c *Conn) WithPatience(wait time.Duration) *Conn {
	c.patience = wait
	return c
}
