package inspect

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"recached/idbdump"
	"recached/inspect/internal/mask"
	"recached/replay"
)

// Redact returns a copy of a cache that is safe to share. Every key, field, member and value is replaced with a
// placeholder, except under the keys that match a pattern in keep. Types, order, times, tab ids and wire ids
// stay, so that the copy has the same findings.
func Redact(c *replay.Cache, keep []string) *idbdump.Database {
	r := redactor{Mask: mask.New(), cache: c, keep: keep, counters: map[counterValue]int64{}}
	for key := range c.Histories() {
		r.keepSumsConsistent(key)
	}
	knownStores := []string{c.Platform().KeyStore(), replay.Outbox, replay.Meta}
	isKnown := func(store string) bool { return slices.Contains(knownStores, store) }
	return r.Database(c.DB, replay.Name, isKnown, r.row)
}

// IsRedacted reports whether a cache was made by [Redact]. Dumps from the first release do not say so,
// and are known by the placeholders in their origin or their keys.
func IsRedacted(c *replay.Cache) bool {
	host, isMadeUp := strings.CutSuffix(strings.TrimPrefix(c.DB.Origin, "https://"), ".invalid")
	if c.DB.Redacted || isMadeUp && mask.IsPlaceholder(host) {
		return true
	}
	return c.DB.Origin == "" && slices.ContainsFunc(c.Pending, func(w replay.Write) bool {
		return slices.ContainsFunc(w.Keys, mask.IsPlaceholder)
	})
}

// PlaceholderKeys returns those of [KnownKeys] that [Redact] has made up. It returns nil for any other cache.
func PlaceholderKeys(c *replay.Cache) []string {
	if !IsRedacted(c) {
		return nil
	}
	return slices.DeleteFunc(KnownKeys(c), func(key string) bool {
		return !mask.IsPlaceholder(strings.TrimSuffix(key, "\uFFFD"))
	})
}

type redactor struct {
	*mask.Mask
	cache *replay.Cache
	// keep holds the patterns of the keys that are not redacted.
	keep []string
	// counters holds the placeholders for the values that counters reach. See keepSumsConsistent.
	counters map[counterValue]int64
}

// A counterValue is an integer that a key holds at some point.
type counterValue struct {
	key   string
	value int64
}

// row redacts the row at a position in one of the SDK's object stores.
func (r redactor) row(store string, position int) idbdump.Row {
	row := r.cache.DB.Rows(store)[position]
	switch store {
	case replay.WAL:
		logRow := &r.cache.Log[position]
		return r.commandRow(row, nil, logRow.Command(), logRow.Problem)
	case replay.Outbox:
		w := &r.cache.Pending[position]
		var prefix []string
		if w.Client != "" {
			prefix = []string{"DEDUP", w.Client, strconv.FormatInt(w.WireID, 10)}
		}
		return r.commandRow(row, prefix, w.Command, w.Problem)
	case replay.KV:
		return r.mobileRow(position)
	}
	name, _ := row.Key.Text()
	if name != "client_id" && name != "epoch" || row.Value.Kind == idbdump.Unreadable {
		return r.Row(row)
	}
	// An SDK stores text or a number there. A value with others inside it, such as a Map, may hold anything.
	isJSON := row.Value.Kind == idbdump.JSON || row.Value.Kind == idbdump.Tagged
	if isJSON && !primitiveJSON.MatchString(row.Value.Data) {
		row.Value = r.Value(row.Value)
	}
	return row
}

// primitiveJSON matches a value that is no object or array, including NaN and undefined.
var primitiveJSON = regexp.MustCompile(`^([^{[]|\{"\$(number|undefined)":"(|NaN|-0|-?Infinity)"\}$)`)

// commandRow redacts a log row or a pending write. prefix goes before the command unchanged,
// and problem is why the command fails, or nil.
func (r redactor) commandRow(row idbdump.Row, prefix, command []string, problem error) idbdump.Row {
	_, isNumbered := row.Key.Number()
	if !isNumbered && !replay.IsArrayKey(row.Key) { // no SDK writes such a key, so it may hold anything
		row.Key = r.Key(row.Key)
	}
	wasTooLarge := len(row.Value.Data) > replay.MaxFrame
	if command == nil {
		row.Value = r.Value(row.Value)
	} else {
		row.Value.Data = replay.Encode(r.appendCommand(prefix, command, problem)...)
	}
	if wasTooLarge { // padding keeps it too large, and is ignored when the command is parsed
		row.Value.Data += strings.Repeat(" ", replay.MaxFrame)
	}
	return row
}

func (r redactor) isKept(key string) bool {
	return slices.ContainsFunc(r.keep, func(pattern string) bool { return replay.Match(pattern, key) })
}

// keepSumsConsistent chooses the placeholders for the values that a counter goes through, so that the sums still add
// up. If "SET n 1" and "INCRBY n 2" become "SET n A" and "INCRBY n B", then a later "SET n 3" becomes A+B.
func (r redactor) keepSumsConsistent(key string) {
	if !slices.ContainsFunc(r.cache.History(key), func(i int32) bool { return r.cache.Log[i].Name == "INCRBY" }) {
		return
	}
	var placeholder int64
	for i, after := range r.cache.Trace(key) {
		row := &r.cache.Log[i]
		if row.Outcome != replay.Applied || row.Name != "INCRBY" && row.Name != "SET" {
			continue
		}
		value, err := strconv.ParseInt(after().Text, 10, 64)
		if err != nil {
			continue
		}
		if row.Name == "SET" {
			placeholder = r.integer(key, value)
		} else {
			if !row.Existed {
				placeholder = 0
			}
			added, _ := strconv.ParseInt(row.Command()[2], 10, 64) // it parses, as the row was applied
			placeholder += r.integer("", added)
		}
		if _, ok := r.counters[counterValue{key, value}]; !ok {
			r.counters[counterValue{key, value}] = placeholder
		}
	}
}

// integer returns the placeholder for an integer that a key holds. For the amount of an INCRBY, pass "" as the key.
func (r redactor) integer(key string, value int64) int64 {
	if placeholder, ok := r.counters[counterValue{key, value}]; ok {
		return placeholder
	}
	return r.Integer(strconv.FormatInt(value, 10))
}
