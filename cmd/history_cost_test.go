package cmd_test

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"time"

	"recached/cmd"
	"recached/idbdump"
	"recached/internal/testtools/sim"
	"recached/replay"
)

// hotKeys gives row i of n, for each way in which the rows of one key can add up.
var hotKeys = map[string]func(i, n int) []string{
	"list":       func(i, _ int) []string { return []string{"RPUSH", "k", fmt.Sprint("item", i)} },
	"hash":       func(i, _ int) []string { return []string{"HSET", "k", fmt.Sprint("field", i), "v"} },
	"set":        func(i, _ int) []string { return []string{"SADD", "k", fmt.Sprint("member", i)} },
	"sorted set": func(i, _ int) []string { return []string{"ZADD", "k", "1", fmt.Sprint("member", i)} },
	"JSET":       func(i, _ int) []string { return []string{"JSET", "k", fmt.Sprint("$.field", i), "1"} },
	"JMERGE":     func(i, _ int) []string { return []string{"JMERGE", "k", fmt.Sprintf(`{"a":{"field%d":1}}`, i)} },
	"large array": func(i, n int) []string {
		if i == 0 {
			return []string{"JSET", "k", "$", "[" + strings.Repeat("0,", n) + "0]"}
		}
		return []string{"JSET", "k", fmt.Sprintf("$[%d]", i), "1"}
	},
	"INCRBY of a long text": func(i, n int) []string {
		if i == 0 {
			return []string{"SET", "k", strings.Repeat("text ", 10*n)}
		}
		return []string{"INCRBY", "k", "1"}
	},
	"one DEL of every key": func(i, n int) []string {
		if i < n-1 {
			return []string{"INCRBY", fmt.Sprint("k", i), "1"}
		}
		command := []string{"DEL"}
		for key := range n {
			command = append(command, fmt.Sprint("k", key))
		}
		return command
	},
}

// logOf returns a cache whose log has n rows.
func logOf(n int, command func(i, n int) []string) *idbdump.Database {
	rows := make([]idbdump.Row, n)
	for i := range rows {
		rows[i] = idbdump.Row{Key: sim.WALKey(int64(i), "A", i), Value: sim.Frame(command(i, n)...)}
	}
	return sim.Empty().With(replay.WAL, rows)
}

// runInProcess runs a command that must do its work, though it may report findings.
func (u *user) runInProcess(out io.Writer, args ...string) {
	u.Helper()
	var stderr strings.Builder
	env := cmd.Environment{
		Stdin:  strings.NewReader(""),
		Stdout: out,
		Stderr: &stderr,
		Getenv: func(string) string { return "" },
		Now:    func() time.Time { return sim.At },
	}
	if code := cmd.Run(u.Context(), env, args...); code != 0 && code != 3 {
		u.Fatalf("%s: exit code %d: %s", args[0], code, &stderr)
	}
}

// allocatesLinearly compares the bytes that a command allocates at two sizes. args gives the command for a size.
func (u *user) allocatesLinearly(size int, args func(n int) []string) {
	u.Helper()
	const growth, allowed = 4, 6
	allocated := func(args []string) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		u.runInProcess(io.Discard, args...)
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	larger := args(growth * size)
	if small, large := allocated(args(size)), allocated(larger); large > allowed*small {
		u.Errorf("%s allocates %d bytes, and %d for %d times the rows", larger[0], small, large, growth)
	}
}

func TestAKeysHistoryHasALinearCost(t *testing.T) {
	for name, command := range hotKeys {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.allocatesLinearly(400, func(n int) []string {
				last := idbdump.Row{Key: sim.OutboxKey("A", 0), Value: sim.Envelope("A", 0, command(n-1, n)...)}
				return []string{"explain", u.dump(logOf(n, command).With(replay.Outbox, []idbdump.Row{last})), "--key", "k*"}
			})
		})
	}
}

func TestTheReasonForAMissingKeyHasALinearCost(t *testing.T) {
	u := newUser(t)
	u.allocatesLinearly(400, func(n int) []string {
		return []string{"get", "k", u.dump(logOf(n, func(i, n int) []string {
			if i == n-1 {
				return []string{"DEL", "k"}
			}
			return hotKeys["hash"](i, n)
		}))}
	})
}

// A heapWatcher counts what is written to it, and notes the live heap once that passes a mark.
type heapWatcher struct {
	written, mark int
	heap          uint64
}

func liveHeap() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func (w *heapWatcher) Write(data []byte) (int, error) {
	w.written += len(data)
	if w.written > w.mark && w.heap == 0 {
		w.heap = liveHeap()
	}
	return len(data), nil
}

func TestAKeysHistoryIsStreamedAsJSON(t *testing.T) {
	const rows, outputSize = 1000, 5 << 20
	u := newUser(t)
	dump := u.dump(logOf(rows, hotKeys["JSET"]))
	before := liveHeap()
	out := &heapWatcher{mark: outputSize}
	u.runInProcess(out, "explain", dump, "--key", "k", "--json")
	if out.written < outputSize {
		t.Fatalf("%d bytes cannot hold the value after each row", out.written)
	}
	if out.heap > before+outputSize/2 {
		t.Errorf("the live heap grew from %d to %d bytes", before, out.heap)
	}
}
