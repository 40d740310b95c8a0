package inspect_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/testtools/sim"
	"recached/replay"
)

func labels(db *idbdump.Database, options inspect.Options) (found []string) {
	for _, f := range inspect.Check(replay.Load(db, sim.At), options) {
		found = append(found, f.ID+" "+string(f.Severity)+map[bool]string{false: "?"}[f.Certain])
	}
	return found
}

func TestFindingsAndTheirNearMisses(t *testing.T) {
	for _, c := range sim.Hazards() {
		id, _, _ := strings.Cut(c.Finding, " ")
		if found := labels(c.Has, inspect.Options{}); !slices.Contains(found, c.Finding) {
			t.Errorf("%s: found %q, want %q", c.Name, found, c.Finding)
		}
		found := labels(c.NearMiss, inspect.Options{})
		if slices.ContainsFunc(found, func(label string) bool { return strings.HasPrefix(label, id+" ") }) {
			t.Errorf("%s: the near miss has %q", c.Name, found)
		}
	}
}

func TestOptionsThatRowsCannotShow(t *testing.T) {
	db := sim.Parse("wal 0,A,0 SET k mine\nwal 1,A,1 SET queued 1\nout A,1 A:1 SET queued 1")
	theirs, mine := replay.State{"k": {Type: "string", Text: "theirs"}}, replay.State{"k": {Type: "string", Text: "mine"}, "unseen": {Type: "string"}}
	for _, c := range []struct {
		options inspect.Options
		want    string
	}{
		{inspect.Options{OutboxCap: 1}, "outbox-full warning"},
		{inspect.Options{OutboxCap: 2}, ""},
		{inspect.Options{Server: theirs}, "server-differs warning?"},
		{inspect.Options{Server: replay.State{}}, "server-differs warning?"},
		{inspect.Options{Server: theirs, LiveQueries: []string{"?"}}, ""},
		{inspect.Options{Server: mine}, ""},
	} {
		if found := strings.Join(labels(db, c.options), ","); found != c.want {
			t.Errorf("%+v: found %q, want %q", c.options, found, c.want)
		}
	}
}

func TestSoundHistoriesRaiseNoAlarm(t *testing.T) {
	for seed := range uint64(1500) {
		c := sim.Play(seed, false).Cache()
		if findings := inspect.Check(c, inspect.Options{}); inspect.CountProblems(findings) > 0 {
			t.Fatalf("seed %d: %+v", seed, findings[0])
		}
	}
}

// Where tabs overlap, the finding must be there exactly when the server would skip a write.
func TestOverlappingTabsAreCaught(t *testing.T) {
	caught := 0
	for seed := range uint64(1500) {
		w := sim.Play(seed, true)
		c, findings := w.Cache(), inspect.Check(w.Cache(), inspect.Options{})
		skips, forecast := false, c.Reconnect(nil)
		for i, write := range c.Pending {
			skips = skips || forecast.Fates[i] == replay.Duplicate && write.CopyOf < 0
		}
		if found := slices.ContainsFunc(findings, func(f inspect.Finding) bool { return f.ID == "outbox-id-order" }); found != skips {
			t.Fatalf("seed %d: the server skips a write: %v; check says so: %v", seed, skips, found)
		} else if found {
			caught++
		}
	}
	if caught < 100 {
		t.Errorf("only %d histories had the fault", caught)
	}
}

func TestRedactionHidesTextAndKeepsFindings(t *testing.T) {
	secrets := strings.Fields(`note: count: sheet: token: blob: wording field amount flag prose .25 recent apple berry person surname Lovelace labels urgent ranking 71.5 winner example`)
	caches := map[string]*idbdump.Database{}
	for seed := range uint64(300) {
		caches[fmt.Sprint("seed ", seed)] = sim.Play(seed, true).DB()
	}
	for _, c := range sim.Hazards() {
		caches[c.Name], caches[c.Name+", near miss"] = c.Has, c.NearMiss
	}
	for name, db := range caches {
		redacted := inspect.Redact(replay.Load(db, sim.At), nil)
		if before, after := labels(db, inspect.Options{}), labels(redacted, inspect.Options{}); !slices.Equal(before, after) {
			t.Errorf("%s: the findings %q became %q", name, before, after)
		}
		text := redacted.Origin
		for _, store := range redacted.Stores {
			for _, row := range store.Rows {
				text += row.Value.Data
			}
		}
		for _, secret := range append(secrets, "$5\r\n7", "[7001]") {
			if strings.Contains(text, secret) {
				t.Fatalf("%s: %q still shows", name, secret)
			}
		}
	}
}

func TestRedactionIsSaltedAndCanKeepKeys(t *testing.T) {
	c := replay.Load(sim.Parse("wal 2 JSET secret $.byId[90210123] 1\nwal 0 SET config:theme dark\nwal 1 SET secret dark\nmeta password hunter2"), sim.At)
	first, second := inspect.Redact(c, []string{"config:*"}), inspect.Redact(c, []string{"config:*"})
	state := replay.Load(first, sim.At).State()
	if state["config:theme"].Text != "dark" || len(state) != 2 || state.Lookup("secret") != nil || first.Digest() == second.Digest() {
		t.Errorf("got %v", state)
	}
	if rows := fmt.Sprint(first.Stores); strings.Contains(rows, "hunter2") || strings.Contains(rows, "password") || strings.Contains(rows, "90210123") {
		t.Errorf("the rows are %s", rows)
	}
}

func TestAKeyThatOnlyTheServerStillHas(t *testing.T) {
	server := inspect.Options{Server: replay.State{"k": {Type: "string", Text: "1"}}}
	for rows, want := range map[string]string{
		"wal 0,A,0 DEL k": "server-differs warning?", "wal 0,A,0 DEL k\nout A,0 A:0 DEL k": "", "wal 0,A,0 SET k 1 PXAT @5": "",
		"wal 0,A,0 SET k 100\nwal 1,A,1 INCRBY k 1\nout A,1 A:1 INCRBY k 1": "server-differs warning?",
	} {
		if found := strings.Join(labels(sim.Parse(rows), server), ","); found != want {
			t.Errorf("%q: found %q, want %q", rows, found, want)
		}
	}
}

func TestExplainSaysThatABaseExpired(t *testing.T) {
	c := replay.Load(sim.Parse("wal 0,A,0 SET k 40 PXAT @60000\nwal 5,A,1 INCRBY k 2"), sim.At)
	if h := inspect.Explain(c, c.Reconnect(nil), "k"); h.ExpiredAt == nil || !strings.HasPrefix(h.Reason, "it expired at 2025-03-14T09:01:00Z, so the later rows") {
		t.Errorf("got %+v", h)
	}
}

func TestAZeroForecastIsTheOneWithoutAServer(t *testing.T) {
	c := replay.Load(sim.Parse("out A,0 A:2 SET k 1\nout B,0 A:1 SET k 2"), sim.At)
	writes := inspect.Explain(c, replay.Forecast{}, "k").Pending
	if len(writes) != 2 || writes[0].Fate != replay.Runs || writes[1].Fate != replay.Duplicate {
		t.Errorf("the pending writes are %+v", writes)
	}
	if counts := inspect.Forecast(c, replay.Forecast{}, c.SDK(), 0).Counts; counts[replay.Runs] != 1 || counts[replay.Duplicate] != 1 {
		t.Errorf("the counts are %v", counts)
	}
}
