package standin

import (
	"context"
	"reflect"
	"strconv"
	"testing"
	"time"
)

// failAt mishandles the write with one wire id.
func failAt(server *Server, wireID string, fault Fault) {
	server.Intercept(func(command []string) Fault {
		if command[0] == "DEDUP" && command[2] == wireID {
			return fault
		}
		return Fault{}
	})
}

func TestAReplyTakesThePlaceOfTheCommand(t *testing.T) {
	server := start(t, Options{})
	failAt(server, "1", Fault{Reply: "?junk"})
	client := dial(t, server)
	client.ask("DEDUP c 1 INCRBY n 1", "?junk")
	server.Intercept(nil)
	client.ask("DEDUP c 1 INCRBY n 1", ":1\r\n")
	want := []Ran{{Client: "c", WireID: 1, Command: []string{"INCRBY", "n", "1"}}}
	if got := server.Ran(); !reflect.DeepEqual(got, want) {
		t.Errorf("ran %v", got)
	}
}

func TestACutLosesNoEarlierReplyAndRunsNothingLater(t *testing.T) {
	for wantCount, fault := range map[string]Fault{"499": {CutBefore: true}, "500": {CutAfter: true}} {
		server := start(t, Options{})
		failAt(server, "500", fault)
		client := dial(t, server)
		for id := 1; id <= 1000; id++ {
			client.send("DEDUP", "c", strconv.Itoa(id), "INCRBY", "n", "1")
		}
		for id := 1; id < 500; id++ {
			client.expect(integer(id))
		}
		client.expectCut()
		server.Close()
		if got := server.Values()["n"]; got != wantCount {
			t.Errorf("%+v: counted %s", fault, got)
		}
	}
}

func TestAStalledConnectionStaysOpenAndSilent(t *testing.T) {
	server := start(t, Options{})
	failAt(server, "1", Fault{Stall: true})
	client := dial(t, server)
	client.send("DEDUP", "c", "1", "SET", "a", "1")
	client.send("DEDUP", "c", "2", "SET", "a", "2")
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, message, err := client.connection.Read(ctx); ctx.Err() == nil {
		t.Errorf("got %q and %v", message, err)
	}
	dial(t, server).ask("GET a", replyNil)
}

func TestAnInterceptorMayUseTheServer(t *testing.T) {
	server := start(t, Options{})
	server.Intercept(func([]string) Fault {
		server.Do("SET", "a", "1")
		return Fault{}
	})
	client := dial(t, server)
	client.ask("GET a", asPush(bulks("SET", "a", "1")))
	client.expect(bulk("1"))
}

func TestTheBarrierHoldsBackOneClientOnOneSocket(t *testing.T) {
	server := start(t, Options{Version: "0.5.0"})
	failAt(server, "1", Fault{Reply: "-LOADING wait\r\n"})
	guarded := dial(t, server)
	guarded.ask("CLIENT DEDUPBARRIER ON", replyOK)
	guarded.ask("DEDUP c 0 JSET j $ {", "-ERR invalid JSON value")
	guarded.ask("DEDUP c 1 SET a 1", "-LOADING")
	guarded.ask("DEDUP c 2 SET a 2", "-TRYAGAIN")
	guarded.ask("DEDUP other 2 SET b 2", replyOK)

	unguarded := dial(t, server)
	unguarded.ask("DEDUP c 1 SET a 1", "-LOADING")
	unguarded.ask("DEDUP c 2 SET a 2", replyOK)
}
