// Package rig drives real browsers and servers on loopback, for the tests, the fixtures and the benchmark.
// Its page reads and writes IndexedDB with code of its own, so that it can judge the product's.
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

const page = `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><script src="/rig.js"></script>`

// worker stands in for an app's service worker. It tells the site whenever it handles a page, keeps
// a background sync pending, and holds the database open on request.
const worker = `
self.onfetch = (event) => { if (event.request.mode === "navigate") event.waitUntil(fetch("/worker-ran")); };
self.onsync = (event) => event.waitUntil(new Promise(() => {}));
self.onmessage = (event) => {
  if (event.data === "release") return self.held.result.close();
  self.held = indexedDB.open("recached");
  self.held.onsuccess = () => event.source.postMessage("held");
};`

// A Site serves the rig's page under every name, over http and https.
type Site struct {
	plain, secure *httptest.Server
	mux           *http.ServeMux

	mu       sync.Mutex
	requests []string
	payload  []byte
}

// NewSite starts the servers.
func NewSite() *Site {
	s := &Site{mux: http.NewServeMux()}
	serve := func(pattern, kind, body string) {
		s.mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", kind)
			_, _ = io.WriteString(w, body) // a browser that has left needs no answer
		})
	}
	serve("/", "text/html", page)
	serve("/rig.js", "text/javascript", rigJS)
	serve("/worker.js", "text/javascript", worker)
	s.mux.HandleFunc("/payload", func(w http.ResponseWriter, _ *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		_, _ = w.Write(s.payload)
	})
	logged := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, r.Host+r.URL.Path)
		s.mu.Unlock()
		w.Header().Set("Cache-Control", "no-store")
		s.mux.ServeHTTP(w, r)
	})
	s.plain, s.secure = httptest.NewServer(logged), httptest.NewUnstartedServer(logged)
	s.secure.Config.ErrorLog = log.New(io.Discard, "", 0) // browsers drop handshakes that they do not need
	s.secure.StartTLS()
	return s
}

// Close stops the servers.
func (s *Site) Close() {
	for _, server := range []*httptest.Server{s.plain, s.secure} {
		server.CloseClientConnections()
		server.Close()
	}
}

// Requests returns the host and path of each request since the last call.
func (s *Site) Requests() (requests []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests, s.requests = s.requests, nil
	return requests
}

func (s *Site) offer(payload []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.payload = payload
}
