//go:build unix

package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"recached/idbdump"
	"recached/internal/files"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
	"recached/replay"
)

// How often a command is run for its median.
const (
	usualRuns    = 11
	tenfoldRuns  = 7
	wideRowsRuns = 3
)

// wideBufferBytes is the size of the WebAssembly memory that an old SDK stores with each row.
const wideBufferBytes = 1_300_000

func (b *bench) measureEngine() {
	db := sim.Large(b.rows, 0)
	times := make([]time.Duration, 11)
	for i := range times {
		runtime.GC() // a run is so short that collecting the garbage of the one before could double its time
		start := time.Now()
		replay.Load(db, sim.At)
		times[i] = time.Since(start)
	}
	took := medianTime(times)
	fmt.Printf("engine: %.1f million rows a second\n", float64(b.rows)/took.Seconds()/1e6)
}

// measureExport runs one export, and checks that it has the rows that the browser was given.
func (b *bench) measureExport(source ...string) (cost, error) {
	export, dump, err := b.measure(1, append([]string{"export"}, source...)...)
	if err != nil {
		return cost{}, err
	}
	got, err := idbdump.Read(bytes.NewReader(dump))
	if err == nil && got.Digest() != sim.Large(b.rows, b.pending()).Digest() {
		err = errors.New("the export differs from what was written")
	}
	return export, err
}

func (b *bench) measureReading(format rig.Format) error {
	profile, err := b.largeProfile(format, b.rows, b.pending())
	if err != nil {
		return err
	}
	browser, browserErr := b.browserTime(profile, format)
	inspect, listing, inspectErr := b.measure(usualRuns, "inspect", "--profile", profile)
	check, _, checkErr := b.measure(usualRuns, "check", profile)
	replayed, _, replayErr := b.measure(usualRuns, "replay", profile)
	_, exportErr := b.measureExport(profile)
	if err := errors.Join(browserErr, inspectErr, checkErr, replayErr, exportErr); err != nil {
		return err
	}
	listed := bytes.Count(listing, []byte("\tSET\t"))
	if listed != b.pending() {
		return fmt.Errorf("inspect listed %d pending writes, expected %d", listed, b.pending())
	}
	fmt.Printf("  inspect: %v; %.1f times faster than Chromium's start and getAll (%v)\n",
		inspect, ratio(browser, inspect.time), browser)
	fmt.Printf("  check: %v; %.2f times replay (%v)\n", check, ratio(check.time, replayed.time), replayed)
	return b.withBrowser(profile, format, b.measureRunningBrowser)
}

// measureRunningBrowser lets the page and recached read in turns, so that a busy computer slows both alike.
func (b *bench) measureRunningBrowser(run browserRun) error {
	var pageTimes, exportTimes []time.Duration
	for range usualRuns {
		runtime.GC() // Otherwise the garbage from checking the last export is collected while the page is timed.
		start := time.Now()
		if _, err := run.page.Eval(b.ctx, readInPage); err != nil {
			return err
		}
		pageTimes = append(pageTimes, time.Since(start))
		export, err := b.measureExport("--cdp", run.browser.Port)
		if err != nil {
			return err
		}
		exportTimes = append(exportTimes, export.time)
	}
	export := medianTime(exportTimes)
	page := medianTime(pageTimes)
	fmt.Printf("  export --cdp: %v; %.2f times the page's own getAll (%v)\n", export, ratio(export, page), page)
	return nil
}

func (b *bench) measureCompaction(format rig.Format) error {
	profile, err := b.largeProfile(format, b.rows, 0)
	if err != nil {
		return err
	}
	browser, err := b.browserTime(profile, format)
	if err != nil {
		return err
	}
	return withCopy(profile, func(copied string) error {
		// The backup goes into the copy, and is removed with it.
		if err := os.Setenv("XDG_STATE_HOME", filepath.Join(copied, "state")); err != nil {
			return err
		}
		before := files.StampOf(indexedDBOf(copied)).Bytes
		compact, _, err := b.measure(1, "compact", filepath.Join(copied, "Default"), "--yes")
		if err != nil {
			return err
		}
		after := files.StampOf(indexedDBOf(copied)).Bytes
		fmt.Printf("  compact: %v; %.2f times Chromium's start and getAll (%v); ",
			compact, ratio(compact.time, browser), browser)
		fmt.Printf("%.1f MB to %.2f MB, %.1f times smaller\n",
			float64(before)/1e6, float64(after)/1e6, ratio(before, after))
		return nil
	})
}

func (b *bench) measureWideRows(format rig.Format) error {
	for _, rows := range []int{100, 1000} {
		makeCache := func() *idbdump.Database { return sim.Wide(rows, wideBufferBytes) }
		profile, err := b.profile(fmt.Sprint("wide-", rows), format, makeCache)
		if err != nil {
			return err
		}
		inspect, _, err := b.measure(wideRowsRuns, "inspect", profile)
		if err != nil {
			return err
		}
		fmt.Printf("  inspect on %d views on 1.3 MB: %v\n", rows, inspect)
	}
	return nil
}

func (b *bench) measureTenTimesTheRows(format rig.Format) error {
	usualProfile, usualErr := b.largeProfile(format, b.rows, b.pending())
	tenfoldProfile, tenfoldErr := b.largeProfile(format, 10*b.rows, 10*b.pending())
	if err := errors.Join(usualErr, tenfoldErr); err != nil {
		return err
	}
	for _, command := range []string{"list", "inspect", "replay", "explain", "check", "diff", "export", "recover"} {
		// The two sizes take turns, so that a busy computer slows both alike.
		costs := map[string][]cost{}
		for range tenfoldRuns {
			for _, profile := range []string{usualProfile, tenfoldProfile} {
				args := []string{command, profile}
				if command == "diff" {
					args = append(args, profile)
				}
				run, _, err := b.measure(1, args...)
				if err != nil {
					return err
				}
				costs[profile] = append(costs[profile], run)
			}
		}
		usual := medianCost(costs[usualProfile])
		tenfold := medianCost(costs[tenfoldProfile])
		fmt.Printf("  %s on ten times the rows: %v; %.1f times the time, %.1f times the memory\n",
			command, tenfold, ratio(tenfold.time, usual.time), ratio(tenfold.peakBytes, usual.peakBytes))
	}
	return nil
}
