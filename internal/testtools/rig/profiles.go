package rig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"

	"recached/internal/chrome"
)

// WithWindows is the flag that lets a browser open a second profile, which a headless browser cannot do.
// The browser still needs no display.
const WithWindows = chrome.NoDisplay

// UseProfile opens a window of one of the browser's profiles, as a click on that profile's icon does.
// The browser then opens new tabs in that profile.
func (c *Chromium) UseProfile(ctx context.Context, name string) error {
	before, err := cdp.Call(ctx, c, target.GetBrowserContexts, cdp.Empty{})
	if err != nil {
		return err
	}
	if err := c.makeSocketLinkAbsolute(); err != nil {
		return err
	}
	// A browser that is started a second time hands its command line to the first one, and exits.
	args := []string{
		"--user-data-dir=" + c.userData,
		"--profile-directory=" + name,
		"--new-window",
		WithWindows,
		"--disable-background-networking",
		"about:blank",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, c.program, args...)
	if err := command.Run(); err != nil {
		return fmt.Errorf("open the profile %s: %w", name, err)
	}
	for ctx.Err() == nil {
		now, err := cdp.Call(ctx, c, target.GetBrowserContexts, cdp.Empty{})
		if err != nil || now.DefaultBrowserContextID != before.DefaultBrowserContextID {
			return err
		}
		time.Sleep(20 * time.Millisecond)
	}
	return errors.New("the profile did not come to the front")
}

// makeSocketLinkAbsolute lets a second process find the running browser. The browser's link to its socket
// is relative to its working directory, which another process does not share.
func (c *Chromium) makeSocketLinkAbsolute() error {
	link := filepath.Join(c.userData, "SingletonSocket")
	socket, err := os.Readlink(link)
	if err != nil || filepath.IsAbs(socket) {
		return err
	}
	return errors.Join(os.Remove(link), os.Symlink(fmt.Sprintf("/proc/%d/cwd/%s", c.Pid(), socket), link))
}
