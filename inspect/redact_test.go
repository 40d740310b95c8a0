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

func TestRedactionHidesTextAndKeepsFindings(t *testing.T) {
	// These are the words and numbers that the simulated tabs write.
	secrets := strings.Fields("note: count: sheet: token: blob: wording field amount flag prose .25 recent apple " +
		"berry person surname Lovelace labels urgent ranking 71.5 winner example [7001]")
	secrets = append(secrets, "$5\r\n7") // an argument of five digits that starts with 7, as each INCRBY has
	caches := map[string]*idbdump.Database{}
	for seed := range uint64(150) {
		caches[fmt.Sprint("seed ", seed)] = sim.Play(seed, true).DB()
	}
	for _, hazard := range sim.Hazards() {
		caches[hazard.Name] = hazard.Has
		caches[hazard.Name+", near miss"] = hazard.NearMiss
	}
	for _, c := range mobileCases() {
		caches["mobile, "+c.name] = c.db
	}
	for name, db := range caches {
		redacted := inspect.Redact(replay.Load(db, sim.At), nil)
		before, after := labels(db, inspect.Options{}), labels(redacted, inspect.Options{})
		if !slices.Equal(before, after) {
			t.Errorf("%s: the findings %q became %q", name, before, after)
		}
		var text strings.Builder
		text.WriteString(redacted.Origin)
		for _, store := range redacted.Stores {
			for _, row := range store.Rows {
				text.WriteString(row.Value.Data)
			}
		}
		for _, secret := range secrets {
			if strings.Contains(text.String(), secret) {
				t.Fatalf("%s: %q still shows", name, secret)
			}
		}
	}
}

func TestRedactionIsSaltedAndCanKeepKeys(t *testing.T) {
	c := replay.Load(sim.Parse(`
		wal 0 SET config:theme dark
		wal 1 SET secret dark
		wal 2 JSET secret $.byId[90210123] 1
		meta password hunter2`), sim.At)
	keep := []string{"config:*"}
	redacted := inspect.Redact(c, keep)
	if redacted.Digest() == inspect.Redact(c, keep).Digest() {
		t.Error("two redactions have the same placeholders")
	}
	state := replay.Load(redacted, sim.At).State()
	if state["config:theme"].Text != "dark" || len(state) != 2 || state.Lookup("secret") != nil {
		t.Errorf("got %v", state)
	}
	rows := fmt.Sprint(redacted.Stores)
	for _, secret := range []string{"hunter2", "password", "90210123"} {
		if strings.Contains(rows, secret) {
			t.Errorf("%q still shows in %s", secret, rows)
		}
	}
}
