package text

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"recached/cmd/internal/report"
	"recached/cmd/internal/view"
	"recached/idbdump"
	"recached/idbdump/source"
	"recached/inspect"
	"recached/replay"
)

const (
	inAPipe     = 0
	onATerminal = 80
)

func checkedAt() time.Time { return time.Date(2025, time.March, 14, 10, 0, 0, 0, time.UTC) }

// rendered returns a report as a terminal of that width shows it, without colours.
func rendered(t *testing.T, width int, r report.Report) string {
	t.Helper()
	var out strings.Builder
	p := view.New(&out, view.Options{})
	p.Width = width
	if err := Print(p, r); err != nil {
		t.Fatal(err)
	}
	if err := p.Flush(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func wantLines(t *testing.T, output string, lines ...string) {
	t.Helper()
	if want := "\n" + strings.Join(lines, "\n") + "\n"; !strings.Contains("\n"+output, want) {
		t.Errorf("got\n%s\nwhich lacks%s", output, want)
	}
}

func pendingWrite(position int, fate replay.Fate) inspect.Pending {
	return inspect.Pending{
		Position:  position,
		Client:    new(replay.Bytes("3f9c2a71-0000-4000-8000-000000000000")),
		WireID:    new(fmt.Sprint(100 + position)),
		Command:   []replay.Bytes{"SET", "draft", "a\nb", "EX", "60"},
		WrittenAt: new(checkedAt().Add(-90 * time.Second)),
		Fate:      fate,
	}
}

func TestATerminalGetsAForecastAndAPipeGetsExactValues(t *testing.T) {
	r := &report.Inspect{
		Header:  report.Header{At: checkedAt()},
		Summary: inspect.Summary{OutboxRows: 2},
		Pending: []inspect.Pending{pendingWrite(1, replay.Runs), pendingWrite(2, replay.Duplicate)},
	}
	wantLines(t, rendered(t, onATerminal, r),
		`#  CLIENT    WIRE ID  COMMAND  KEY    VALUE          AGE  FORECAST`,
		`1  3f9c2a71  101      SET      draft  a\nb EX 60  1m 30s`,
		`2  3f9c2a71  102      SET      draft  a\nb EX 60  1m 30s  would skip`)
	wantLines(t, rendered(t, inAPipe, r),
		"2\t3f9c2a71-0000-4000-8000-000000000000\t102\tSET\tdraft\ta\\nb EX 60\t2025-03-14T09:58:30Z\twould be skipped")
}

func TestAWriteInTroubleIsShownEvenAtTheEndOfALongOutbox(t *testing.T) {
	r := &report.Explain{}
	for i := range 50 {
		r.Reconnect.Writes = append(r.Reconnect.Writes, pendingWrite(i+1, replay.Runs))
	}
	r.Reconnect.Writes[49].Fate = replay.Rejected
	wantLines(t, rendered(t, onATerminal, r),
		`50  3f9c2a71  150      SET draft a\nb EX 60  would refuse`,
		` 1  3f9c2a71  101      SET draft a\nb EX 60  would run`)
}

func TestATerminalShowsTheNewestRowsOfALongLog(t *testing.T) {
	r := &report.Inspect{}
	for i := range 50 {
		command := []replay.Bytes{"DEL", replay.Bytes(fmt.Sprint("k", i))}
		r.Log = append(r.Log, inspect.Logged{Seq: new(float64(i)), Command: command})
	}
	output := rendered(t, onATerminal, r)
	wantLines(t, output,
		"30 earlier rows are not shown; add --all, or pipe the output.",
		"SEQ  COMMAND  KEY",
		" 30  DEL      k30")
	wantLines(t, output, " 49  DEL      k49")
}

func TestALaneShowsAPendingWriteOverARowAtTheSameTime(t *testing.T) {
	second := func(n int) *time.Time { return new(checkedAt().Add(time.Duration(n) * time.Second)) }
	r := &report.Inspect{
		Summary: inspect.Summary{FirstWrite: second(0), LastWrite: second(9)},
		Sessions: []*inspect.Session{
			{Name: "A", First: second(0), Last: second(4)},
			{Name: "B", First: second(6), Last: second(9)},
		},
		Timeline: []report.TabWrite{
			{Tab: "A", Time: *second(0)},
			{Tab: "A", Time: *second(4), Pending: true},
			{Tab: "A", Time: *second(4)},
			{Tab: "B", Time: *second(6)},
			{Tab: "B", Time: *second(9)},
			{Tab: "!snapshot", Time: *second(9)},
		},
	}
	lanes := drawLanes(r, 10)
	if got, want := string(lanes["A"])+"|"+string(lanes["B"]), "○───●|      ○──○"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAFindingShowsItsFirstRowsOnATerminalAndAllInAPipe(t *testing.T) {
	finding := report.Finding{Finding: inspect.Finding{ID: "some-id", Severity: inspect.Warning}}
	for i := range 6 {
		key := idbdump.ArrayKey(idbdump.StringKey("3f9c2a71-0000-4000"), idbdump.NumberKey(float64(i)))
		finding.Rows = append(finding.Rows, inspect.Evidence{Store: "outbox", Key: key})
		finding.RowContents = append(finding.RowContents, fmt.Sprint("DEL k", i))
	}
	r := &report.Check{Findings: []report.Finding{finding}}
	wantLines(t, rendered(t, onATerminal, r),
		"             outbox [3f9c2a71…, 3]  DEL k3",
		"             … and 2 more; add --all",
		"  More       recached help some-id")
	wantLines(t, rendered(t, inAPipe, r), `             outbox ["3f9c2a71-0000-4000",5]  DEL k5`)
	wantLines(t, rendered(t, inAPipe, r), "warning some-id (not certain)")
}

func TestACountFromAPartlyReadCacheIsMarked(t *testing.T) {
	cache := &source.Cache{Origin: "https://a.test", Name: replay.Name, Format: "dump file", Path: "a.json"}
	r := &report.List{Caches: []report.ListedCache{
		{Cache: cache, Pending: new(1200), Complete: true},
		{Cache: cache, Pending: new(1200)},
		{Cache: cache},
	}}
	const start = "dump file\ta.json\thttps://a.test\trecached\t0\t"
	wantLines(t, rendered(t, inAPipe, r), start+"1200", start+"1200?", start+"?")
}

func TestATerminalShowsThePartOfAValueThatWasSearchedFor(t *testing.T) {
	long := strings.Repeat("é", 500) + " the Launch moves"
	r := &report.Replay{State: replay.State{"draft": {Type: "string", Text: long}}, Search: "launch"}
	wantLines(t, rendered(t, onATerminal, r), "draft  string  …ééééé the Launch moves")
}

func TestValuesOfEachType(t *testing.T) {
	for want, value := range map[string]*replay.Value{
		"(absent)":       nil,
		"text":           {Type: "string", Text: "text"},
		"[a, b]":         {Type: "list", Items: []string{"a", "b"}},
		"{a, b}":         {Type: "set", Items: []string{"a", "b"}},
		"{a: 1, b: 2}":   {Type: "hash", Items: []string{"a", "1", "b", "2"}},
		`a\\nb`:          {Type: "string", Text: `a\nb`},
		`{"a":"\n"}`:     {Type: "json", Text: `{"a":"\n"}`},
		`{"a, b"}`:       {Type: "set", Items: []string{"a, b"}},
		`[""]`:           {Type: "list", Items: []string{""}},
		`{"a: 1": 2}`:    {Type: "hash", Items: []string{"a: 1", "2"}},
		`{a: "1, b: 2"}`: {Type: "hash", Items: []string{"a", "1, b: 2"}},
	} {
		if got := valueCell(value); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
