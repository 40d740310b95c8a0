package cmd

import (
	"context"
	"time"

	"recached/cmd/internal/report"
	"recached/idbdump"
	"recached/inspect"
	"recached/inspect/holdsend"
	"recached/internal/fault"
	"recached/migrate"
	"recached/replay"
)

// A kind is one sort of cache. It is the only place where the commands tell the sorts apart.
type kind interface {
	head() report.Header
	pending() int
	// replayed fails for a cache that has no keys to replay, with the reason.
	replayed(verb string) (*replay.Cache, error)
	inspect(o *inspectOptions) (report.Report, error)
	explain(ctx context.Context, o *explainOptions) (report.Report, error)
	findings(ctx context.Context, o *serverOptions) ([]inspect.Finding, error)
	describe(row inspect.Evidence) string
	// diff takes a cache of the same kind.
	diff(other kind) inspect.Difference
	redacted(keep []string) *idbdump.Database
	recover(remnants []idbdump.Remnant) *migrate.Recovery
	repair(options migrate.Options, o *repairOptions) (*migrate.Plan, error)
	restoreInto(target *idbdump.Database, options migrate.Options, discardNewer bool) (*migrate.Plan, error)
}

// kindAt interprets the subject at a time. policy may be nil for the defaults.
func (s *subject) kindAt(at time.Time, policy *policyOptions) (kind, error) {
	switch {
	case holdsend.Holds(s.db):
		return &holdsendKind{s, holdsend.Load(s.db, at, policy.get()), policy}, nil
	case replay.IsCache(s.db):
		return &recachedKind{s, replay.Load(s.db, at)}, nil
	}
	return nil, fault.Errorf(idbdump.ErrMissing, "the database %q is no Recached cache and no HoldSend outbox; export can still save it, and restore load it", s.db.Name)
}

func (s *subject) kind(policy *policyOptions) (kind, error) {
	return s.kindAt(s.clock.at(s.db), policy)
}

// readKind reads a command's one source, and interprets it.
func (a *app) readKind(ctx context.Context, s *sources, args []string, policy *policyOptions) (*subject, kind, error) {
	opened, err := a.read(ctx, s, args)
	if err != nil {
		return nil, nil, err
	}
	a.progress.Step("Replaying")
	k, err := opened.kind(policy)
	return opened, k, err
}

func (s *subject) newHead(kind string, at time.Time, unknown []string) report.Header {
	return report.Header{
		Kind: kind, Origin: s.cache.Origin, Partition: s.cache.Partition, Database: s.db.Name, Storage: s.cache.Format, DiskBytes: s.cache.DiskBytes,
		At: at, Complete: len(unknown) == 0, Unknown: unknown, Warnings: s.cache.Warnings,
	}
}

// clockFlags repeats --at in a suggested command.
func (s *subject) clockFlags() []string {
	if s.clock.typed == "" {
		return nil
	}
	return []string{"--at", s.clock.typed}
}

// mustReplay fails unless the subject is a cache of keys, without the cost of replaying it.
func (s *subject) mustReplay(verb string) error {
	if replay.IsCache(s.db) && !holdsend.Holds(s.db) {
		return nil
	}
	k, err := s.kind(nil)
	if err == nil {
		_, err = k.replayed(verb)
	}
	return err
}
