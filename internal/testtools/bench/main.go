//go:build unix

// Bench makes profiles in a real Chromium, runs recached on them as whole processes, checks the
// results, and prints the ratios of docs/performance.md. Run it from the repository's root.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"recached/internal/testtools/rig"
)

func main() {
	if len(os.Args) > 2 && os.Args[1] == measureFlag {
		os.Exit(measureChild(os.Args[2:]))
	}
	b := &bench{ctx: context.Background()}
	flag.StringVar(&b.dir, "dir", "", "keep the profiles in this `folder`, and use them again")
	flag.IntVar(&b.rows, "rows", 100_000, "the usual number of log rows")
	tenfold := flag.Bool("tenfold", true, "also measure ten times the rows, whose profiles take minutes to make")
	flag.Parse()
	if err := b.run(*tenfold); err != nil {
		log.Fatal(err)
	}
}

type bench struct {
	ctx          context.Context
	site         *rig.Site
	dir, program string
	rows         int
}

func (b *bench) run(tenfold bool) error {
	scratch, err := os.MkdirTemp("", "bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if b.dir == "" {
		b.dir = scratch
	}
	b.site, b.program = rig.NewSite(), filepath.Join(scratch, "recached")
	defer b.site.Close()
	if output, err := exec.Command("go", "build", "-o", b.program, ".").CombinedOutput(); err != nil {
		return fmt.Errorf("build: %w: %s", err, output)
	}
	fmt.Printf("%d log rows, %d pending, %d cores, %s\n", b.rows, b.rows/10, runtime.NumCPU(), runtime.Version())
	b.engine()
	steps := []func(rig.Format) error{b.reading, b.compacting, b.wide}
	if tenfold {
		steps = append(steps, b.scaling)
	}
	for _, format := range rig.Formats {
		fmt.Printf("\n%s\n", format)
		for _, step := range steps {
			if err := step(format); err != nil {
				return err
			}
		}
	}
	return nil
}
