package standin

import (
	"encoding/json"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/coder/websocket"
)

// A conversation was recorded with the real 0.3.2 server.
type conversation struct {
	Name      string
	Settings  map[string]string
	Origin    string `json:"origin_header"`
	Handshake string
	Steps     []struct {
		Send, Receive recordedTexts
		AnotherClient recordedTexts `json:"another_client"`
	}
}

// recordedTexts are strings, of which those that are not UTF-8 were recorded as {"base64": …}.
type recordedTexts []string

func (r *recordedTexts) UnmarshalJSON(encoded []byte) error {
	var items []json.RawMessage
	if err := json.Unmarshal(encoded, &items); err != nil {
		return err
	}
	for _, item := range items {
		var text string
		if json.Unmarshal(item, &text) != nil {
			var binary struct{ Base64 []byte }
			if err := json.Unmarshal(item, &binary); err != nil {
				return err
			}
			text = string(binary.Base64)
		}
		*r = append(*r, text)
	}
	return nil
}

func (c conversation) options() Options {
	maxKeys, _ := strconv.Atoi(c.Settings["RECACHED_MAX_KEYS"])
	return Options{
		Password:       c.Settings["RECACHED_PASSWORD"],
		SyncSecret:     c.Settings["RECACHED_SYNC_SECRET"],
		AllowedOrigins: strings.Fields(c.Settings["RECACHED_ALLOWED_ORIGINS"]),
		MaxKeys:        maxKeys,
	}
}

var factsOfAProcess = regexp.MustCompile(`(process_id|run_id|tcp_port|recached_ws_port):[0-9a-f]+`)

// withoutProcess blanks the values in INFO that differ for each process. A wrong length is left to be noticed.
func withoutProcess(reply string) string {
	_, rest, _ := strings.Cut(reply, "\r\n")
	body := strings.TrimSuffix(rest, "\r\n")
	if !strings.HasPrefix(body, "# Server") || reply != bulk(body) {
		return reply
	}
	return factsOfAProcess.ReplaceAllString(body, "$1:")
}

func TestItAnswersAsTheRealServerWasRecordedTo(t *testing.T) {
	recording, err := os.ReadFile("testdata/conversations.json")
	if err != nil {
		t.Fatal(err)
	}
	var conversations []conversation
	if err = json.Unmarshal(recording, &conversations); err != nil || len(conversations) < 12 {
		t.Fatalf("read %d conversations: %v", len(conversations), err)
	}
	for _, recorded := range conversations {
		t.Run(recorded.Name, func(t *testing.T) { hold(t, recorded) })
	}
}

func hold(t *testing.T, recorded conversation) {
	server := start(t, recorded.options())
	header := http.Header{}
	if recorded.Origin != "" {
		header.Set("Origin", recorded.Origin)
	}
	client, status := tryDial(t, server.URL, &websocket.DialOptions{HTTPHeader: header})
	if status != recorded.Handshake {
		t.Fatalf("got %q, want %q", status, recorded.Handshake)
	}
	if client == nil {
		return
	}
	for _, step := range recorded.Steps {
		if step.AnotherClient != nil {
			server.Do(step.AnotherClient...)
			continue
		}
		client.send(step.Send...)
		for _, want := range step.Receive {
			if got := client.receive(); withoutProcess(got) != withoutProcess(want) {
				t.Fatalf("%q: got %q, want %q", step.Send, got, want)
			}
		}
	}
	// A frame that the real server did not send would come before this reply.
	client.ask("PING end", bulk("end"))
}
