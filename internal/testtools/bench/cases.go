//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"recached/internal/files"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
	"recached/internal/words"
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

func (b *bench) measureEngine() error {
	work := newWorkload(b.rows, 0)
	times := make([]time.Duration, usualRuns)
	for i := range times {
		runtime.GC() // a run is so short that collecting the garbage of the one before could double its time
		start := time.Now()
		cache := replay.Load(work.db, sim.At)
		times[i] = time.Since(start)
		if live, _, _ := cache.Size(); live != len(work.values) {
			return fmt.Errorf("the engine gave %d keys, expected %d", live, len(work.values))
		}
	}
	took := medianTime(times)
	fmt.Printf("engine: %.1f million rows a second\n", float64(b.rows)/took.Seconds()/1e6)
	return nil
}

func (b *bench) measureReading(format rig.Format) error {
	work := newWorkload(b.rows, b.pending())
	profile, err := b.profileOf(work, format)
	if err != nil {
		return err
	}
	if _, err := b.measureChecked(1, work.checkDump, "export", profile); err != nil {
		return err
	}
	// Chromium and the commands take turns, so that a busy computer slows all alike.
	var browserTimes []time.Duration
	costs := map[string][]cost{}
	for range usualRuns {
		took, err := b.timeBrowser(work, profile, format)
		if err != nil {
			return err
		}
		browserTimes = append(browserTimes, took)
		for _, command := range []string{"replay", "check", "inspect"} {
			run, err := b.measureChecked(1, work.checkerFor(command), command, "--profile", profile)
			if err != nil {
				return err
			}
			costs[command] = append(costs[command], run)
		}
	}
	browser := medianTime(browserTimes)
	inspect := medianCost(costs["inspect"])
	check := medianCost(costs["check"])
	replayed := medianCost(costs["replay"])
	fmt.Printf("  inspect: %v; %.1f times faster than Chromium's start and getAll (%v)\n",
		inspect, ratio(browser, inspect.time), browser)
	fmt.Printf("  check: %v; %.2f times replay (%v)\n", check, ratio(check.time, replayed.time), replayed)
	return b.withBrowser(work, profile, format, func(run browserRun) error { return b.measureRunningBrowser(work, run) })
}

// measureRunningBrowser lets the page and recached read in turns, so that a busy computer slows both alike.
func (b *bench) measureRunningBrowser(work *workload, run browserRun) error {
	var pageTimes, exportTimes []time.Duration
	for range usualRuns {
		runtime.GC() // Otherwise the garbage from checking the last export is collected while the page is timed.
		start := time.Now()
		if err := b.readInPage(run.page, work); err != nil {
			return err
		}
		pageTimes = append(pageTimes, time.Since(start))
		export, err := b.measureChecked(1, work.checkDump, "export", "--cdp", run.browser.Port)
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
	work := newWorkload(b.rows, 0)
	profile, err := b.profileOf(work, format)
	if err != nil {
		return err
	}
	browser, err := medianOfThree(func() (time.Duration, error) { return b.timeBrowser(work, profile, format) })
	if err != nil {
		return err
	}
	return withCopy(profile, func(copied string) error {
		// The backup goes into the copy, and is removed with it.
		if err := os.Setenv("XDG_STATE_HOME", filepath.Join(copied, "state")); err != nil {
			return err
		}
		target := filepath.Join(copied, "Default")
		before := files.StampOf(indexedDBOf(copied)).Bytes
		compact, _, err := b.measure("compact", target, "--yes")
		if err != nil {
			return err
		}
		after := files.StampOf(indexedDBOf(copied)).Bytes
		if _, err := b.measureChecked(1, work.checkReplay, "replay", target); err != nil {
			return fmt.Errorf("after compact: %w", err)
		}
		fmt.Printf("  compact: %v; %.2f times Chromium's start and getAll (%v); ",
			compact, ratio(compact.time, browser), browser)
		fmt.Printf("%.1f MB to %.2f MB, %.1f times smaller\n",
			float64(before)/1e6, float64(after)/1e6, ratio(before, after))
		return nil
	})
}

func (b *bench) measureWideRows(format rig.Format) error {
	for _, rows := range []int{100, 1000} {
		profile, err := b.chromiumProfile(fmt.Sprint("wide-", rows), format, sim.Wide(rows, wideBufferBytes))
		if err != nil {
			return err
		}
		countsAllRows := contains(words.Count(rows, "row") + ", ")
		inspect, err := b.measureChecked(wideRowsRuns, countsAllRows, "inspect", profile)
		if err != nil {
			return err
		}
		fmt.Printf("  inspect on %d views on 1.3 MB: %v\n", rows, inspect)
	}
	return nil
}

// A subject is a profile, and the workload that it holds.
type subject struct {
	profile string
	work    *workload
}

// measureInTurns runs one command on each subject in turn, so that a busy computer slows all alike.
// It returns the median cost for each.
func (b *bench) measureInTurns(runs int, command string, subjects ...subject) ([]cost, error) {
	costs := make([][]cost, len(subjects))
	for range runs {
		for i, s := range subjects {
			args := []string{command, s.profile}
			if command == "diff" {
				args = append(args, s.profile)
			}
			run, err := b.measureChecked(1, s.work.checkerFor(command), args...)
			if err != nil {
				return nil, err
			}
			costs[i] = append(costs[i], run)
		}
	}
	medians := make([]cost, len(subjects))
	for i := range costs {
		medians[i] = medianCost(costs[i])
	}
	return medians, nil
}

func (b *bench) measureTenTimesTheRows(format rig.Format) error {
	var subjects []subject
	for _, factor := range []int{1, 10} {
		work := newWorkload(factor*b.rows, factor*b.pending())
		profile, err := b.profileOf(work, format)
		if err != nil {
			return err
		}
		subjects = append(subjects, subject{profile, work})
	}
	for _, command := range readingCommands {
		costs, err := b.measureInTurns(tenfoldRuns, command, subjects...)
		if err != nil {
			return err
		}
		usual, tenfold := costs[0], costs[1]
		fmt.Printf("  %s on ten times the rows: %v; %.1f times the time, %.1f times the memory\n",
			command, tenfold, ratio(tenfold.time, usual.time), ratio(tenfold.peakBytes, usual.peakBytes))
	}
	return nil
}
