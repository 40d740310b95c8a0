package cmd

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"recached/cmd/internal/report"
	"recached/cmd/internal/view"
	"recached/inspect"
	"recached/inspect/holdsend"
	"recached/internal/fault"
	"recached/internal/words"
	"recached/replay"
)

// errNoSuchKey ends the program with exit code 3.
var errNoSuchKey = errors.New("there is no such key")

func (a *app) getCommand() *cobra.Command {
	source := newSourceFlags()
	command := &cobra.Command{
		Use:   "get KEY [SOURCE]",
		Short: "Print the whole value of one key",
		Long: `Print the value that a key would have after an offline reload, however long it
is. On a terminal, text keeps its lines and JSON is indented.

A pipe or a file gets the exact bytes of a string or a JSON document, with no
newline added and nothing escaped. It gets a list, a set, a hash or a sorted set
as JSON.

If the key has no value, the exit code is 3, and the message says why. For a key
that starts with a dash, put -- before it.

For a HoldSend outbox, KEY is an item's idempotency key. A terminal shows its
request, and a pipe gets its payload.`,
		Example: `  recached get draft --profile ~/.config/chromium
  recached get avatar dump.json > avatar.png
  recached get draft dump.json --until -10m
  recached get settings --cdp 9222 --json`,
		ValidArgsFunction: completeKeyAndSource,
		RunE: func(command *cobra.Command, args []string) error {
			return a.runGet(command.Context(), source, args)
		},
	}
	source.register(command)
	source.registerUntil(command)
	source.kinds.registerSettings(command)
	return command
}

// completeKeyAndSource offers files only for the source.
func completeKeyAndSource(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) == 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return nil, cobra.ShellCompDirectiveDefault
}

func (a *app) runGet(ctx context.Context, source *sourceFlags, args []string) error {
	if len(args) == 0 {
		return usageError("name a key, as in `recached get draft dump.json`. `recached replay` lists the keys.")
	}
	key, args := source.takeFirstArgument(args)
	cache, err := a.load(ctx, source, args, nil)
	if err != nil {
		return err
	}
	r, err := cache.get(cache.header, key)
	if err != nil {
		return err
	}
	if !a.printsText() || view.IsTerminal(a.out) {
		return a.show(a.out, r)
	}
	for _, reason := range r.Unknown {
		a.warn("this value may be wrong: %s", reason)
	}
	for _, caveat := range r.Caveats {
		a.warn("about this copy: %s", caveat)
	}
	return a.writeOutput("", func(w io.Writer) error { return writeExactValue(w, r) })
}

// writeExactValue writes a value and nothing else. It is the one output that is neither escaped nor always JSON.
func writeExactValue(w io.Writer, r *report.Get) error {
	switch {
	case r.Item != nil:
		_, err := io.WriteString(w, string(r.Item.Payload))
		return err
	case r.Type == "string" || r.Type == "json":
		_, err := io.WriteString(w, r.Value.Text)
		return err
	}
	return json.MarshalEncode(jsontext.NewEncoder(w), r.Content)
}

func (c *recachedContents) get(header report.Header, key string) (*report.Get, error) {
	if inspect.IsRedacted(c.cache) {
		header = withRedactionCaveat(header)
	}
	if value := c.cache.Lookup(key); value != nil {
		return report.NewGet(header, key, value)
	}
	history := inspect.Trails(c.cache, replay.Forecast{}, []string{key})[0]
	if history.Rows.Len()+len(history.Pending) == 0 && history.ExpiredAt == nil {
		return nil, fault.Errorf(errNoSuchKey, "%s has no value: %s.%s%s",
			words.Quote(key), history.Reason, doubtAboutAbsence(header), words.DidYouMean(key, c.knownKeys()))
	}
	explain := c.from.command("explain", append(c.from.timeArgs(), "--key="+key)...)
	return nil, fault.Errorf(errNoSuchKey, "%s has no value: %s.%s For its history, run `%s`.",
		words.Quote(key), history.Reason, doubtAboutAbsence(header), explain)
}

// withRedactionCaveat keeps a placeholder from being taken for the user's own data.
func withRedactionCaveat(header report.Header) report.Header {
	const caveat = "the dump is redacted, so its keys and values are placeholders unless they were kept"
	header.Caveats = slices.Concat(header.Caveats, []string{caveat})
	return header
}

// doubtAboutAbsence says why the device may have had a missing key after all. It is usually empty.
func doubtAboutAbsence(header report.Header) string {
	var doubts []string
	if header.Until != nil {
		doubts = append(doubts, header.Until.Unknown...)
	}
	for _, caveat := range header.Caveats {
		doubts = append(doubts, strings.TrimSuffix(caveat, "."))
	}
	if len(doubts) == 0 {
		return ""
	}
	return " But " + strings.Join(doubts, "; ") + "."
}

func (c *holdSendContents) get(header report.Header, key string) (*report.Get, error) {
	if c.outbox.DB.Redacted {
		header = withRedactionCaveat(header)
	}
	i := slices.IndexFunc(c.outbox.Items, func(item holdsend.Item) bool { return item.Key == key })
	if i < 0 {
		return nil, fault.Errorf(errNoSuchKey, "%s%s%s",
			noSuchItem(key), doubtAboutAbsence(header), words.DidYouMean(key, c.knownKeys()))
	}
	item := &c.outbox.Items[i]
	if item.Payload == "" && item.Malformed != "" {
		return nil, errors.New("the item " + words.Quote(key) + " has no payload that can be read: " + item.Malformed)
	}
	r, err := report.NewGet(header, key, &replay.Value{Type: "json", Text: string(item.Payload)})
	if err != nil {
		return nil, err
	}
	r.Item = item
	return r, nil
}
