package cmd

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"recached/cmd/internal/report"
	"recached/idbdump"
	"recached/inspect"
	"recached/inspect/holdsend"
	"recached/internal/words"
	"recached/migrate"
	mend "recached/migrate/holdsend"
	"recached/replay"
)

// policyOptions are the flags for the settings of a HoldSend app.
type policyOptions struct {
	policy holdsend.Policy
	flags  *pflag.FlagSet
}

func (o *policyOptions) register(command *cobra.Command) {
	o.policy, o.flags = holdsend.DefaultPolicy(), pflag.NewFlagSet("", pflag.ContinueOnError)
	p, flags := &o.policy, o.flags
	flags.SortFlags = false
	flags.StringVar(&p.Owner, "owner", "", "HoldSend: the signed-in `owner`")
	flags.IntVar(&p.Attempts, "max-attempts", p.Attempts, "HoldSend: attempts before an item is stuck")
	flags.Var((*duration)(&p.StaleClaim), "stale-claim", "HoldSend: how long a claim lasts")
	flags.Var((*duration)(&p.ConfirmAfter), "confirm-after", "HoldSend: age at which an item needs approval")
	flags.Var((*duration)(&p.Unreachable), "unreachable-after", "HoldSend: silence after which an item is stuck")
	flags.Var((*duration)(&p.LongestBackoff), "max-backoff", "HoldSend: the longest delay between attempts")
	flags.StringVar(&p.Lock, "lock-name", p.Lock, "HoldSend: the sender lock's `name`")
	flags.StringVar(&p.SyncTag, "sync-tag", p.SyncTag, "HoldSend: the background sync's `tag`")
	command.Flags().AddFlagSet(flags)
}

func (o *policyOptions) get() holdsend.Policy {
	if o == nil {
		return holdsend.DefaultPolicy()
	}
	return o.policy
}

// given repeats the flags that the user set, for a suggested command.
func (o *policyOptions) given() (flags []string) {
	o.flags.VisitAll(func(flag *pflag.Flag) {
		if d, isDuration := flag.Value.(*duration); flag.Changed && isDuration {
			flags = append(flags, "--"+flag.Name, time.Duration(*d).String())
		} else if flag.Changed {
			flags = append(flags, "--"+flag.Name, flag.Value.String())
		}
	})
	return flags
}

// holdsendKind is the outbox of the HoldSend library.
type holdsendKind struct {
	*subject
	outbox *holdsend.Outbox
	policy *policyOptions
}

func (k *holdsendKind) head() report.Header {
	return k.newHead("holdsend", k.outbox.At, k.db.Problems())
}
func (k *holdsendKind) pending() int { return k.outbox.Unsent() }

func (k *holdsendKind) replayed(verb string) (*replay.Cache, error) {
	return nil, usage("%s does not apply to a HoldSend outbox, which queues HTTP requests and has no log or keys; inspect lists its items, and repair --drop removes one", verb)
}

func (k *holdsendKind) items(wanted func(key string) bool) []holdsend.Item {
	return slices.DeleteFunc(slices.Clone(k.outbox.Items), func(item holdsend.Item) bool { return !wanted(item.Key) })
}

func (k *holdsendKind) inspect(o *inspectOptions) (report.Report, error) {
	if o.wal || o.sessions {
		_, err := k.replayed("--wal or --sessions")
		return nil, err
	}
	waiting := words.Counted(k.pending(), "item", "waits", "wait") + " to be sent"
	return &report.Items{
		Header: k.head(), Verdict: report.NewVerdict(k.outbox.Check(), waiting, k.command("check", append(k.clockFlags(), k.policy.given()...)...)),
		Version: k.db.Version, Sender: k.outbox.Sender(), Durability: report.NewDurability(k.db), Items: k.items(o.matches), Limits: holdSendLimits,
	}, nil
}

func (k *holdsendKind) explain(ctx context.Context, o *explainOptions) (report.Report, error) {
	if _, err := k.findings(ctx, &o.serverOptions); err != nil {
		return nil, err
	}
	p, owner := k.outbox.Policy, "every owner"
	if p.Owner != "" {
		owner = words.Quote(p.Owner)
	}
	items := k.items(func(key string) bool { return o.key == "" || key == o.key })
	if o.key != "" && len(items) == 0 {
		return nil, usage("there is no item with the key %s: it was delivered, cancelled or never stored; recover may find it", words.Quote(o.key))
	}
	return &report.Flush{Header: k.head(), Items: items, Policy: fmt.Sprintf(
		"The app's policy is not stored. This assumes a flush for %s, %s, claims that last %s and confirmation after %s; flags change that.",
		owner, words.Count(p.Attempts, "attempt"), words.Span(p.StaleClaim), words.Span(p.ConfirmAfter))}, nil
}

func (k *holdsendKind) findings(_ context.Context, o *serverOptions) ([]inspect.Finding, error) {
	if o.url != "" || o.file != "" || len(o.liveQueries) > 0 {
		_, err := k.replayed("A server's state")
		return nil, err
	}
	return k.outbox.Check(), nil
}

func (k *holdsendKind) describe(row inspect.Evidence) string {
	value, _ := k.db.Get(row.Store, row.Key)
	fields := value.Fields()
	return words.Command([]string{fields["kind"], fields["stuckReason"], fields["lastError"]})
}

func (k *holdsendKind) diff(other kind) inspect.Difference {
	return holdsend.Diff(k.db, other.(*holdsendKind).db)
}

func (k *holdsendKind) redacted(keep []string) *idbdump.Database { return holdsend.Redact(k.db, keep) }

func (k *holdsendKind) recover(remnants []idbdump.Remnant) *migrate.Recovery {
	return mend.Recover(k.db, remnants)
}

func (k *holdsendKind) repair(options migrate.Options, o *repairOptions) (*migrate.Plan, error) {
	choice := mend.Choice{Choice: o.choice, Items: o.items, Now: options.At}
	if options.Shared && k.db.Page != nil {
		choice.Now = time.Now()
	}
	return mend.Repair(k.db, options, k.outbox.Policy, choice)
}

func (k *holdsendKind) restoreInto(target *idbdump.Database, options migrate.Options, discardNewer bool) (*migrate.Plan, error) {
	return mend.Restore(target, k.db, options, discardNewer)
}

const holdSendLimits = "The stored rows cannot show items from a private window, items that the browser has evicted, " +
	"or items that the app kept only in memory because IndexedDB had failed."
