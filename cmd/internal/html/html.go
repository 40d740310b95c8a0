// Package html renders a story as one HTML page that needs no other file.
//
// All that the page says is in its markup, so it reads without JavaScript. The script only adds the search and
// some comforts. The user's text passes through [view.Escape] and then html/template, and the page's
// Content-Security-Policy allows no request, and no script or style but its own.
package html

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"

	"recached/cmd/internal/story"
	"recached/cmd/internal/view"
	"recached/internal/manual"
	"recached/internal/words"
)

var (
	//go:embed *.html
	templates embed.FS
	//go:embed page.css
	pageCSS string
	//go:embed timeline.css
	timelineCSS string
	//go:embed lists.css
	listsCSS string
	//go:embed page.js
	pageJS string
)

// Write writes the page, and returns what it has left out in order to stay small.
func Write(w io.Writer, s *story.Story) (leftOut []string, err error) {
	parsed, err := template.New("page.html").Funcs(template.FuncMap{
		"visible":  view.Escape,
		"name":     func(text string) string { return shorten(text, maxName) },
		"message":  func(text string) string { return shortenMessage(text, maxSentence) },
		"sentence": sentence,
		"spans":    spans,
		"words":    func(command string) []string { return strings.Split(command, " ") },
		"blocks":   manual.Blocks,
		"number":   words.Number,
		"count":    words.Count,
	}).ParseFS(templates, "*.html")
	if err != nil {
		return nil, err
	}
	p := newPage(s)
	return p.LeftOut, parsed.Execute(w, p)
}

// Style returns the page's style sheet.
func (*page) Style() template.CSS { return template.CSS(asParsed(pageCSS + timelineCSS + listsCSS)) }

// Script returns the page's script.
func (*page) Script() template.JS { return template.JS(asParsed(pageJS)) }

// Policy returns the page's Content-Security-Policy. The one image that it allows is the empty icon,
// which keeps a browser from asking a server for /favicon.ico.
func (p *page) Policy() string {
	return fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; img-src data:; base-uri 'none'; "+
		"form-action 'none'; require-trusted-types-for 'script'", hashOf(string(p.Style())), hashOf(string(p.Script())))
}

// asParsed ends each line as an HTML parser does, so that a checkout with CRLF gives the hash that a browser computes.
func asParsed(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func hashOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
