// Recached inspects and repairs the offline caches of Recached's SDKs.
package main

import (
	"os"

	"recached/cmd"
)

func main() { os.Exit(cmd.Supervise()) }
