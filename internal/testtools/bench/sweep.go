//go:build unix

package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"recached/internal/parallel"
	"recached/internal/testtools/sim"
)

// What the sweep demands.
const (
	// maxGrowth is how many times the time or the memory ten times the input may take.
	maxGrowth = 12
	// maxPeakBytes is the most memory that smallRows small rows may take.
	maxPeakBytes = 200e6
	smallRows    = 10_000
	// maxAttempts is how often a pair of runs is tried before it fails. A busy computer can only make a run slower.
	maxAttempts = 3
)

// A sweep runs every command on every shape of cache, at two sizes that are ten times apart.
type sweep struct {
	program string
	// folder is for the sweep's files, and root is the repository's root.
	folder, root string
	// size is the larger of the two sizes.
	size int
	// shapes and commands are regular expressions that choose by name.
	shapes, commands string
	// isAlone is set to run nothing but the sweep, and verbose to print every measurement.
	isAlone, verbose bool
	out              io.Writer
}

// sweepFromFlags returns a sweep whose settings are filled in when the flags are parsed.
func sweepFromFlags() *sweep {
	s := &sweep{root: ".", out: os.Stdout}
	flag.BoolVar(&s.isAlone, "sweep", false, "run only the sweep of every command over every shape")
	flag.StringVar(&s.shapes, "shape", "", "sweep only the shapes whose name matches this `regexp`")
	flag.StringVar(&s.commands, "command", "", "sweep only the commands that match this `regexp`")
	flag.IntVar(&s.size, "size", smallRows, "the sweep's larger size, which must be a multiple of 1000")
	flag.BoolVar(&s.verbose, "v", false, "print each of the sweep's measurements")
	return s
}

// A growth is what one command costs on one shape, at both sizes.
type growth struct {
	command      sweptCommand
	small, large cost
}

func (g growth) time() float64   { return ratio(g.large.time, g.small.time) }
func (g growth) memory() float64 { return ratio(g.large.peakBytes, g.small.peakBytes) }

// verdict returns an error if the cost is over a limit. hasFewRows says that maxPeakBytes applies.
func (g growth) verdict(hasFewRows bool) error {
	switch {
	case g.time() > maxGrowth && !g.command.mayBeQuadratic:
		return fmt.Errorf("%.1f times the time (%v, and then %v)", g.time(), g.small, g.large)
	case g.memory() > maxGrowth:
		return fmt.Errorf("%.1f times the memory (%v, and then %v)", g.memory(), g.small, g.large)
	case hasFewRows && g.large.peakBytes > maxPeakBytes:
		return fmt.Errorf("%d MB is too much memory", g.large.peakBytes/1e6)
	}
	return nil
}

// run prints one line for each shape. It goes on after a failure, and returns them all.
func (s *sweep) run() error {
	shapes, shapesErr := regexp.Compile(s.shapes)
	commands, commandsErr := regexp.Compile(s.commands)
	if err := errors.Join(shapesErr, commandsErr); err != nil {
		return err
	}
	if s.size <= 0 || s.size%1000 != 0 {
		return fmt.Errorf("the sweep's size must be a multiple of 1000, not %d", s.size)
	}
	start := time.Now()
	fmt.Fprintf(s.out, "\nsweep from %d to %d writes, in CPU time and peak memory\n", s.size/10, s.size)
	printSweepRow(s.out, "shape", "runs", "most time growth", "most memory growth", "most memory")
	chosen := slices.DeleteFunc(slices.Clone(sim.Shapes), func(shape sim.Shape) bool {
		return !shapes.MatchString(shape.Name)
	})
	var mutex sync.Mutex
	var failures []error
	measured := 0
	// Several shapes can be measured at once, because waiting for a core takes no CPU time.
	parallel.Each(len(chosen), func() func(int) {
		return func(i int) {
			growths, err := s.measureShape(chosen[i], commands)
			mutex.Lock()
			defer mutex.Unlock()
			s.printShape(chosen[i].Name, growths)
			measured += len(growths)
			failures = append(failures, err)
		}
	})
	fmt.Fprintf(s.out, "%d pairs of runs in %v\n", measured, time.Since(start).Round(time.Second))
	if measured == 0 {
		failures = append(failures, errors.New("the sweep has measured nothing"))
	}
	return errors.Join(failures...)
}

func (s *sweep) measureShape(shape sim.Shape, wanted *regexp.Regexp) ([]growth, error) {
	folder := filepath.Join(s.folder, shape.Name)
	defer os.RemoveAll(folder)
	small, smallErr := s.newSweptCache(shape.Make(s.size/10), filepath.Join(folder, "small"))
	large, largeErr := s.newSweptCache(shape.Make(s.size), filepath.Join(folder, "large"))
	if err := errors.Join(smallErr, largeErr); err != nil {
		return nil, fmt.Errorf("%s: %w", shape.Name, err)
	}
	var growths []growth
	var failures []error
	for _, command := range sweptCommands() {
		if !wanted.MatchString(command.name) || !command.appliesTo(large) {
			continue
		}
		hasFewRows := s.size <= smallRows && !large.HasHugeRows
		g, err := measureGrowth(command, small, large, hasFewRows)
		if err == nil {
			growths = append(growths, g)
			err = g.verdict(hasFewRows)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s, %s: %w", shape.Name, command.name, err))
		}
	}
	return growths, errors.Join(failures...)
}

// measureGrowth tries again while the cost is over a limit, and returns the last attempt.
func measureGrowth(command sweptCommand, small, large *sweptCache, hasFewRows bool) (g growth, err error) {
	g.command = command
	for range maxAttempts {
		g.small, err = small.measure(command)
		if err != nil {
			return g, err
		}
		g.large, err = large.measure(command)
		if err != nil {
			return g, err
		}
		isFarOver := g.time() > 2*maxGrowth
		if g.verdict(hasFewRows) == nil || isFarOver {
			break
		}
	}
	return g, nil
}
