package view

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/charmbracelet/lipgloss"
)

// printed returns what draw prints on a terminal of that width, without colours. A width of 0 is a pipe.
func printed(t *testing.T, width int, draw func(*Printer)) string {
	t.Helper()
	var out strings.Builder
	p := &Printer{Width: width, out: bufio.NewWriter(&out)}
	draw(p)
	if err := p.Flush(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		"plain ~ text":    "plain ~ text",
		"a\nb\r\tc":       `a\nb\r\tc`,
		"\x1b[2J\x7f":     `\x1b[2J\x7f`,
		"caf\xe9":         `caf\xe9`,
		"café 日本":         "café 日本",
		"\u009b1m":        `\u009b1m`,
		"gpj.\u202eexe":   `gpj.\u202eexe`,
		"tag\U000e0041":   `tag\U000e0041`,
		"👩\u200d💻 \ufffd": "👩\u200d💻 \ufffd",
	} {
		if got := Escape(text); got != want {
			t.Errorf("Escape(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestBashReadsEveryQuotedWordBackUnchanged(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has a quoting of its own")
	}
	pieces := []string{"a", " ", "'", `"`, `\`, "$HOME", "`id`", "*", "~", "=", ";", "\n", "\x1b", "\xff", "é", "\u202e"}
	random := rand.New(rand.NewPCG(1, 2))
	words := []string{"", "=ls"}
	for range 200 {
		var word strings.Builder
		for range 1 + random.IntN(5) {
			word.WriteString(pieces[random.IntN(len(pieces))])
		}
		words = append(words, word.String())
	}
	// The user copies the line as it is printed, which is after Escape.
	line := Escape(ShellLine(words...))
	got, err := exec.Command("bash", "-c", `printf '%s\0' `+line).Output()
	if want := strings.Join(words, "\x00") + "\x00"; err != nil || string(got) != want {
		t.Errorf("bash read %q (%v), want %q", got, err, want)
	}
}

func TestParagraphsWrapAtSpacesOnATerminalOnly(t *testing.T) {
	draw := func(p *Printer) {
		p.Fields(0,
			Field{Label: "Advice", Value: "then give --drop-unreadable to go on"},
			Field{Label: "Empty"},
			Field{Label: "Run", Value: "recached repair a-long-file-name.json", Style: Code})
	}
	for width, want := range map[int]string{
		28: "Advice  then give\n        --drop-unreadable to\n        go on\n" +
			"Run     recached repair a-long-file-name.json\n",
		0: "Advice  then give --drop-unreadable to go on\nRun     recached repair a-long-file-name.json\n",
	} {
		if got := printed(t, width, draw); got != want {
			t.Errorf("at width %d, got\n%swant\n%s", width, got, want)
		}
	}
}

func sampleTable(p *Printer) {
	columns := []Column{{"#", Number}, {"ID", Whole}, {"UNUSED", Whole}, {"VALUE", Clip}, {"WHY", Wrap}}
	rows := [][]string{
		{"9", "4294967296", "", "日本語の長いテキストです", "it is sent too late"},
		{"10", "7", "", "a\tb", "ok"},
	}
	p.Table(columns, len(rows), func(i int) Row { return Row{Cells: rows[i]} })
}

func TestTableLayout(t *testing.T) {
	for width, want := range map[int]string{
		0: "#\tID\tUNUSED\tVALUE\tWHY\n" +
			"9\t4294967296\t\t日本語の長いテキストです\tit is sent too late\n" +
			"10\t7\t\ta\\tb\tok\n",
		40: " #  ID          VALUE        WHY\n" +
			" 9  4294967296  日本語の長…  it is sent\n" +
			"                             too late\n" +
			"10  7           a\\tb         ok\n",
	} {
		if got := printed(t, width, sampleTable); got != want {
			t.Errorf("at width %d, got\n%swant\n%s", width, got, want)
		}
	}
}

func TestAPathIsNeverCut(t *testing.T) {
	const path = "tickets/4711/customer.zip/Default"
	columns := []Column{{"BROWSER", Clip}, {"PATH", Path}, {"WHY", Wrap}}
	for width, want := range map[int]string{
		80: "BROWSER   PATH                               WHY\n" +
			"Chromium  " + path + "  it is sent too late\n",
		24: "BROWSER   WHY\n" +
			"  PATH\n" +
			"Chromium  it is sent too\n" +
			"          late\n" +
			"  " + path + "\n",
	} {
		got := printed(t, width, func(p *Printer) {
			p.Table(columns, 1, func(int) Row { return Row{Cells: []string{"Chromium", path, "it is sent too late"}} })
		})
		if got != want {
			t.Errorf("at width %d, got\n%swant\n%s", width, got, want)
		}
	}
}

func TestALongPathInTheFirstColumnGoesAboveItsRow(t *testing.T) {
	got := printed(t, 24, func(p *Printer) {
		p.Table([]Column{{"PATH", Path}, {"PENDING", Number}}, 1, func(int) Row {
			return Row{Cells: []string{"tickets/4711/customer.zip/Default", "4"}}
		})
	})
	if want := "PATH\nPENDING\ntickets/4711/customer.zip/Default\n      4\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestATableFitsEveryTerminal(t *testing.T) {
	for width := smallestWidth; width <= 80; width++ {
		if got := printed(t, width, sampleTable); lipgloss.Width(got) > width {
			t.Errorf("the table is wider than %d columns:\n%s", width, got)
		}
	}
}

func TestATerminalHidesRowsOnlyIfThatSavesALine(t *testing.T) {
	for _, test := range []struct {
		width, items int
		allRows      bool
		lastLine     string
	}{
		{width: 80, items: 21, lastLine: "  - item 21\n"},
		{width: 80, items: 22, lastLine: "  - item 20\n… and 2 more; add --all, or pipe the output.\n"},
		{width: 80, items: 22, allRows: true, lastLine: "  - item 22\n"},
		{width: 0, items: 22, lastLine: "  - item 22\n"},
	} {
		var items []string
		for i := range test.items {
			items = append(items, fmt.Sprint("item ", i+1))
		}
		got := printed(t, test.width, func(p *Printer) {
			p.allRows = test.allRows
			p.Items(items...)
		})
		if !strings.HasSuffix(got, test.lastLine) {
			t.Errorf("%+v: got\n%s", test, got)
		}
	}
}
