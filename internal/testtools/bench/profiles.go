//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"recached/idbdump"
	"recached/internal/files"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
)

// profile returns the folder of a profile with that name. It calls write to make it, unless it exists.
func (b *bench) profile(name string, write func(folder string) error) (string, error) {
	path := filepath.Join(b.profileDir, name)
	if files.Exists(path) {
		return path, nil
	}
	unfinished := path + ".new"
	if err := errors.Join(os.RemoveAll(unfinished), os.MkdirAll(unfinished, 0o700)); err != nil {
		return "", err
	}
	if err := write(unfinished); err != nil {
		return "", err
	}
	return path, os.Rename(unfinished, path)
}

// chromiumProfile returns a user-data directory in which Chromium has written a cache.
func (b *bench) chromiumProfile(name string, format rig.Format, db *idbdump.Database) (string, error) {
	return b.profile(fmt.Sprintf("%s-%s", name, format), func(folder string) error {
		return rig.MakeProfile(b.ctx, b.site, folder, format, db)
	})
}

func (b *bench) profileOf(work *workload, format rig.Format) (string, error) {
	return b.chromiumProfile(work.name(), format, work.db)
}

func indexedDBOf(profile string) string { return filepath.Join(profile, "Default", "IndexedDB") }

// withCopy calls use with a temporary user-data directory that holds a copy of a profile's stores.
func withCopy(profile string, use func(copied string) error) error {
	copied, err := os.MkdirTemp("", "bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(copied)
	if err := files.Copy(indexedDBOf(profile), indexedDBOf(copied)); err != nil {
		return err
	}
	return use(copied)
}

// readInPage has the page read every row, and checks how many it got.
func (b *bench) readInPage(page *rig.Page, work *workload) error {
	const countRows = `getAll("recached").then(({ stores }) => stores.reduce((sum, s) => sum + s.values.length, 0))`
	got, err := page.Eval(b.ctx, countRows)
	if want, _ := work.db.Size(); err == nil && got != strconv.Itoa(want) {
		return fmt.Errorf("the page read %s rows, expected %d", got, want)
	}
	return err
}

// A browserRun is a browser whose page has read every row once.
type browserRun struct {
	browser *rig.Chromium
	page    *rig.Page
	// took is the time from the browser's start until the page had the rows.
	took time.Duration
}

// withBrowser starts Chromium on a copy of a profile, has the page read every row, and then calls use.
func (b *bench) withBrowser(work *workload, profile string, format rig.Format, use func(browserRun) error) error {
	return withCopy(profile, func(copied string) error {
		start := time.Now()
		browser, err := rig.StartChromium(b.ctx, b.site, copied, format)
		if err != nil {
			return err
		}
		defer browser.Kill()
		page, err := browser.Open(b.ctx, sim.Origin, false)
		if err != nil {
			return err
		}
		if err := b.readInPage(page, work); err != nil {
			return err
		}
		return use(browserRun{browser: browser, page: page, took: time.Since(start)})
	})
}

// timeBrowser returns how long Chromium takes to start and read every row. recached's times are compared with it.
func (b *bench) timeBrowser(work *workload, profile string, format rig.Format) (took time.Duration, err error) {
	err = b.withBrowser(work, profile, format, func(run browserRun) error {
		took = run.took
		return nil
	})
	return took, err
}
