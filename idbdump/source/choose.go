package source

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"recached/idbdump"
	"recached/internal/fault"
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
		return nil, &AmbiguousError{Caches: meant}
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

func (f *Found) nothing() error {
	missing := &NotFoundError{Query: f.query}
	for _, p := range f.places {
		if site := p.Info(); site.Origin != "" && !originMatches(f.query.Origin, site.Origin, site.Partition) {
			missing.OtherOrigins = append(missing.OtherOrigins, site.Origin+site.Partition)
		}
	}
	return missing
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
