//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"recached/idbdump"
	"recached/internal/files"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
)

// readInPage has the page read every row, and throw the result away.
const readInPage = `getAll("recached").then(() => "")`

// profile returns a user-data directory in which a browser has written a cache. It is made only if it does not exist.
func (b *bench) profile(name string, format rig.Format, makeCache func() *idbdump.Database) (string, error) {
	path := filepath.Join(b.profileDir, fmt.Sprintf("%s-%s", name, format))
	if files.Exists(path) {
		return path, nil
	}
	unfinished := path + ".new"
	if err := os.RemoveAll(unfinished); err != nil {
		return "", err
	}
	if err := rig.MakeProfile(b.ctx, b.site, unfinished, format, makeCache()); err != nil {
		return "", err
	}
	return path, os.Rename(unfinished, path)
}

func (b *bench) largeProfile(format rig.Format, rows, pending int) (string, error) {
	makeCache := func() *idbdump.Database { return sim.Large(rows, pending) }
	return b.profile(fmt.Sprintf("%d-%d", rows, pending), format, makeCache)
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

// A browserRun is a browser whose page has read every row once.
type browserRun struct {
	browser *rig.Chromium
	page    *rig.Page
	// took is the time from the browser's start until the page had the rows.
	took time.Duration
}

// withBrowser starts Chromium on a copy of a profile, has the page read every row, and then calls use.
func (b *bench) withBrowser(profile string, format rig.Format, use func(browserRun) error) error {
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
		if _, err := page.Eval(b.ctx, readInPage); err != nil {
			return err
		}
		return use(browserRun{browser: browser, page: page, took: time.Since(start)})
	})
}

// browserTime returns how long Chromium takes to start and read every row. recached's times are compared with it.
func (b *bench) browserTime(profile string, format rig.Format) (time.Duration, error) {
	return medianOfThree(func() (took time.Duration, err error) {
		err = b.withBrowser(profile, format, func(run browserRun) error {
			took = run.took
			return nil
		})
		return took, err
	})
}
