package html

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"recached/cmd/internal/report"
	"recached/cmd/internal/story"
	"recached/idbdump"
	"recached/inspect"
	"recached/internal/testtools/sim"
	"recached/replay"
)

func storyOf(db *idbdump.Database) *story.Story {
	c := replay.Load(db, sim.At)
	var findings []*story.Finding
	for _, finding := range inspect.Check(c, inspect.Options{}) {
		described := report.Finding{Finding: finding, RowContents: make([]string, len(finding.Rows))}
		findings = append(findings, &story.Finding{Finding: described})
	}
	s := story.OfCache(c, findings, story.Knowledge{Forecast: c.Reconnect(nil)})
	s.At = sim.At
	s.Complete = true
	return s
}

func render(t *testing.T, db *idbdump.Database) (page string, leftOut []string) {
	t.Helper()
	var text strings.Builder
	leftOut, err := Write(&text, storyOf(db))
	if err != nil {
		t.Fatal(err)
	}
	return text.String(), leftOut
}

var (
	idAttribute   = regexp.MustCompile(` id="([^"]*)"`)
	hrefAttribute = regexp.MustCompile(` href="([^"]*)"`)
)

func TestEveryLinkLeadsToOnePlaceInThePage(t *testing.T) {
	caches := map[string]*idbdump.Database{"empty": sim.Empty(), "large": sim.Large(6000, 500)}
	for _, hazard := range sim.Hazards() {
		caches[hazard.Name] = hazard.Has
	}
	for seed := range uint64(10) {
		caches[fmt.Sprint("seed ", seed)] = sim.Play(seed, true).DB()
	}
	for name, db := range caches {
		page, _ := render(t, db)
		ids := map[string]bool{}
		for _, match := range idAttribute.FindAllStringSubmatch(page, -1) {
			if ids["#"+match[1]] {
				t.Errorf("%s: two elements have the id %q", name, match[1])
			}
			ids["#"+match[1]] = true
		}
		for _, match := range hrefAttribute.FindAllStringSubmatch(page, -1) {
			if !ids[match[1]] && match[1] != "data:," {
				t.Errorf("%s: the link to %q leads nowhere", name, match[1])
			}
		}
		if strings.Contains(page, "NaN") {
			t.Errorf("%s: the page has a value that is no number", name)
		}
	}
}

func TestHugeValuesMakeASmallPage(t *testing.T) {
	huge := strings.Repeat("\x00<", 1<<18)
	w := sim.NewWorld(1)
	tab := w.Load()
	tab.Write("SET", huge[:100_000], huge)
	tab.Write(slices.Concat([]string{"RPUSH", "list"}, slices.Repeat([]string{"", "item"}, 50_000))...)
	tab.Write("HSET", "hash", huge, huge)
	tab.Write(huge, "key")
	if page, _ := render(t, w.DB()); len(page) > 150_000 {
		t.Errorf("the page has %d bytes", len(page))
	}
}

func TestThePageSaysWhatItLeavesOut(t *testing.T) {
	page, leftOut := render(t, sim.Large(6000, 500))
	for _, want := range []string{
		"300 of the 500 writes in the outbox; the search still finds them",
		"100 of the 300 keys, and their histories; the search still finds them",
	} {
		if !slices.Contains(leftOut, want) || !strings.Contains(page, want) {
			t.Errorf("%q is missing from the page or from %q", want, leftOut)
		}
	}
}

func TestDifferentValuesNeverLookTheSame(t *testing.T) {
	for want, value := range map[valueText]replay.Value{
		{Text: `a\nb\u202e`}:     {Type: "string", Text: "a\nb\u202e"},
		{Text: `a\\nb`}:          {Type: "string", Text: `a\nb`},
		{Text: "absent"}:         {Type: "string", Text: "absent"},
		{Note: "empty"}:          {Type: "string"},
		{Text: `{"a,b", c, ""}`}: {Type: "set", Items: []string{"a,b", "c", ""}},
		{Text: `{"a: b": c}`}:    {Type: "hash", Items: []string{"a: b", "c"}},
	} {
		if got := describeValue(&story.Value{Value: value}, maxValue); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestTheAxisFoldsPausesAndSetsApartRowsWithNoTimeOrFromTheFuture(t *testing.T) {
	timeline := newPage(storyOf(sim.Parse(`
		wal 1 SET k old
		wal 0,A,0 SET k a
		wal 5,A,1 SET k b
		wal 1800005,A,2 SET k c
		wal 250000000000000,A,3 SET k d`))).Timeline
	var got []string
	for _, b := range timeline.Bursts {
		got = append(got, fmt.Sprint(len(b.events), " ", b.Clock, " ", b.Pause, " ", b.IsAhead))
		if b.Width < minBurstWidth {
			t.Errorf("the burst at %s is only %.1f%% wide", b.Clock, b.Width)
		}
	}
	want := []string{"1 no time  false", "2 09:00:00  false", "1 09:30:00 30m false", "1 21:26:40 ~7,922y true"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestATabInTroubleKeepsItsLaneAmongVeryMany(t *testing.T) {
	rows := []string{"wal 0,A,0 SET k a", "wal 1,A,1 SET k b", "out A,0 A:1 SET k b", "out A,1 A:0 SET k a"}
	for i := range 500 {
		rows = append(rows, fmt.Sprintf("wal %d,tab%d,0 SET other %[2]d", time.Second.Milliseconds()*int64(i+1), i))
	}
	lanes := newPage(storyOf(sim.Parse(strings.Join(rows, "\n")))).Timeline.Lanes
	if len(lanes) != maxLanes || lanes[0].Name != "494 other tabs" || lanes[1].ID != "A" {
		t.Fatalf("%d lanes, beginning with %q and %q", len(lanes), lanes[0].Name, lanes[1].ID)
	}
	if first := lanes[1].Marks[0]; first.Mark != story.Skipped || first.Link == "" {
		t.Errorf("the skipped write has the mark %s and the link %q", first.Mark, first.Link)
	}
}

func TestTheUsersTextNeverBecomesMarkup(t *testing.T) {
	const hostile = `</script><!--"'><hostile onx=1>`
	w := sim.NewWorld(1)
	tab := w.Load()
	for i := range maxListed + 10 { // so that some are only in the search's index
		tab.Write("SET", fmt.Sprint(hostile, i), hostile)
	}
	db := w.DB()
	db.Origin = hostile
	page, _ := render(t, db)
	for _, escaped := range []string{"&lt;hostile", `\u003chostile`} {
		if !strings.Contains(page, escaped) {
			t.Errorf("the page lacks %s", escaped)
		}
	}
	if strings.Contains(page, "<hostile") || strings.Contains(page, "<!--") {
		t.Error("the page has the user's text as it is")
	}
}
