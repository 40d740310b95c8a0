package cmd

import (
	"bytes"
	"io"
	"os"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"recached/cmd/internal/report"
	"recached/cmd/internal/text"
	"recached/cmd/internal/view"
)

// An eventOutput prints the events of a watch. Unlike other commands, a watch must notice that its reader has gone,
// since it would otherwise never end.
type eventOutput struct {
	app         *app
	seesReplies bool
	// err is the first failure to write, which may be a closed pipe.
	err error
}

func (o *eventOutput) print(events ...*report.Event) {
	if len(events) == 0 || o.err != nil {
		return
	}
	out := o.app.out
	if o.app.printsText() && view.IsTerminal(out) {
		o.err = o.writeText(out, events)
		return
	}
	// A printer takes a closed pipe for success, so the events go through a buffer.
	var buffer bytes.Buffer
	if o.app.printsText() {
		o.err = o.writeText(&buffer, events)
	} else {
		o.app.progress.Stop()
		o.err = writeJSONLines(&buffer, events)
	}
	if o.err == nil {
		_, o.err = buffer.WriteTo(out)
	}
}

// writeText makes a new printer each time, since the terminal may have been resized.
func (o *eventOutput) writeText(w io.Writer, events []*report.Event) error {
	p := o.app.printer(w)
	for _, event := range events {
		text.PrintEvent(p, event, o.seesReplies)
	}
	return p.Flush()
}

// writeJSONLines writes one object a line, even on a terminal, with times in UTC.
func writeJSONLines(buffer *bytes.Buffer, events []*report.Event) error {
	for _, event := range events {
		inUTC := *event
		inUTC.Time = event.Time.UTC().Truncate(time.Millisecond)
		err := json.MarshalWrite(buffer, &inUTC, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
		if err != nil {
			return err
		}
		buffer.WriteByte('\n')
	}
	return nil
}

// isClosed reports whether nothing more can be printed.
func (o *eventOutput) isClosed() bool {
	file, isFile := o.app.out.(*os.File)
	return o.err != nil || isFile && view.HasLostReader(file)
}

func (o *eventOutput) failure() error { return view.IgnoreClosedPipe(o.err) }
