package server

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"recached/replay/internal/resp"
)

// plainWrites are the commands that the SDKs queue and that are answered with +OK or a number.
var plainWrites = []string{"SET", "DEL", "INCRBY", "JSET", "JMERGE", "PUBLISH"}

// Send sends frames byte for byte, in order, with at most window of them unanswered (1 = wait for each reply).
// It calls onReply in order, on the caller's goroutine. Once onReply returns false, no further frame is sent,
// but the replies to those already sent are still read and passed on.
//
// sent counts the frames that may have reached the server, also when err is not nil. A refusal is a reply,
// not an error. Send ends with a PING, to check that the server gave no reply too many.
func (c *Conn) Send(
	ctx context.Context, frames []string, window int, onReply func(i int, reply Reply) bool,
) (sent int, err error) {
	c.answerLimit.Store(shortReply)
	c.isSending.Store(true)
	sent, err = c.exchange(ctx, frames, window, func(i int, given answer) error {
		if !canAnswer(given, frames[i]) {
			return fmt.Errorf("it answered %q, which is no reply to a write", c.secrets.reply(given).Text)
		}
		if !onReply(i, c.secrets.reply(given)) {
			return errEnough
		}
		return nil
	})
	if err == nil && sent > 0 {
		err = c.checkInStep(ctx)
	}
	if err != nil {
		return sent, c.failedTo("send to", err)
	}
	return sent, nil
}

// canAnswer reports whether a server could give this answer to a frame.
// It gives the benefit of the doubt to a command such as SUBSCRIBE or LPOP, whose reply has another shape.
func canAnswer(given answer, frame string) bool {
	if given.kind == errorKind || given.raw().isSuccess() {
		return true
	}
	args, err := resp.Parse(nil, frame, resp.Lenient)
	if err != nil {
		return false
	}
	const envelopeArgs = 3
	if len(args) > envelopeArgs && strings.EqualFold(args[0].Text(), "DEDUP") {
		args = args[envelopeArgs:]
	}
	name := strings.ToUpper(args[0].Text())
	if name == "SET" && len(args) > 3 && slices.ContainsFunc(args[3:], changesReplyOfSet) {
		return given.kind == nullKind || given.kind == stringKind
	}
	return !slices.Contains(plainWrites, name)
}

func changesReplyOfSet(option resp.Arg) bool {
	return slices.Contains([]string{"NX", "XX", "GET"}, strings.ToUpper(option.Text()))
}
