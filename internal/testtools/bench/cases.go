//go:build unix

package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"recached/idbdump"
	"recached/internal/files"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
	"recached/replay"
)

const getAll = `getAll("recached").then(() => "")`

// profile returns a user-data directory in which a browser has written a cache.
func (b *bench) profile(name string, format rig.Format, cache func() *idbdump.Database) (string, error) {
	path := filepath.Join(b.dir, fmt.Sprintf("%s-%s", name, format))
	if files.Exists(path) {
		return path, nil
	}
	if err := errors.Join(os.RemoveAll(path+".new"), rig.MakeProfile(b.ctx, b.site, path+".new", format, cache())); err != nil {
		return "", err
	}
	return path, os.Rename(path+".new", path)
}

func (b *bench) large(format rig.Format, rows, pending int) (string, error) {
	return b.profile(fmt.Sprintf("%d-%d", rows, pending), format, func() *idbdump.Database { return sim.Large(rows, pending) })
}

// onCopy calls use with a user-data directory that holds a copy of a profile's stores.
func onCopy(profile string, use func(copied string) error) error {
	copied, err := os.MkdirTemp("", "bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(copied)
	if err := files.Copy(stores(profile), stores(copied)); err != nil {
		return err
	}
	return use(copied)
}

func stores(profile string) string { return filepath.Join(profile, "Default", "IndexedDB") }

// inBrowser starts Chromium on a copy and calls getAll. It returns how long that took, and then calls more.
func (b *bench) inBrowser(profile string, format rig.Format, more func(*rig.Chromium, *rig.Page) error) (took time.Duration, _ error) {
	err := onCopy(profile, func(copied string) error {
		start := time.Now()
		browser, err := rig.StartChromium(b.ctx, b.site, copied, format)
		if err != nil {
			return err
		}
		defer browser.Kill()
		page, err := browser.Open(b.ctx, sim.Origin, false)
		if err == nil {
			_, err = page.Eval(b.ctx, getAll)
		}
		if took = time.Since(start); err != nil || more == nil {
			return err
		}
		return more(browser, page)
	})
	return took, err
}

func (b *bench) coldStart(profile string, format rig.Format) (time.Duration, error) {
	return medianOf(func() (time.Duration, error) { return b.inBrowser(profile, format, nil) })
}

func (b *bench) engine() {
	db := sim.Large(b.rows, 0)
	took, _ := medianOf(func() (time.Duration, error) {
		start := time.Now()
		replay.Load(db, sim.At)
		return time.Since(start), nil
	})
	fmt.Printf("engine: %.1f million rows a second\n", float64(b.rows)/took.Seconds()/1e6)
}

// sameRows checks a dump against the rows that the browser was given.
func (b *bench) sameRows(dump []byte) error {
	got, err := idbdump.Read(bytes.NewReader(dump))
	if err == nil && got.Digest() != sim.Large(b.rows, b.rows/10).Digest() {
		return errors.New("the export differs from what was written")
	}
	return err
}

func (b *bench) reading(format rig.Format) error {
	profile, err := b.large(format, b.rows, b.rows/10)
	if err != nil {
		return err
	}
	browser, err1 := b.coldStart(profile, format)
	inspect, listing, err2 := b.recached(11, "inspect", "--profile", profile)
	check, _, err3 := b.recached(11, "check", profile)
	replayed, _, err4 := b.recached(11, "replay", profile)
	_, dump, err5 := b.recached(1, "export", profile)
	if err := errors.Join(err1, err2, err3, err4, err5, b.sameRows(dump)); err != nil {
		return err
	}
	if listed := bytes.Count(listing, []byte("\tSET\t")); listed != b.rows/10 {
		return fmt.Errorf("inspect listed %d pending writes, expected %d", listed, b.rows/10)
	}
	fmt.Printf("  inspect: %v; %.1f times faster than Chromium's start and getAll (%v)\n", inspect, ratio(browser, inspect.time), browser)
	fmt.Printf("  check: %v; %.2f times replay (%v)\n", check, ratio(check.time, replayed.time), replayed)
	_, err = b.inBrowser(profile, format, b.live)
	return err
}

// live takes turns, so that a busy spell of the machine slows both sides.
func (b *bench) live(browser *rig.Chromium, page *rig.Page) error {
	const turns = 11
	var own, exports []time.Duration
	for range turns {
		runtime.GC() // or the last check's garbage is collected on the clock
		start := time.Now()
		_, err := page.Eval(b.ctx, getAll)
		own = append(own, time.Since(start).Round(time.Millisecond))
		export, dump, failure := b.recached(1, "export", "--cdp", browser.Port)
		if err := errors.Join(err, failure, b.sameRows(dump)); err != nil {
			return err
		}
		exports = append(exports, export.time.Round(time.Millisecond))
	}
	slices.Sort(own)
	slices.Sort(exports)
	fmt.Printf("  export --cdp: %v; %.2f times the page's own getAll (%v)\n", exports[turns/2], ratio(exports[turns/2], own[turns/2]), own[turns/2])
	return nil
}

func (b *bench) compacting(format rig.Format) error {
	profile, err := b.large(format, b.rows, 0)
	if err != nil {
		return err
	}
	browser, err := b.coldStart(profile, format)
	if err != nil {
		return err
	}
	return onCopy(profile, func(copied string) error {
		before := files.StampOf(stores(copied)).Bytes
		if err := os.Setenv("XDG_STATE_HOME", filepath.Join(copied, "state")); err != nil {
			return err
		}
		compact, _, err := b.recached(1, "compact", filepath.Join(copied, "Default"), "--yes")
		if err != nil {
			return err
		}
		after := files.StampOf(stores(copied)).Bytes
		fmt.Printf("  compact: %v; %.2f times Chromium's start and getAll (%v); %.1f MB to %.2f MB, %.1f times smaller\n",
			compact, ratio(compact.time, browser), browser, float64(before)/1e6, float64(after)/1e6, ratio(before, after))
		return nil
	})
}

func (b *bench) wide(format rig.Format) error {
	for _, rows := range []int{100, 1000} {
		profile, err := b.profile(fmt.Sprint("wide-", rows), format, func() *idbdump.Database { return sim.Wide(rows, 1_300_000) })
		if err != nil {
			return err
		}
		inspect, _, err := b.recached(3, "inspect", profile)
		if err != nil {
			return err
		}
		fmt.Printf("  inspect on %d views on 1.3 MB: %v\n", rows, inspect)
	}
	return nil
}

func (b *bench) scaling(format rig.Format) error {
	usual, err := b.large(format, b.rows, b.rows/10)
	tenfold, failure := b.large(format, 10*b.rows, b.rows)
	if err := errors.Join(err, failure); err != nil {
		return err
	}
	for _, name := range []string{"list", "inspect", "replay", "explain", "check", "diff", "export", "recover"} {
		var runs [2][]cost
		for turn := range 2 * 7 {
			args := []string{name, []string{usual, tenfold}[turn%2]}
			if name == "diff" {
				args = append(args, args[1])
			}
			run, _, err := b.recached(1, args...)
			if err != nil {
				return err
			}
			runs[turn%2] = append(runs[turn%2], run)
		}
		costs := [2]cost{middle(runs[0]), middle(runs[1])}
		fmt.Printf("  %s on ten times the rows: %v; %.1f times the time, %.1f times the memory\n",
			name, costs[1], ratio(costs[1].time, costs[0].time), ratio(costs[1].bytes, costs[0].bytes))
	}
	return nil
}
