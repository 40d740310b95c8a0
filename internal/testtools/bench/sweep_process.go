//go:build unix

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/creack/pty"

	"recached/internal/testtools/standin"
)

const (
	// runTimeout ends a run that is far from linear.
	runTimeout = 2 * time.Minute
	// maxQuadraticOutput is where the pipe is closed on a command that may print gigabytes. Unless the command streams
	// its output, it has taken all of its memory by then.
	maxQuadraticOutput = 16 << 20
)

// measure runs a command on the cache, and checks its result. The cost's time is CPU time.
func (s *sweptCache) measure(command sweptCommand) (cost, error) {
	err := errors.Join(os.RemoveAll(s.path(stateFolder)), os.RemoveAll(s.path(outputFile)))
	if err != nil {
		return cost{}, err
	}
	args := strings.Fields(command.line)
	if strings.Contains(command.line, "--server") {
		s.server = standin.Start(standin.Options{Version: "0.5.0"})
		defer s.server.Close()
	}
	for i, arg := range args {
		switch arg {
		case "KEY":
			args[i] = s.Key
		case "PROFILE":
			args[i] = filepath.Join(s.fixtures, "lost-edit", "Default", "IndexedDB")
		case "URL":
			args[i] = s.server.URL
		}
	}
	if command.prepare != nil {
		if err := command.prepare(s); err != nil {
			return cost{}, err
		}
	}
	spent, output, err := s.runTimed(command, args)
	if err != nil {
		return cost{}, err
	}
	return spent, command.check(s, output)
}

// runTimed starts recached through the small measuring process. Its output goes to a pipe or a terminal.
func (s *sweptCache) runTimed(command sweptCommand, args []string) (cost, []byte, error) {
	self, err := os.Executable()
	if err != nil {
		return cost{}, nil, err
	}
	open := os.Pipe
	if command.onTerminal {
		open = pty.Open
	}
	reader, writer, err := open()
	if err != nil {
		return cost{}, nil, err
	}
	defer reader.Close()

	ctx, cancel := context.WithTimeout(context.Background(), runTimeout)
	defer cancel()
	var stdout, stderr bytes.Buffer
	process := exec.CommandContext(ctx, self, append([]string{measureFlag, s.program}, args...)...)
	process.Dir, process.Env = s.folder, s.environment()
	process.Stdout, process.Stderr = writer, &stderr
	// A group of their own lets the timeout end both processes.
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	process.Cancel = func() error { return syscall.Kill(-process.Process.Pid, syscall.SIGKILL) }
	if err := errors.Join(process.Start(), writer.Close()); err != nil {
		return cost{}, nil, err
	}
	limit := int64(math.MaxInt64)
	if command.mayBeQuadratic {
		limit = maxQuadraticOutput
	}
	// The error is ignored because a terminal gives one at its end. The checks notice any output that is missing.
	received, _ := io.CopyN(&stdout, reader, limit)
	wasCutOff := received == limit
	if wasCutOff {
		reader.Close()
	}
	err = process.Wait()
	messages, report, _ := strings.Cut(stderr.String(), "\x00")
	if ctx.Err() != nil || err != nil && !wasCutOff && process.ProcessState.ExitCode() != exitFoundSomething {
		return cost{}, nil, fmt.Errorf("%w: %.300s", errors.Join(err, ctx.Err()), messages)
	}
	var spent cost
	var wallTime time.Duration
	_, err = fmt.Sscan(report, &wallTime, &spent.peakBytes, &spent.time)
	return spent, stdout.Bytes(), err
}
