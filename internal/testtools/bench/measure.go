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

// measureFlag makes this program run another one and report its cost. The benchmark starts recached through such
// a small process, because a child's peak memory starts at that of its parent, and the benchmark's own is large.
const measureFlag = "-measure"

// exitFoundSomething is the exit code of a check that has found a problem. It is no failure of the benchmark.
const exitFoundSomething = 3

func isMeasuringProcess() bool { return len(os.Args) > 2 && os.Args[1] == measureFlag }

// A cost is the time that one process took, and the most memory that it held.
type cost struct {
	time      time.Duration
	peakBytes int64
}

func (c cost) String() string {
	return fmt.Sprintf("%v, %d MB", c.time.Round(time.Millisecond), c.peakBytes/1e6)
}

// runAndReportCost runs a command, and then appends a zero byte and the command's cost to standard error.
func runAndReportCost(args []string) (exitCode int) {
	command := exec.Command(args[0], args[1:]...)
	command.Stdout = os.Stdout
	command.Stderr = os.Stderr
	start := time.Now()
	err := command.Run()
	took := time.Since(start)
	if command.ProcessState == nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	peak := command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024 // Only macOS counts in bytes.
	}
	cpuTime := command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	fmt.Fprintf(os.Stderr, "\x00%d %d %d", took, peak, cpuTime)
	return command.ProcessState.ExitCode()
}

// measure runs recached with its output piped. The output is valid until the next call.
func (b *bench) measure(args ...string) (run cost, output []byte, _ error) {
	self, err := os.Executable()
	if err != nil {
		return cost{}, nil, err
	}
	var stderr bytes.Buffer
	b.output.Reset()
	command := exec.Command(self, append([]string{measureFlag, b.program}, args...)...)
	command.Stdout = &b.output
	command.Stderr = &stderr
	err = command.Run()
	if err != nil && command.ProcessState.ExitCode() != exitFoundSomething {
		return cost{}, nil, fmt.Errorf("recached %v: %w: %s", args, err, &stderr)
	}
	report := stderr.Bytes()[bytes.LastIndexByte(stderr.Bytes(), 0)+1:]
	_, err = fmt.Sscan(string(report), &run.time, &run.peakBytes)
	return run, b.output.Bytes(), err
}

// measureChecked runs recached several times, checks every output, and returns the median cost.
func (b *bench) measureChecked(runs int, check checker, args ...string) (cost, error) {
	costs := make([]cost, runs)
	for i := range costs {
		run, output, err := b.measure(args...)
		if err != nil {
			return cost{}, err
		}
		if err := check(output); err != nil {
			return cost{}, fmt.Errorf("recached %v: %w", args, err)
		}
		costs[i] = run
	}
	return medianCost(costs), nil
}

// medianCost returns the run with the median time.
func medianCost(costs []cost) cost {
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.time, b.time) })
	return costs[len(costs)/2]
}

func medianTime(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2].Round(time.Millisecond)
}

// medianOfThree does some work three times, and returns the median of the times that it reports.
func medianOfThree(work func() (time.Duration, error)) (time.Duration, error) {
	var times []time.Duration
	for range 3 {
		took, err := work()
		if err != nil {
			return 0, err
		}
		times = append(times, took)
	}
	return medianTime(times), nil
}

func ratio[N time.Duration | int64](a, b N) float64 { return float64(a) / float64(b) }
