package story

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"recached/cmd/internal/report"
	"recached/idbdump"
	"recached/inspect"
	"recached/inspect/holdsend"
	"recached/internal/testtools/sim"
	"recached/replay"
)

const outOfOrder = `
	wal 0,A,0 SET a 1
	wal 1,A,1 SET a 2
	wal 2,A,2 DEL b
	out A,2 A:2 DEL b
	out B,0 A:0 SET a 1
	out B,1 A:1 SET a 2`

func described(findings []inspect.Finding) (all []*Finding) {
	for _, finding := range findings {
		all = append(all, &Finding{Finding: report.Finding{Finding: finding}})
	}
	return all
}

// tell returns the story of a cache, given the server's keys or nil.
func tell(db *idbdump.Database, onServer replay.State) *Story {
	c := replay.Load(db, sim.At)
	options := inspect.Options{Server: onServer}
	known := Knowledge{Server: replay.Server{Keys: onServer}, Forecast: c.Reconnect(onServer), Lost: FindLost(c, options)}
	s := OfCache(c, described(inspect.Check(c, options)), known)
	s.Complete = true
	return s
}

func wantEvents(t *testing.T, events []*Event, want ...string) {
	t.Helper()
	var got []string
	for _, event := range events {
		got = append(got, strings.Join(event.Command, " ")+": "+event.Status)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAWriteAndItsLogRowAreOneEvent(t *testing.T) {
	s := tell(sim.Parse(outOfOrder), nil)
	wantEvents(t, s.Events, "SET a 1: would be skipped", "SET a 2: would be skipped", "DEL b: would run")
	wantEvents(t, s.Outbox, "DEL b: would run", "SET a 1: would be skipped", "SET a 2: would be skipped")
	if tab := s.Outbox[1].Tab; tab != "A" {
		t.Errorf("a write that tab B has taken over was made by tab %q", tab)
	}
	opening := strings.Join(s.Opening(), " ")
	for _, want := range []string{`This affects the key "a".`, "2 would be skipped and 1 would run."} {
		if !strings.Contains(opening, want) {
			t.Errorf("the opening lacks %q: %s", want, opening)
		}
	}
}

func TestOnlyALossThatIsStillToComeIsUrgent(t *testing.T) {
	for rows, want := range map[string]bool{
		outOfOrder:                               true,
		"wal 0,A,0 SET a 1\nout A,0 A:0 SET a 1": false,
		"wal 0,A,0 SET a 1\nout A,0 A:0 SET a 1\nout B,0 A:0 SET a 1": false,
	} {
		if got := tell(sim.Parse(rows), nil).IsUrgent(); got != want {
			t.Errorf("IsUrgent is %v for %s", got, rows)
		}
	}
	if tell(sim.Large(2*replay.CompactAbove, 10), nil).IsUrgent() {
		t.Error("a compaction loses no write, but is urgent")
	}
}

func TestAWriteIsLostOnlyIfTheServersValueLacksIt(t *testing.T) {
	db := sim.Parse("wal 0,A,0 SET a new\nwal 1,A,1 SET b new")
	for i, key := range []string{"a", "b"} {
		row := idbdump.Row{Key: sim.OutboxKey("A", i), Value: sim.Envelope("A", i, "SET", key, "new")}
		db.Leftovers = append(db.Leftovers, idbdump.Remnant{Store: replay.Outbox, Row: row})
	}
	wantEvents(t, tell(db, nil).Lost, "SET a new: not known to have arrived", "SET b new: not known to have arrived")
	s := tell(db, replay.State{"b": {Type: "string", Text: "new"}})
	wantEvents(t, s.Lost, "SET a new: probably lost")
	if got := s.Headline(); got != "It seems that 1 write has left the outbox without reaching the server." {
		t.Errorf("the headline is %q", got)
	}
}

func TestAnEditThatTheServerRevertedIsLost(t *testing.T) {
	s := tell(sim.Parse(`
		wal 0,A,0 DEL k
		wal 0,A,1 SET k old
		wal 5000,A,2 SET k new
		wal 9000,B,0 DEL k
		wal 9000,B,1 SET k old`), nil)
	wantEvents(t, s.Lost, "SET k new: probably lost")
}

func TestAHotKeyKeepsItsTroubleAndItsNewestRows(t *testing.T) {
	const count = 5000
	rows := []string{"wal 0,A,0 RPUSH list first", "out A,0 A:0 RPUSH list first"}
	for i := 1; i < count; i++ {
		rows = append(rows, fmt.Sprintf("wal %d,B,%[1]d RPUSH list %[1]d", i))
	}
	key := tell(sim.Parse(strings.Join(rows, "\n")), nil).Keys[0]
	first, last := key.History[0], key.History[len(key.History)-1]
	if key.Events != count || len(key.History) != maxChangesOfKey || first.Position != 1 {
		t.Errorf("%d of %d events, beginning with %v", len(key.History), key.Events, first.Command)
	}
	if len(key.Value.Items) != maxItems || key.Value.MoreItems != count-maxItems {
		t.Errorf("the value has %d items and %d more", len(key.Value.Items), key.Value.MoreItems)
	}
	if len(first.After.Items) != 1 || last.After != nil || last.Edit != "added 4999 (5,000 items)" {
		t.Errorf("the history goes from %v to %v, %q", first.After, last.After, last.Edit)
	}
}

func TestEachStatusOfAHoldSendItem(t *testing.T) {
	outbox := holdsend.Load(sim.HoldSend(), sim.At, holdsend.DefaultPolicy())
	wantEvents(t, OfHoldSend(outbox, described(outbox.Check())).Outbox,
		"order order-0042: would stay stuck", "comment comment-0007: already delivered",
		"comment comment-0008: would stay stuck", "comment comment-0009: would wait for approval",
		"comment comment-0010: would be sent")
}

func TestAHeadingIsOneSentenceThatShowsItsDoubt(t *testing.T) {
	long := strings.Repeat("Long ", 30) + "sentence."
	for _, c := range []struct {
		message       string
		certain       bool
		heading, rest string
	}{
		{"The outbox is full. Two. Three.", true, "The outbox is full.", "Two. Three."},
		{`Two tabs wrote "a b". Two.`, true, "The title.", `Two tabs wrote "a b". Two.`},
		{`The key "a\". b" is gone. Two.`, true, `The key "a\". b" is gone.`, "Two."},
		{`The key "may" is gone.`, false, `It seems that the key "may" is gone.`, ""},
		{"HoldSend has given up.", false, "It seems that HoldSend has given up.", ""},
		{"An edit seems to be lost.", false, "An edit seems to be lost.", ""},
		{long, true, "The title.", long},
	} {
		finding := described([]inspect.Finding{{Severity: inspect.Error, Message: c.message, Certain: c.certain}})[0]
		finding.Definition.Title = "The title"
		if heading, rest := finding.Heading(); heading != c.heading || rest != c.rest {
			t.Errorf("%q gives %q and %q", c.message, heading, rest)
		}
	}
}

func TestAFindingThatTheCopyLacksLosesTheUsersText(t *testing.T) {
	for _, finding := range []inspect.Finding{
		{ID: "server-differs", Message: `The keys "secret\" x", "a` + "\n" + `secret" and 2 more differ.`},
		{ID: "any-other", Message: "secret", Symptom: "secret", Advice: "secret"},
	} {
		finding.Rows = []inspect.Evidence{evidence(replay.KV, idbdump.StringKey("secret"))}
		safe := RedactFinding(finding, inspect.Definition{Title: "The title"}, sim.Empty(), nil)
		if strings.Contains(safe.Message+safe.Symptom+safe.Advice, "secret") || len(safe.Rows) > 0 {
			t.Errorf("got %+v", safe)
		}
	}
}
