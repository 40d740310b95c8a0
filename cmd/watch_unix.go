//go:build unix

package cmd

import (
	"context"
	"os/signal"
	"syscall"
)

// endOnSuspend makes Ctrl-Z end a watch as Ctrl-C does. The browser would hold every new tab for a suspended one.
func endOnSuspend(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, syscall.SIGTSTP)
}
