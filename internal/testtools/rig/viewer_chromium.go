package rig

import (
	"context"
	"fmt"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"
)

// params are the parameters of a command to a browser.
type params = map[string]any

type chromiumViewer struct{ chromiumTab }

// ViewInChromium starts a browser on an empty user-data directory. It can reach nothing but the site.
func ViewInChromium(ctx context.Context, site *Site, userData string, dark bool) (Viewer, error) {
	browser, err := StartChromium(ctx, site, userData, LevelDB)
	if err != nil {
		return nil, err
	}
	viewer := &chromiumViewer{chromiumTab{browser: browser}}
	if err := viewer.open(ctx, dark); err != nil {
		browser.Kill()
		return nil, err
	}
	return viewer, nil
}

func (v *chromiumViewer) open(ctx context.Context, dark bool) error {
	created, err := cdp.Call(ctx, v.browser, target.CreateTarget, target.CreateTargetParams{URL: "about:blank"})
	if err != nil {
		return err
	}
	v.session, err = v.browser.Attach(ctx, created.TargetID)
	if err != nil || !dark {
		return err
	}
	features := []params{{"name": "prefers-color-scheme", "value": "dark"}}
	return v.call(ctx, "Emulation.setEmulatedMedia", params{"features": features})
}

func (v *chromiumViewer) call(ctx context.Context, method string, p params) error {
	return v.session.Call(ctx, method, p, &struct{}{})
}

func (v *chromiumViewer) Visit(ctx context.Context, url string) error {
	if err := v.call(ctx, "Page.navigate", params{"url": url}); err != nil {
		return err
	}
	for giveUpAt := time.Now().Add(pageLoadTimeout); time.Now().Before(giveUpAt); time.Sleep(pollInterval) {
		state, _ := v.textOf(ctx, "location.href + ' ' + document.readyState") // This fails while the page is loading.
		if state == url+" complete" {
			return nil
		}
	}
	return fmt.Errorf("%s did not load", url)
}

func (v *chromiumViewer) Eval(ctx context.Context, expression string) (string, error) {
	outcome, err := v.textOf(ctx, asOutcome(expression))
	if err != nil {
		return "", err
	}
	return parseOutcome(outcome)
}

func (v *chromiumViewer) Resize(ctx context.Context, width, height int) error {
	return v.call(ctx, "Emulation.setDeviceMetricsOverride",
		params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

func (v *chromiumViewer) Type(ctx context.Context, text string) error {
	for _, char := range text {
		key := params{"key": string(char), "text": string(char)}
		switch char {
		case '\t':
			key = params{"key": "Tab", "windowsVirtualKeyCode": '\t'}
		case '\n':
			key = params{"key": "Enter", "windowsVirtualKeyCode": '\r', "text": "\r"}
		}
		for _, movement := range []string{"keyDown", "keyUp"} {
			key["type"] = movement
			if err := v.call(ctx, "Input.dispatchKeyEvent", key); err != nil {
				return err
			}
		}
	}
	return nil
}

func (v *chromiumViewer) Screenshot(ctx context.Context) ([]byte, error) {
	return v.fetch(ctx, "Page.captureScreenshot")
}

func (v *chromiumViewer) Print(ctx context.Context) ([]byte, error) {
	return v.fetch(ctx, "Page.printToPDF")
}

func (v *chromiumViewer) fetch(ctx context.Context, method string) ([]byte, error) {
	var reply fileReply
	if err := v.session.Call(ctx, method, params{}, &reply); err != nil {
		return nil, err
	}
	return reply.bytes()
}

func (v *chromiumViewer) Close() { v.browser.Kill() }
