//go:build unix

package main

import (
	"fmt"
	"io"
)

// printShape prints the commands whose time and memory grow most, and the one that needs the most memory.
func (s *sweep) printShape(shape string, growths []growth) {
	worst := func(format string, figure func(growth) float64) (cell string) {
		highest := 0.0
		for _, g := range growths {
			if figure(g) > highest {
				highest = figure(g)
				cell = fmt.Sprintf(format, highest, g.command.name)
			}
		}
		return cell
	}
	timeUnlessExempt := func(g growth) float64 {
		if g.command.mayBeQuadratic {
			return 0
		}
		return g.time()
	}
	megabytes := func(g growth) float64 { return float64(g.large.peakBytes) / 1e6 }
	printSweepRow(s.out, shape, fmt.Sprint(len(growths)),
		worst("%4.1f %s", timeUnlessExempt), worst("%4.1f %s", growth.memory), worst("%3.0f MB %s", megabytes))
	if !s.verbose {
		return
	}
	for _, g := range growths {
		fmt.Fprintf(s.out, "  %s: %v, and then %v\n", g.command.name, g.small, g.large)
	}
}

func printSweepRow(out io.Writer, shape, runs, timeGrowth, memoryGrowth, peak string) {
	fmt.Fprintf(out, "%-11s %4s  %-33s %-33s %s\n", shape, runs, timeGrowth, memoryGrowth, peak)
}
