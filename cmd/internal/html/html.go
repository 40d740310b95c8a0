// Package html renders a story as one HTML page that needs no other file.
//
// All that the page says is in its markup, so it reads without JavaScript. The script only adds the search and
// some comforts. The user's text passes through [view.Escape] and is then escaped as a text or an attribute, and
// the page's Content-Security-Policy allows no request, and no script or style but its own.
//
// The markup_*.go files build the markup with gomponents. html/template calls methods by name, which makes the linker
// keep every method of every package, 3 MB in all.
package html

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"io"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"recached/cmd/internal/story"
	"recached/cmd/internal/view"
)

var (
	//go:embed page.css
	pageCSS string
	//go:embed timeline.css
	timelineCSS string
	//go:embed lists.css
	listsCSS string
	//go:embed page.js
	pageJS string
	// symbols gives each mark a shape of its own, so that none depends on colour.
	//go:embed symbols.svg
	symbols string
)

// Write writes the page, and returns what it has left out in order to stay small.
func Write(w io.Writer, s *story.Story) (leftOut []string, err error) {
	p := newPage(s)
	buffered := bufio.NewWriter(w)
	if err := p.document().Render(buffered); err != nil {
		return nil, err
	}
	return p.LeftOut, buffered.Flush()
}

func (p *page) document() g.Node {
	style := asParsed(pageCSS + timelineCSS + listsCSS)
	script := asParsed(pageJS)
	return h.Doctype(h.HTML(h.Lang("en"),
		h.Head(
			h.Meta(h.Charset("utf-8")),
			h.Meta(g.Attr("http-equiv", "Content-Security-Policy"), h.Content(policy(style, script))),
			h.Meta(h.Name("viewport"), h.Content("width=device-width, initial-scale=1")),
			h.Meta(h.Name("referrer"), h.Content("no-referrer")),
			h.Meta(h.Name("robots"), h.Content("noindex")),
			h.Meta(h.Name("color-scheme"), h.Content("light dark")),
			h.Link(h.Rel("icon"), h.Href("data:,")),
			h.TitleEl(g.Text("Sync report: "+view.Escape(p.Headline()))),
			h.StyleEl(g.Raw(style)),
		),
		h.Body(g.Raw(symbols), p.header(), p.sections(), h.Script(g.Raw(script))),
	))
}

// policy returns the page's Content-Security-Policy. The one image that it allows is the empty icon,
// which keeps a browser from asking a server for /favicon.ico.
func policy(style, script string) string {
	return fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; img-src data:; base-uri 'none'; "+
		"form-action 'none'; require-trusted-types-for 'script'", hashOf(style), hashOf(script))
}

// asParsed ends each line as an HTML parser does, so that a checkout with CRLF gives the hash that a browser computes.
func asParsed(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func hashOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
