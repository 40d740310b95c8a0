// Package rig drives real browsers against a web server on this computer, for the tests, fixtures and benchmark.
// Its page reads and writes IndexedDB without any of recached's own code, so that a test can use it to check that code.
package rig

import (
	_ "embed"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync"
)

//go:embed rig.js
var rigJS string

// pageHTML has an empty icon, so that the browser does not ask for /favicon.ico.
const pageHTML = `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><script src="/rig.js"></script>`

// workerJS stands in for an app's service worker. It requests /worker-ran whenever it handles a page, and never
// finishes a background sync. A message makes it open the database, and the message "release" makes it close that.
const workerJS = `
self.onfetch = (event) => { if (event.request.mode === "navigate") event.waitUntil(fetch("/worker-ran")); };
self.onsync = (event) => event.waitUntil(new Promise(() => {}));
self.onmessage = (event) => {
  if (event.data === "release") return self.held.result.close();
  self.held = indexedDB.open("recached");
  self.held.onsuccess = () => event.source.postMessage("held");
};`

// A Site serves the test page under every host name, over http and https.
type Site struct {
	http, https *httptest.Server
	routes      *http.ServeMux

	mu       sync.Mutex
	requests []string
	// payload is the dump that a page fetches from /payload, in order to write its rows.
	payload []byte
}

// NewSite starts the two servers.
func NewSite() *Site {
	s := &Site{routes: http.NewServeMux()}
	s.serveText("/", "text/html", pageHTML)
	s.serveText("/rig.js", "text/javascript", rigJS)
	s.serveText("/worker.js", "text/javascript", workerJS)
	s.routes.HandleFunc("/payload", s.servePayload)

	s.http = httptest.NewServer(http.HandlerFunc(s.recordAndServe))
	s.https = httptest.NewUnstartedServer(http.HandlerFunc(s.recordAndServe))
	// Browsers drop the TLS handshakes that they turn out not to need, and the server would log each one.
	s.https.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.https.StartTLS()
	return s
}

func (s *Site) recordAndServe(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests = append(s.requests, r.Host+r.URL.Path)
	s.mu.Unlock()
	w.Header().Set("Cache-Control", "no-store")
	s.routes.ServeHTTP(w, r)
}

func (s *Site) serveText(pattern, contentType, text string) {
	s.routes.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, text) // This fails only if the browser has gone.
	})
}

func (s *Site) servePayload(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, _ = w.Write(s.payload) // This fails only if the browser has gone.
}

func (s *Site) setPayload(payload []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.payload = payload
}

// Close stops the servers.
func (s *Site) Close() {
	for _, server := range []*httptest.Server{s.http, s.https} {
		server.CloseClientConnections()
		server.Close()
	}
}

// Requests returns the host and path of each request since the last call.
func (s *Site) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests := s.requests
	s.requests = nil
	return requests
}
