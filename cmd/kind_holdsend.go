package cmd

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"recached/cmd/internal/report"
	"recached/idbdump"
	"recached/inspect"
	"recached/inspect/holdsend"
	"recached/internal/words"
	"recached/migrate"
	holdsendplan "recached/migrate/holdsend"
	"recached/replay/delivery"
)

// holdSendKind is the outbox of the HoldSend library: one row for each HTTP request that waits to be sent.
func holdSendKind() *kind {
	policy := holdsend.DefaultPolicy()
	k := &kind{
		name:                 "holdsend",
		title:                "a HoldSend outbox",
		recognises:           holdsend.Holds,
		anyName:              true,
		localStorageSuffixes: []string{holdsend.LeaseSuffix},
		queueStore:           holdsend.Store,
		settings:             policyFlags(&policy),
		findings:             holdsend.Definitions(),
		restore:              holdsendplan.Restore,
		whyNot: "It queues HTTP requests, and has no log or keys. " +
			"`recached inspect` lists its items, and `recached repair --drop KEY` removes one.",
	}
	k.load = func(from *input, at time.Time) contents {
		return &holdSendContents{kind: k, from: from, outbox: holdsend.Load(from.db, at, policy)}
	}
	k.repair = func(db *idbdump.Database, options migrate.Options, flags *repairFlags) (*migrate.Plan, error) {
		choice := holdsendplan.Choice{Choice: flags.choice, Items: flags.items, Now: options.At}
		if options.Shared && db.Page != nil {
			choice.Now = options.Now // a running app goes by the real time, whatever --at says
		}
		return holdsendplan.Repair(db, options, policy, choice)
	}
	return k
}

// forHoldSend starts the help of each flag that applies only to a HoldSend outbox.
const forHoldSend = "for a HoldSend request queue: "

// policyFlags returns the flags that set a policy. They stand for the options that the app gives to HoldSend.
func policyFlags(policy *holdsend.Policy) *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags = false
	duration := func(value *time.Duration, name, help string) { flags.Var((*durationFlag)(value), name, help) }
	flags.StringVar(&policy.Owner, "owner", "",
		forHoldSend+"the signed-in `user`; the app sends only the requests that this user queued")
	flags.IntVar(&policy.Attempts, "max-attempts", policy.Attempts,
		forHoldSend+"how often the app tries a request before it marks it as stuck")
	duration(&policy.StaleClaim, "stale-claim",
		forHoldSend+"how long a tab's claim on a request keeps other tabs from sending it, unless renewed")
	duration(&policy.ConfirmAfter, "confirm-after",
		forHoldSend+"the age from which a request is sent only if its author approves")
	duration(&policy.Unreachable, "unreachable-after",
		forHoldSend+"how long the server may give no answer before a request is marked as stuck")
	duration(&policy.LongestBackoff, "max-backoff",
		forHoldSend+"the longest delay between two attempts to send a request")
	flags.StringVar(&policy.Lock, "lock-name", policy.Lock,
		forHoldSend+"the `name` of the Web Lock that a tab holds while it sends")
	flags.StringVar(&policy.SyncTag, "sync-tag", policy.SyncTag,
		forHoldSend+"the `tag` under which the app registers its background sync")
	return flags
}

type holdSendContents struct {
	kind   *kind
	from   *input
	outbox *holdsend.Outbox
}

func (c *holdSendContents) unknown() []string { return c.outbox.DB.Problems() }
func (c *holdSendContents) pendingCount() int { return c.outbox.Unsent() }

func (c *holdSendContents) knownKeys() []string { return c.outbox.Keys() }

func (c *holdSendContents) items(wanted func(key string) bool) []holdsend.Item {
	return slices.DeleteFunc(slices.Clone(c.outbox.Items), func(item holdsend.Item) bool { return !wanted(item.Key) })
}

func (c *holdSendContents) inspect(
	_ context.Context, header report.Header, flags *inspectFlags,
) (report.Report, error) {
	if flags.log || flags.tabs {
		return nil, c.kind.refuse("--wal or --sessions")
	}
	if flags.server.comparesWithServer() {
		return nil, c.kind.refuse("a comparison with the server")
	}
	return &report.Items{
		Header:     header,
		Verdict:    c.verdict(),
		Version:    c.outbox.DB.Version,
		Sender:     c.outbox.Sender(),
		Durability: report.NewDurability(c.outbox.DB),
		Items:      c.items(flags.matches),
		Limits: "The stored rows cannot show items from a private window, items that the browser has evicted, " +
			"or items that the app kept only in memory because it could not use IndexedDB.",
	}, nil
}

// verdict sums up the findings. Items are stuck for different reasons, each with a finding of its own. So where the
// first finding does not have them all, the verdict counts them itself.
func (c *holdSendContents) verdict() report.Verdict {
	findings := c.outbox.Check()
	waiting := words.Counted(c.pendingCount(), "item", "waits", "wait") + " to be sent"
	checkCommand := c.from.command("check", slices.Concat(c.from.at.args(), c.kind.givenSettings())...)
	verdict := report.NewVerdict(findings, waiting, c.notChecked(nil), checkCommand)
	if stuck := c.outbox.Stuck(); stuck > 0 && stuck > len(findings[0].Rows) {
		verdict.Text = fmt.Sprintf("Error: %s stuck. There are %s in all.",
			words.Counted(stuck, "item", "is", "are"), words.Count(len(verdict.Problems), "problem"))
	}
	return verdict
}

func (c *holdSendContents) replay(report.Header, *replayFlags) (report.Report, error) {
	return nil, c.kind.refuse("replay")
}

func (c *holdSendContents) explain(
	_ context.Context, header report.Header, flags *explainFlags,
) (report.Report, error) {
	if flags.comparesWithServer() {
		return nil, c.kind.refuse("a comparison with the server")
	}
	named := flags.keys.expand(c.knownKeys())
	unmatched := map[string]bool{}
	for _, key := range named {
		unmatched[key] = true
	}
	items := c.items(func(key string) bool {
		isNamed := unmatched[key]
		delete(unmatched, key)
		return isNamed || named == nil
	})
	if i := slices.IndexFunc(named, func(key string) bool { return unmatched[key] }); i >= 0 {
		return nil, usageError("%s", noSuchItem(named[i]))
	}
	policy := describePolicy(c.outbox.Policy)
	return &report.Flush{Header: header, Items: items, Policy: policy, OneNamed: len(named) == 1}, nil
}

func noSuchItem(key string) string {
	return "there is no item with the key " + words.Quote(key) + ". It was delivered, cancelled or never stored. " +
		"`recached recover` may still find it in the browser's files."
}

func describePolicy(policy holdsend.Policy) string {
	owner := "every owner"
	if policy.Owner != "" {
		owner = words.Quote(policy.Owner)
	}
	return fmt.Sprintf("The app's settings are not stored, so this forecast assumes that the app "+
		"sends the items of %s, makes %s for each item, lets a tab claim an item for %s, "+
		"and asks for approval of an item older than %s. "+
		"`recached explain --help` lists the flags that change these settings.",
		owner, words.Count(policy.Attempts, "attempt"), words.Span(policy.StaleClaim), words.Span(policy.ConfirmAfter))
}

func (c *holdSendContents) check(_ context.Context, _ *report.Header, flags *serverFlags) ([]inspect.Finding, error) {
	if flags.comparesWithServer() {
		return nil, c.kind.refuse("a comparison with the server")
	}
	return c.outbox.Check(), nil
}

func (c *holdSendContents) describeRow(row inspect.Evidence) string {
	const maxLength = 100
	value, _ := c.outbox.DB.Get(row.Store, row.Key)
	fields := value.Fields()
	return words.Clip(strings.Join([]string{fields["kind"], fields["stuckReason"], fields["lastError"]}, " "), maxLength)
}

func (c *holdSendContents) diff(other contents) inspect.Difference {
	return holdsend.Diff(c.outbox.DB, other.(*holdSendContents).outbox.DB)
}

func (c *holdSendContents) redact(keep []string) *idbdump.Database {
	return holdsend.Redact(c.outbox.DB, keep)
}

func (c *holdSendContents) recover(deleted []idbdump.Remnant) *migrate.Recovery {
	return holdsendplan.Recover(c.outbox.DB, deleted)
}

func (c *holdSendContents) planSend(*sendFlags) (*delivery.Plan, error) {
	return nil, c.kind.refuse("send")
}

func (*holdSendContents) looksLost() bool        { return false }
func (*holdSendContents) revertedKeys() []string { return nil }

func (*holdSendContents) notChecked(*report.Server) string {
	return "whether the server has received the items that have left the outbox."
}
