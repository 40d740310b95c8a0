// Man writes the man pages from the commands. Run it from the repository's root.
package main

import (
	"log"
	"time"

	"github.com/spf13/cobra/doc"

	"recached/cmd"
)

func main() {
	if err := generate("man"); err != nil {
		log.Fatal(err)
	}
}

func generate(dir string) error {
	// A fixed date keeps the pages the same until a command changes.
	date := time.Date(2026, time.December, 1, 0, 0, 0, 0, time.UTC)
	return doc.GenManTree(cmd.Root(), &doc.GenManHeader{Section: "1", Date: &date, Source: "recached", Manual: "recached manual"}, dir)
}
