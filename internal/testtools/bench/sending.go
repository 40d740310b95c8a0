//go:build unix

package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/coder/websocket"

	"recached/idbdump"
	"recached/internal/testtools/sim"
	"recached/internal/testtools/standin"
	"recached/replay"
)

// measureSending lets a bare pipe and recached deliver the same writes in turns, each to a new stand-in server.
// It writes their dump to a path.
func (b *bench) measureSending(path string) error {
	db := sim.Large(b.pending(), b.pending())
	var dump bytes.Buffer
	if err := idbdump.Write(&dump, db); err != nil {
		return err
	}
	if err := os.WriteFile(path, dump.Bytes(), 0o600); err != nil {
		return err
	}
	command := func(flags ...string) func(url string) (time.Duration, error) {
		return func(url string) (time.Duration, error) {
			run, _, err := b.measure(append([]string{"send", path, "--server", url, "--yes"}, flags...)...)
			return run.time, err
		}
	}
	pipe := func(url string) (time.Duration, error) { return b.pipe(url, db.Rows(replay.Outbox)) }
	senders := []func(string) (time.Duration, error){pipe, command(), command("--lost")}

	times := make([][]time.Duration, len(senders))
	for range usualRuns {
		for i, send := range senders {
			server := standin.Start(standin.Options{})
			runtime.GC() // Otherwise the last server's garbage is collected while this one is timed.
			took, err := send(server.URL)
			server.Close()
			if err != nil {
				return err
			}
			if ran := len(server.Ran()); ran != b.pending() {
				return fmt.Errorf("the server ran %d writes, expected %d", ran, b.pending())
			}
			times[i] = append(times[i], took)
		}
	}
	piped, plain, lost := medianTime(times[0]), medianTime(times[1]), medianTime(times[2])
	fmt.Printf("send: %v; %.2f times piping the same %d frames (%v)\n", plain, ratio(plain, piped), b.pending(), piped)
	fmt.Printf("send --lost: %v; %.2f times the pipe\n", lost, ratio(lost, piped))
	return nil
}

// pipe connects, and writes every frame without waiting while it reads the replies.
func (b *bench) pipe(url string, writes []idbdump.Row) (time.Duration, error) {
	start := time.Now()
	conn, _, err := websocket.Dial(b.ctx, url, nil)
	if err != nil {
		return 0, err
	}
	defer conn.CloseNow() //nolint:errcheck // every reply has been read by then
	written := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < len(writes) && err == nil; i++ {
			err = conn.Write(b.ctx, websocket.MessageText, []byte(writes[i].Value.Data))
		}
		written <- err
	}()
	for i := 0; i < len(writes) && err == nil; i++ {
		_, _, err = conn.Read(b.ctx)
	}
	return time.Since(start), errors.Join(err, <-written)
}
