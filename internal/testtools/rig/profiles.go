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

// WithWindows is the flag for a browser that can open a second profile, as a headless one cannot. It still needs no display.
const WithWindows = chrome.NoDisplay

// UseProfile opens a window of one of the browser's profiles, as a click on its icon does. That profile is then the one used last.
func (c *Chromium) UseProfile(ctx context.Context, name string) error {
	before, err := cdp.Call(ctx, c, target.GetBrowserContexts, cdp.Empty{})
	if err != nil {
		return err
	}
	if err := c.exposeSocket(); err != nil {
		return err
	}
	// A second start hands its command line to the running browser, and exits.
	args := []string{"--user-data-dir=" + c.userData, "--profile-directory=" + name, "--new-window", WithWindows, "--disable-background-networking", "about:blank"}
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

// exposeSocket makes the link to the browser's socket absolute. It is relative to the browser's own folder at first.
func (c *Chromium) exposeSocket() error {
	link := filepath.Join(c.userData, "SingletonSocket")
	socket, err := os.Readlink(link)
	if err != nil || filepath.IsAbs(socket) {
		return err
	}
	return errors.Join(os.Remove(link), os.Symlink(fmt.Sprintf("/proc/%d/cwd/%s", c.Pid(), socket), link))
}
