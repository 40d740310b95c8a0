package server

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"recached/replay/internal/resp"
)

// errEnough is how the handler of an exchange asks for no further frame to be sent.
var errEnough = errors.New("no further frames")

// exchange sends frames with at most window unanswered, and passes each answer to handle.
// After errEnough it collects the answers that are still owed. Any other error ends the connection.
func (c *Conn) exchange(
	ctx context.Context, frames []string, window int, handle func(i int, given answer) error,
) (sent int, err error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	if c.alive.Err() != nil {
		return 0, context.Cause(c.alive)
	}
	if c.hasEnded() {
		c.abandon(c.readErr)
		return 0, c.readErr
	}
	stopWatching := context.AfterFunc(ctx, func() { c.abandon(ctx.Err()) })
	defer stopWatching()

	// Writing has a goroutine of its own, because a server stops reading while its answers are not being read.
	window = min(max(window, 1), len(frames))
	step := max(window/4, 1) // Room is given back in steps, so that the frames go out in few large writes.
	gate := newGate(window)
	defer gate.shut() // Otherwise a panic in handle would leave the writer waiting.
	var writer sync.WaitGroup
	writer.Go(func() { c.writeFrames(frames, gate) })
	for i, expected := 0, len(frames); i < expected && err == nil; i++ {
		var given answer
		given, err = c.await()
		if err == nil {
			err = handle(i, given)
		}
		if errors.Is(err, errEnough) {
			expected = gate.shut()
			err = nil
		}
		if err == nil && i+1 < expected {
			err = ctx.Err()
		}
		if err == nil && (i+1)%step == 0 {
			gate.allow(min(i+1+window, expected))
		}
	}
	sent = gate.shut()
	if err != nil {
		c.abandon(err)
	}
	c.waitForWriter(&writer)
	return sent, err
}

// hasEnded reports whether the server went away between calls, so that no frame has to count as sent.
func (c *Conn) hasEnded() bool {
	select {
	case _, isOpen := <-c.answers: // Nothing is owed, so no answer can be waiting.
		return !isOpen
	default:
		return false
	}
}

// writeFrames drops a failure to write. The reader then fails too, and may know why, as from a close code.
func (c *Conn) writeFrames(frames []string, gate *gate) {
	for gate.wait() {
		c.socket.gather(c.noteProgress)
		var err error
		for err == nil {
			i, isAllowed := gate.pass()
			if !isAllowed {
				break
			}
			c.owed.Add(1)
			err = c.transport.write(frames[i])
		}
		if errors.Join(err, c.socket.flush()) != nil {
			return
		}
	}
}

// waitForWriter has a time limit, because a server can answer a frame that it has not read to the end.
func (c *Conn) waitForWriter(writer *sync.WaitGroup) {
	timer := time.AfterFunc(c.patience, func() { c.abandon(c.stalled()) })
	defer timer.Stop()
	writer.Wait()
}

// askEach sends frames without waiting in between, and hands over their answers. limit is for the size of each.
func (c *Conn) askEach(ctx context.Context, limit int64, frames []string, handle func(int, answer) error) error {
	c.answerLimit.Store(limit)
	c.isSending.Store(false)
	_, err := c.exchange(ctx, frames, len(frames), handle)
	return err
}

func (c *Conn) ask(ctx context.Context, limit int64, frames []string) (answers []answer, err error) {
	err = c.askEach(ctx, limit, frames, func(_ int, given answer) error {
		answers = append(answers, given)
		return nil
	})
	return answers, err
}

func (c *Conn) askOne(ctx context.Context, limit int64, words ...string) (answer, error) {
	answers, err := c.ask(ctx, limit, []string{command(words...)})
	if err != nil {
		return answer{}, err
	}
	return answers[0], nil
}

// checkInStep finds a reply too many, which would have given later commands the replies to earlier ones.
// It runs when every command has its reply, so a connection that is lost only now is no failure.
func (c *Conn) checkInStep(ctx context.Context) error {
	_, err := c.exchange(ctx, []string{command("PING")}, 1, func(_ int, given answer) error {
		isPong := strings.Contains(strings.ToUpper(given.raw().Text), "PONG") // Redis sends a subscriber an array.
		if isPong || given.kind == errorKind {
			return nil
		}
		return errSurplus
	})
	if errors.Is(err, errSurplus) {
		return err
	}
	return ctx.Err()
}

func command(words ...string) string { return resp.Encode(words) }
