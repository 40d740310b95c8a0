package rig

import (
	_ "embed"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"strings"

	"github.com/coder/websocket"
)

//go:embed app.js
var appJS string

// ServeApp adds an app that syncs with the server at a ws:// URL. app.js says how it is set up.
//
//	/app      the test page, with the app as globalThis.app
//	/app.js   the app alone, to start as a worker
//	/sync/…   the server, since the browser can reach nothing but the site
//	/echo     a WebSocket that has nothing to do with the app, and sends each message back
func (s *Site) ServeApp(serverURL string) {
	s.serveText("/app", "text/html", pageHTML+`<script src="/app.js"></script>`)
	s.serveText("/app.js", "text/javascript", appJS)
	s.routes.Handle("/sync/", &httputil.ReverseProxy{
		Rewrite: func(request *httputil.ProxyRequest) {
			request.Out.URL.Scheme = "http"
			request.Out.URL.Host = strings.TrimPrefix(serverURL, "ws://")
		},
		// Tests stop the server on purpose, which is not worth a line in their output.
		ErrorLog: log.New(io.Discard, "", 0),
	})
	s.routes.HandleFunc("/echo", serveEcho)
}

func serveEcho(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	for err == nil {
		kind, message, readErr := socket.Read(r.Context())
		if readErr != nil {
			return
		}
		err = socket.Write(r.Context(), kind, message)
	}
}
