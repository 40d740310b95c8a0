package cmd

import "context"

// endOnSuspend has nothing to do on Windows, which has no Ctrl-Z.
func endOnSuspend(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithCancel(ctx)
}
