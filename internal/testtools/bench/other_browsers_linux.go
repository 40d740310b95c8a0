package main

import (
	"errors"
	"fmt"

	"recached/internal/testtools/rig"
)

// measureOtherBrowsers compares inspect on Firefox's and WebKit's files with inspect on Chromium's SQLite format.
func (b *bench) measureOtherBrowsers() error {
	work := newWorkload(b.rows, b.pending())
	chromium, chromiumErr := b.profileOf(work, rig.SQLite)
	firefox, firefoxErr := b.writtenBy("Firefox", work, func(site *rig.Site, folder string) (*rig.Page, error) {
		page, _, err := rig.StartFirefox(site, folder, folder)
		return page, err
	})
	webkit, webkitErr := b.writtenBy("WebKit", work, func(site *rig.Site, folder string) (*rig.Page, error) {
		return rig.StartWebKit(b.ctx, site, "http://app.example.test", folder, folder)
	})
	if err := errors.Join(chromiumErr, firefoxErr, webkitErr); err != nil {
		return err
	}
	subjects := []subject{{chromium, work}, {firefox, work}, {webkit, work}}
	costs, err := b.measureInTurns(usualRuns, "inspect", subjects...)
	if err != nil {
		return err
	}
	if _, err := b.measureInTurns(1, "export", subjects...); err != nil {
		return err
	}
	fmt.Println()
	for i, name := range []string{"Firefox", "WebKit"} {
		fmt.Printf("inspect on %s's files: %v; %.2f times Chromium's SQLite (%v)\n",
			name, costs[i+1], ratio(costs[i+1].time, costs[0].time), costs[0])
	}
	return nil
}

// writtenBy returns a profile in which the browser that start opens has written a workload.
func (b *bench) writtenBy(
	browser string, work *workload, start func(site *rig.Site, folder string) (*rig.Page, error),
) (string, error) {
	return b.profile(work.name()+"-"+browser, func(folder string) error {
		site := rig.NewSite() // A site can pass scripts to only one browser.
		defer site.Close()
		page, err := start(site, folder)
		if err != nil {
			return err
		}
		return errors.Join(page.Load(b.ctx, work.db), page.Close(b.ctx))
	})
}
