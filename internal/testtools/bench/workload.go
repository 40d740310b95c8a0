//go:build unix

package main

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"recached/idbdump"
	"recached/internal/testtools/sim"
	"recached/replay"
)

// A workload is a cache from [sim.Busy]. Its methods check a command's output against what the generator wrote.
type workload struct {
	db *idbdump.Database
	// values holds what each key ends with. The generator keeps it, so it does not depend on the tool's engine.
	values map[string]string
}

func newWorkload(rows, pending int) *workload {
	db, values := sim.Busy(rows, pending)
	return &workload{db: db, values: values}
}

// name is the same for two workloads only if they have the same rows.
func (w *workload) name() string {
	return fmt.Sprintf("busy-%d-%d", len(w.db.Rows(replay.WAL)), len(w.db.Rows(replay.Outbox)))
}

// A checker returns an error unless a command's output is right.
type checker func(output []byte) error

// readingCommands lists the commands that only need a source, in the order in which they are measured.
var readingCommands = []string{"list", "inspect", "replay", "explain", "check", "diff", "export", "recover"}

func (w *workload) checkerFor(command string) checker {
	return map[string]checker{
		"list":    contains(fmt.Sprintf("\t%d\n", len(w.db.Rows(replay.Outbox)))),
		"inspect": w.checkInspect,
		"replay":  w.checkReplay,
		"explain": w.checkExplain,
		"check":   contains("error outbox-tab-order (certain)"),
		"diff":    contains("No differences"),
		"export":  w.checkDump,
		"recover": w.checkDump, // Nothing was deleted, so there is nothing to add.
	}[command]
}

func contains(want string) checker {
	return func(output []byte) error {
		if !bytes.Contains(output, []byte(want)) {
			return fmt.Errorf("the output lacks %q", want)
		}
		return nil
	}
}

// tableIn returns the cells of the piped table in an output, without its heading.
func tableIn(output []byte) (rows [][]string) {
	for line := range strings.Lines(string(output)) {
		if strings.Contains(line, "\t") {
			rows = append(rows, strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
		}
	}
	return rows[min(1, len(rows)):]
}

// checkPending checks that a table lists each pending write in order: its client, its wire id and its command.
func (w *workload) checkPending(output []byte) error {
	listed := tableIn(output)
	pending := w.db.Rows(replay.Outbox)
	if len(listed) != len(pending) {
		return fmt.Errorf("%d pending writes are listed, expected %d", len(listed), len(pending))
	}
	for i, row := range pending {
		want := strings.Join(replay.Decode(row.Value)[1:], " ")
		if got := strings.Join(listed[i][1:], " "); !strings.HasPrefix(got, want+" ") {
			return fmt.Errorf("pending write %d is listed as %q, expected %q", i+1, got, want)
		}
	}
	return nil
}

func (w *workload) checkKeyCount(output []byte) error {
	withoutCommas := bytes.ReplaceAll(output, []byte(","), nil)
	return contains(fmt.Sprintf(" %d keys", len(w.values)))(withoutCommas)
}

func (w *workload) checkInspect(output []byte) error {
	return errors.Join(contains("Error: Several tabs wrote")(output), w.checkKeyCount(output), w.checkPending(output))
}

func (w *workload) checkExplain(output []byte) error {
	return errors.Join(w.checkKeyCount(output), w.checkPending(output))
}

func (w *workload) checkReplay(output []byte) error {
	const keyColumn, valueColumn = 0, 2
	shown := map[string]string{}
	for _, row := range tableIn(output) {
		shown[row[keyColumn]] = row[valueColumn]
	}
	if !maps.Equal(shown, w.values) {
		return errors.New("the keys and values differ from those that were written")
	}
	return nil
}

func (w *workload) checkDump(output []byte) error {
	got, err := idbdump.Read(bytes.NewReader(output))
	if err != nil {
		return err
	}
	return checkSameRows(got, w.db)
}

func checkSameRows(got, written *idbdump.Database) error {
	for _, store := range written.Stores {
		if !slices.Equal(got.Rows(store.Name), store.Rows) {
			return fmt.Errorf("the rows of %s differ from those that were written", store.Name)
		}
	}
	return nil
}
