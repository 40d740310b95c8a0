package devtools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/chromedp/cdproto/runtime"
	"github.com/go-json-experiment/json"

	"recached/idbdump"
	"recached/internal/chrome"
	"recached/internal/fault"
)

const (
	feedSize = 4 << 20
	// stallTime is how long a job may show no progress. A large commit shows none.
	stallTime = 2 * time.Minute
)

// A remote is the object that page.js's function of that name returned.
type remote struct {
	session *chrome.Session
	object  runtime.RemoteObjectID
}

// A poll is what a job has produced since the last one.
type poll struct {
	Text  string `json:"text"`
	Ticks int64  `json:"ticks"`
	End   *struct {
		Kind    string `json:"kind"`
		Message string `json:"message"`
	} `json:"end"`
}

// errLost marks a job whose outcome the page could not report.
var errLost = errors.New("the page was lost")

// call runs a method of the remote. It decodes the value in the same pass as the reply, which matters for megabytes of rows.
func call[T any](ctx context.Context, r remote, method, argument string) (T, error) {
	var reply struct {
		Result struct {
			Value T `json:"value"`
		} `json:"result"`
		Exception *runtime.ExceptionDetails `json:"exceptionDetails"`
	}
	quoted, err := json.Marshal(argument)
	if err == nil {
		err = r.session.Call(ctx, runtime.CallFunctionOn.Method, runtime.CallFunctionOnParams{
			FunctionDeclaration: "function (argument) { return this." + method + "(argument); }",
			ObjectID:            r.object, Arguments: []*runtime.CallArgument{{Value: quoted}},
			AwaitPromise: new(true), ReturnByValue: new(true), Silent: new(true),
		}, &reply)
	}
	if reply.Exception != nil {
		err = thrown(reply.Exception)
	}
	return reply.Result.Value, err
}

func thrown(details *runtime.ExceptionDetails) error {
	if details.Exception != nil {
		return errors.New(details.Exception.Description)
	}
	return errors.New(details.Text)
}

// run gives a job its ASCII input and copies its output to w. When ctx ends, it asks the job to
// stop and waits for the outcome, so that a write is known to have happened or not.
func (r remote) run(ctx context.Context, job string, input []byte, w io.Writer) error {
	for ; len(input) > 0; input = input[min(len(input), feedSize):] {
		if _, err := call[string](ctx, r, "feed", string(input[:min(len(input), feedSize)])); err != nil {
			return err
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	lasting := context.WithoutCancel(ctx)
	defer context.AfterFunc(ctx, func() { _, _ = call[string](lasting, r, "cancel", "") })() // a poll reports any failure
	_, err := call[string](lasting, r, "start", job)
	for ticks, progressed := int64(0), time.Now(); err == nil; {
		var next poll
		if next, err = call[poll](lasting, r, "next", ""); err != nil {
			break
		}
		if _, err := io.WriteString(w, next.Text); err != nil {
			return err
		}
		switch {
		case next.End != nil:
			return outcome(ctx, next.End.Kind, next.End.Message)
		case ctx.Err() != nil && job != "apply":
			return ctx.Err()
		case next.Ticks != ticks:
			ticks, progressed = next.Ticks, time.Now()
		case time.Since(progressed) > stallTime:
			err = fmt.Errorf("%w: no progress for %v", chrome.ErrGone, stallTime)
		}
	}
	return fault.Errorf(errLost, "the browser or its tab went away in mid-work: %w", err)
}

func outcome(ctx context.Context, kind, message string) error {
	switch {
	case kind == "done":
		return nil
	case kind == "partial":
		return fault.Errorf(idbdump.ErrUnconfirmed, "%s", message)
	case ctx.Err() != nil:
		return ctx.Err()
	case kind == "missing":
		return fault.Errorf(idbdump.ErrMissing, "%s", message)
	case kind == "busy":
		return fault.Errorf(idbdump.ErrBusy, "%s; then run the command again", message)
	}
	return fmt.Errorf("the browser reported %s: %s", kind, message)
}
