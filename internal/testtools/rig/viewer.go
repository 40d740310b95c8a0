package rig

import (
	"context"
	"encoding/base64"
)

// A Viewer is a browser tab in which a test reads a page as a person would: at some width, and with a keyboard.
type Viewer interface {
	// Visit returns once the page has loaded.
	Visit(ctx context.Context, url string) error
	// Eval returns the value of an expression as text, after waiting for it if it is a promise.
	// The page's Content-Security-Policy does not apply to the expression.
	Eval(ctx context.Context, expression string) (string, error)
	// Resize sets the size of the viewport, in CSS pixels.
	Resize(ctx context.Context, width, height int) error
	// Type presses a key for each character. A tab is the Tab key, and a newline is Enter.
	Type(ctx context.Context, text string) error
	// Screenshot returns the viewport as a PNG, and Print the page as a PDF.
	Screenshot(ctx context.Context) ([]byte, error)
	Print(ctx context.Context) ([]byte, error)
	// Close ends the browser.
	Close()
}

// Publish serves a page at a path of the site, and returns its URL.
func (s *Site) Publish(path string, page []byte) string {
	s.serveText(path, "text/html", string(page))
	return s.http.URL + path
}

// asOutcome wraps an expression so that its value is a promise of what parseOutcome reads.
func asOutcome(expression string) string {
	return "(async () => (" + expression + "))().then((value) => `+${value}`, (error) => `-${error}`)"
}

// A fileReply is how both browsers send a screenshot or a PDF.
type fileReply struct {
	Data string `json:"data"`
}

func (r fileReply) bytes() ([]byte, error) { return base64.StdEncoding.DecodeString(r.Data) }
