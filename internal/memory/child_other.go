//go:build !linux

package memory

import "os"

// RunInChild returns false, since only Linux is asked for its limits.
func RunInChild([]os.Signal) (_ Exit, ran bool) { return Exit{}, false }
