package source

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"recached/idbdump"
	"recached/internal/fault"
	"recached/internal/words"
)

// One returns the cache that the query means, and guesses nothing: it fails with
// [idbdump.ErrUsage] if there are several, and with [idbdump.ErrMissing] if there is none.
// A database with the query's name is meant before one that only has the shape.
func (f *Found) One() (*Cache, error) {
	meant := narrow(f.Caches, func(c *Cache) bool { return c.Name == f.query.Name })
	meant = narrow(meant, func(c *Cache) bool { return c.Label() == f.query.Origin })
	switch {
	case len(meant) == 1:
		return meant[0], nil
	case f.changing != "":
		return nil, errBeingChanged(f.changing)
	case len(meant) > 1:
		return nil, ambiguous(meant)
	case len(f.Problems) > 0:
		return nil, f.Problems[0]
	}
	return nil, f.nothing()
}

// OneOrNew is [Found.One], except that where the origin has no such database, it returns one
// that is empty and at version 0, for an edit to create.
func (f *Found) OneOrNew(ctx context.Context, origin string) (*Cache, error) {
	if len(f.Caches)+len(f.Problems) > 0 || f.create == nil || f.changing != "" {
		return f.One()
	}
	p, err := f.create(ctx, cmp.Or(f.query.Origin, origin))
	if err != nil {
		return nil, err
	}
	cache := f.newCache(p, p.Info(), &idbdump.Database{Name: f.query.Name})
	cache.absent = true
	return cache, nil
}

// narrow keeps the caches that pass, unless none does.
func narrow(caches []*Cache, pass func(*Cache) bool) []*Cache {
	if kept := slices.DeleteFunc(slices.Clone(caches), func(c *Cache) bool { return !pass(c) }); len(kept) > 0 {
		return kept
	}
	return caches
}

func ambiguous(caches []*Cache) error {
	differ := func(field func(*Cache) string) bool {
		return slices.ContainsFunc(caches, func(c *Cache) bool { return field(c) != field(caches[0]) })
	}
	var how []string
	if differ((*Cache).Label) {
		how = append(how, "--origin")
	}
	if differ(func(c *Cache) string { return c.Name }) {
		how = append(how, "--database")
	}
	if len(how) == 0 || caches[0].Path != "" && differ(func(c *Cache) string { return c.Profile }) {
		how = append(how, "its path")
	}
	var lines []string
	for _, c := range caches {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s  %s  %s", c.Label(), c.Name, cmp.Or(c.Path, c.Profile))))
	}
	return fault.WithList(fault.Errorf(idbdump.ErrUsage, "there are %d caches; choose one with %s:", len(caches), strings.Join(how, " or ")), lines)
}

func (f *Found) nothing() error {
	q := f.query
	where, next := q.Path, "`recached list` searches the installed browsers"
	switch {
	case q.CDP != "" && q.Origin != "":
		where, next = "the running browser", "check the origin's scheme and port"
	case q.CDP != "":
		where, next = "any open tab", "open the app, or name its origin with --origin"
	case q.Path == "":
		where, next = "the installed browsers", "name a profile with --profile DIR, a dump file, or a running browser with --cdp"
	}
	var origins []string
	for _, p := range f.places {
		if site := p.Info(); site.Origin != "" && !originMatches(q.Origin, site.Origin, site.Partition) {
			origins = append(origins, site.Origin+site.Partition)
		}
	}
	what := fmt.Sprintf("no database named %q", q.Name)
	if q.Origin != "" {
		what += " for " + q.Origin
	}
	if len(origins) > 0 {
		next = "it has storage for " + words.Some(origins)
	}
	return fault.Errorf(idbdump.ErrMissing, "found %s in %s; %s", what, where, next)
}

// normalOrigin takes an origin as people type it: with a path, in capitals, with a default port, or as a bare host.
func normalOrigin(typed string) (string, error) {
	typed, partition, isPartitioned := strings.Cut(strings.TrimSpace(typed), "^")
	if isPartitioned {
		partition = "^" + partition
	}
	if !strings.Contains(typed, "://") {
		return strings.ToLower(strings.TrimSuffix(typed, "/")) + partition, nil
	}
	address, err := url.Parse(typed)
	if err != nil {
		return "", fault.Errorf(idbdump.ErrUsage, "%q is not an origin; write it as https://app.example.com", typed)
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[address.Scheme]
	return address.Scheme + "://" + strings.TrimSuffix(strings.ToLower(address.Host), defaultPort) + partition, nil
}

func originMatches(wanted, origin, partition string) bool {
	_, host, _ := strings.Cut(origin, "://")
	return wanted == "" || wanted == origin || wanted == host || wanted == origin+partition
}
