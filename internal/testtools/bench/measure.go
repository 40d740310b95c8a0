//go:build unix

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// measureFlag makes this program run another. A child's peak memory starts at its parent's, so
// the parent must be a small process.
const measureFlag = "-measure"

// A cost is what one process took.
type cost struct {
	time  time.Duration
	bytes int64
}

func (c cost) String() string {
	return fmt.Sprintf("%v, %d MB", c.time.Round(time.Millisecond), c.bytes/1e6)
}

func measureChild(args []string) int {
	command := exec.Command(args[0], args[1:]...)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	start := time.Now()
	if err := command.Run(); command.ProcessState == nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	took, peak := time.Since(start), command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	fmt.Fprintf(os.Stderr, "\x00%d %d", took, peak)
	return command.ProcessState.ExitCode()
}

// recached runs the product several times with its output piped, and returns the median run.
func (b *bench) recached(runs int, args ...string) (median cost, output []byte, _ error) {
	self, err := os.Executable()
	if err != nil {
		return median, nil, err
	}
	costs := make([]cost, runs)
	for i := range costs {
		var stdout, stderr bytes.Buffer
		stdout.Grow(len(output))
		command := exec.Command(self, append([]string{measureFlag, b.program}, args...)...)
		command.Stdout, command.Stderr = &stdout, &stderr
		const flagged = 3
		if err := command.Run(); err != nil && command.ProcessState.ExitCode() != flagged {
			return median, nil, fmt.Errorf("recached %v: %w: %s", args, err, &stderr)
		}
		if _, err := fmt.Sscan(string(stderr.Bytes()[bytes.LastIndexByte(stderr.Bytes(), 0)+1:]), &costs[i].time, &costs[i].bytes); err != nil {
			return median, nil, err
		}
		output = stdout.Bytes()
	}
	return middle(costs), output, nil
}

func middle(costs []cost) cost {
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.time, b.time) })
	return costs[len(costs)/2]
}

// medianOf returns the middle of three timings.
func medianOf(work func() (time.Duration, error)) (time.Duration, error) {
	times := make([]time.Duration, 3)
	for i := range times {
		var err error
		if times[i], err = work(); err != nil {
			return 0, err
		}
	}
	slices.Sort(times)
	return times[1].Round(time.Millisecond), nil
}

func ratio[N time.Duration | int64](a, b N) float64 { return float64(a) / float64(b) }
