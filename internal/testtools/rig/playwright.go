package rig

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"recached/internal/files"
)

// playwrightPackage is Playwright without any browser of its own.
const playwrightPackage = "playwright-core@1.66.1"

//go:embed playwright.js
var playwrightJS string

// A PlaywrightVisit is one page that Playwright opens, in a browser context of its own.
type PlaywrightVisit struct {
	// State is the file of the storage state that the context starts with.
	State string `json:"state"`
	// Script is run in the page, and must start a download. Download is where that is saved.
	Script   string `json:"script"`
	Download string `json:"download"`
}

// LoopbackOrigin is the origin at which a browser reaches the site without a host name.
func (s *Site) LoopbackOrigin() string { return s.http.URL }

// VisitWithPlaywright has the real Playwright open the site's loopback origin in the installed Chromium.
func VisitWithPlaywright(ctx context.Context, site *Site, visits []PlaywrightVisit) error {
	program, err := findChromium()
	if err != nil {
		return err
	}
	folder, err := installPlaywright(ctx)
	if err != nil {
		return err
	}
	list, err := json.Marshal(visits)
	if err != nil {
		return err
	}
	call := fmt.Sprintf(`const { chromium } = await import("playwright-core");
		await visitEach(chromium, %q, %q, %s);`, program, site.LoopbackOrigin(), list)
	node := exec.CommandContext(ctx, "node", "--input-type=module")
	node.Dir = folder // Node.js looks for the package here.
	node.Stdin = strings.NewReader(playwrightJS + call)
	if output, err := node.CombinedOutput(); err != nil {
		return fmt.Errorf("run Playwright: %w\n%.3000s", err, output)
	}
	return nil
}

// installPlaywright has npm install the package in the user's cache folder, unless it is there. It returns where.
func installPlaywright(ctx context.Context) (folder string, _ error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	folder = filepath.Join(cache, "recached-tests", playwrightPackage)
	if files.Exists(folder) {
		return folder, nil
	}
	if err := os.MkdirAll(filepath.Dir(folder), 0o700); err != nil {
		return "", err
	}
	return folder, files.CreateWith(folder, func(temp string) error {
		npm := exec.CommandContext(ctx, "npm", "install", "--prefix", temp,
			"--ignore-scripts", "--no-audit", "--no-fund", playwrightPackage)
		if output, err := npm.CombinedOutput(); err != nil {
			return fmt.Errorf("%s %w, and npm failed: %w\n%.1000s", playwrightPackage, ErrNotInstalled, err, output)
		}
		return nil
	})
}
