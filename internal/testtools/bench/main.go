//go:build unix

// Bench prints the figures of docs/performance.md. It has a real Chromium write profiles, runs recached on them as
// whole processes, and checks the results. Run it from the repository's root.
package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"recached/internal/files"
	"recached/internal/testtools/rig"
)

func main() {
	if isMeasuringProcess() {
		os.Exit(runAndReportCost(os.Args[2:]))
	}
	b := &bench{ctx: context.Background()}
	flag.StringVar(&b.profileDir, "dir", "", "keep the profiles in this `folder`, and use them again")
	flag.IntVar(&b.rows, "rows", 100_000, "the usual number of log rows")
	tenfold := flag.Bool("tenfold", true, "also measure ten times the rows, whose profiles take minutes to make")
	flag.BoolVar(&b.withBrowsers, "browser", true, "also measure the work that needs Chromium")
	b.sweep = sweepFromFlags()
	flag.Parse()
	if err := b.run(*tenfold); err != nil {
		log.Fatal(err)
	}
}

// A bench is one run of the benchmark.
type bench struct {
	ctx  context.Context
	site *rig.Site
	// program is the path of the recached that is measured.
	program    string
	profileDir string
	// rows is the usual number of log rows.
	rows int
	// withBrowsers is false to measure only the engine, triage and sending.
	withBrowsers bool
	sweep        *sweep
	// output is reused for each run, since growing it would slow the process that writes to it.
	output bytes.Buffer
}

// pending returns the usual number of pending writes.
func (b *bench) pending() int { return b.rows / 10 }

func (b *bench) run(tenfold bool) error {
	temp, err := os.MkdirTemp("", "bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	if b.profileDir == "" {
		b.profileDir = temp
	}
	b.site = rig.NewSite()
	defer b.site.Close()
	b.program = filepath.Join(temp, "recached")
	if err := b.buildAsReleased(); err != nil {
		return err
	}

	b.sweep.program, b.sweep.folder = b.program, temp
	if b.sweep.isAlone {
		return b.sweep.run()
	}

	fmt.Printf("%d log rows, %d pending, %d cores, %s\n", b.rows, b.pending(), runtime.NumCPU(), runtime.Version())
	fmt.Printf("binary: %.2f MB\n", float64(files.StampOf(b.program).Bytes)/1e6)
	if err := b.measureEngine(); err != nil {
		return err
	}
	if err := b.measureTriage(filepath.Join(temp, "tickets")); err != nil {
		return err
	}
	if err := b.measureSending(filepath.Join(temp, "pending.json")); err != nil || !b.withBrowsers {
		return err
	}
	cases := []func(rig.Format) error{b.measureReading, b.measureCompaction, b.measureWideRows}
	if tenfold {
		cases = append(cases, b.measureTenTimesTheRows)
	}
	for _, format := range rig.Formats {
		fmt.Printf("\n%s\n", format)
		for _, measure := range cases {
			if err := measure(format); err != nil {
				return err
			}
		}
	}
	if err := b.measureOtherBrowsers(); err != nil {
		return err
	}
	return b.sweep.run()
}

// buildAsReleased builds recached with the settings of .goreleaser.yaml.
func (b *bench) buildAsReleased() error {
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", b.program, ".")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("build: %w: %s", err, output)
	}
	return nil
}
