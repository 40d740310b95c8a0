//go:build unix

// Bench prints the figures of docs/performance.md. It has a real Chromium write profiles, runs recached on them as
// whole processes, and checks the results. Run it from the repository's root.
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
	if isMeasuringProcess() {
		os.Exit(runAndReportCost(os.Args[2:]))
	}
	b := &bench{ctx: context.Background()}
	flag.StringVar(&b.profileDir, "dir", "", "keep the profiles in this `folder`, and use them again")
	flag.IntVar(&b.rows, "rows", 100_000, "the usual number of log rows")
	tenfold := flag.Bool("tenfold", true, "also measure ten times the rows, whose profiles take minutes to make")
	flag.BoolVar(&b.withBrowsers, "browser", true, "also measure the work that needs Chromium")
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
	output, err := exec.Command("go", "build", "-o", b.program, ".").CombinedOutput()
	if err != nil {
		return fmt.Errorf("build: %w: %s", err, output)
	}

	fmt.Printf("%d log rows, %d pending, %d cores, %s\n", b.rows, b.pending(), runtime.NumCPU(), runtime.Version())
	b.measureEngine()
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
	return nil
}
