package inspect

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"recached/idbdump"
	"recached/inspect/internal/mask"
	"recached/replay"
)

const (
	// maxKey is the limit whose breach a redacted key must still show.
	maxKey = 512 << 10
	// maxIndex is where an array index in a path is more likely an id than a position.
	maxIndex = 100_000
)

// A counter is an integer under a key.
type counter struct {
	key   string
	value int64
}

type redactor struct {
	mask.Mask
	cache *replay.Cache
	keep  []string
	// pathPart matches a name or an index in a JSON path.
	pathPart *regexp.Regexp
	// integers holds the stand-ins that are settled, so that a sum in the log still equals a later SET of it.
	integers map[counter]int64
}

// Redact returns a copy of a cache with every key, field, member and value replaced, except under
// the keys that match a pattern in keep. Types, order, times, sessions and wire ids stay.
func Redact(c *replay.Cache, keep []string) *idbdump.Database {
	r := redactor{mask.New(), c, keep, regexp.MustCompile(`\[[^\]]*\]?|[^.\[]+`), map[counter]int64{}}
	for key := range c.Histories() {
		r.followSums(key)
	}
	known := func(store string) bool {
		return slices.Contains([]string{replay.WAL, replay.Outbox, replay.Meta}, store) || store == replay.KV && c.Mobile
	}
	return r.Database(c.DB, replay.Name, known, r.row)
}

func (r redactor) row(store string, i int) idbdump.Row {
	row := r.cache.DB.Rows(store)[i]
	switch store {
	case replay.WAL:
		record := &r.cache.Log[i]
		return r.frame(row, nil, record.Command(), record.Problem)
	case replay.Outbox:
		w := &r.cache.Pending[i]
		if w.Client == "" {
			return r.frame(row, nil, w.Command, w.Problem)
		}
		return r.frame(row, []string{"DEDUP", w.Client, strconv.FormatInt(w.WireID, 10)}, w.Command, w.Problem)
	case replay.KV:
		return r.entry(&r.cache.Entries[i])
	}
	if name, _ := row.Key.Text(); (name == "client_id" || name == "epoch") && row.Value.Kind != idbdump.Unreadable {
		return row
	}
	return r.Row(row)
}

func (r redactor) frame(row idbdump.Row, envelope, command []string, problem error) idbdump.Row {
	if _, numbered := row.Key.Number(); !numbered && row.Key < idbdump.ArrayKey() {
		row.Key = r.Key(row.Key)
	}
	original := row.Value.Data
	if command == nil {
		row.Value = r.Value(row.Value)
	} else {
		row.Value.Data = replay.Encode(append(envelope, r.command(command, problem)...)...)
	}
	if len(original) > replay.MaxFrame { // what follows a frame is ignored
		row.Value.Data += strings.Repeat(" ", replay.MaxFrame)
	}
	return row
}

func (r redactor) kept(key string) bool {
	return slices.ContainsFunc(r.keep, func(pattern string) bool { return replay.Match(pattern, key) })
}

func (r redactor) key(key string) string {
	switch {
	case r.kept(key):
		return key
	case len(key) > maxKey:
		return r.Text(key) + strings.Repeat("x", maxKey)
	}
	return r.Text(key)
}

// followSums gives the result of each INCRBY the stand-in that the stand-ins add up to.
func (r redactor) followSums(key string) {
	if !slices.ContainsFunc(r.cache.History(key), func(i int32) bool { return r.cache.Log[i].Name == "INCRBY" }) {
		return
	}
	var masked int64
	for i, after := range r.cache.Trace(key) {
		row := &r.cache.Log[i]
		if row.Outcome != replay.Applied || row.Name != "INCRBY" && row.Name != "SET" {
			continue
		}
		n, err := strconv.ParseInt(after().Text, 10, 64)
		if err != nil {
			continue
		}
		if row.Name == "SET" || !row.Existed {
			masked = 0
		}
		if row.Name == "SET" {
			masked = r.integer(key, n)
		} else {
			by, _ := strconv.ParseInt(row.Command()[2], 10, 64) // the row was applied
			masked += r.integer("", by)
		}
		if _, settled := r.integers[counter{key, n}]; !settled {
			r.integers[counter{key, n}] = masked
		}
	}
}

func (r redactor) integer(key string, n int64) int64 {
	masked, settled := r.integers[counter{key, n}]
	if !settled {
		masked, _ = strconv.ParseInt(r.Number(strconv.FormatInt(n, 10)), 10, 64) // twelve digits always parse
	}
	return masked
}

// value keeps an integer an integer, so that INCRBY works or fails as it did.
func (r redactor) value(key, value string) string {
	if n, err := strconv.ParseInt(value, 10, 64); err == nil {
		return strconv.FormatInt(r.integer(key, n), 10)
	}
	return r.Text(value)
}

func (r redactor) score(score string) string {
	if n, err := strconv.ParseFloat(score, 64); err == nil && !math.IsNaN(n) {
		return r.Number(strconv.FormatFloat(n, 'g', -1, 64))
	} else if err == nil {
		return "nan"
	}
	return r.Text(score)
}

func (r redactor) path(path string) string {
	rest, _ := strings.CutPrefix(path, "$")
	return "$" + r.pathPart.ReplaceAllStringFunc(rest, func(part string) string {
		if !strings.HasPrefix(part, "[") {
			return r.Text(part)
		}
		switch index, err := strconv.ParseUint(strings.Trim(part, "[+]"), 10, 32); {
		case err != nil:
			return "[x]"
		case index >= maxIndex:
			return "[" + r.Number(part)[:9] + "]"
		}
		return part
	})
}

func (r redactor) command(command []string, problem error) []string {
	name := strings.ToUpper(command[0])
	if !slices.Contains(strings.Fields("SET DEL INCRBY JSET JMERGE HSET RPUSH SADD ZADD PEXPIREAT PUBLISH SUBSCRIBE UNSUBSCRIBE DEDUP"), name) {
		name = "UNKNOWN"
	}
	if len(command) > 1 && name != "DEL" && name != "DEDUP" && r.kept(command[1]) {
		return command
	}
	masked := []string{name}
	for i, arg := range command[1:] {
		masked = append(masked, r.argument(name, command[1], i, arg))
	}
	if errors.Is(problem, replay.ErrOverflow) {
		masked[2] = strconv.FormatInt(math.MaxInt64, 10) // which overflows any stand-in
	}
	if errors.Is(problem, replay.ErrAlways) && (name == "JSET" || name == "JMERGE") {
		masked[len(masked)-1] = r.Text(command[len(command)-1]) // the engine refuses some JSON that is otherwise valid
	}
	return masked
}

// argument replaces the argument at position i after a command's name.
func (r redactor) argument(name, key string, i int, arg string) string {
	_, notInteger := strconv.ParseInt(arg, 10, 64)
	isOption := slices.Contains(strings.Fields("EX PX PXAT EXAT NX XX GET KEEPTTL GT LT CH INCR"), strings.ToUpper(arg))
	switch {
	case i == 0 || name == "DEL":
		return r.key(arg)
	case name == "SET" && i > 1 && (isOption || notInteger == nil), name == "PEXPIREAT" && i == 1 && notInteger == nil, name == "ZADD" && i == 1 && isOption:
		return arg
	case name == "SET":
		return r.value(key, arg)
	case name == "INCRBY":
		return r.value("", arg)
	case name == "JSET" && i == 1:
		return r.path(arg)
	case name == "JSET" || name == "JMERGE":
		return r.JSON(key, arg)
	case name == "ZADD" && i%2 == 1:
		return r.score(arg)
	}
	return r.Text(arg)
}

func (r redactor) entry(e *replay.Entry) idbdump.Row {
	column, _ := e.Key.Text()
	row := idbdump.Row{Key: idbdump.StringKey(r.key(column)), Value: e.Value}
	if e.Problem != nil {
		row.Value = r.Value(e.Value)
		return row
	}
	v := e.Content
	if !r.kept(e.Subject) {
		v.Items = slices.Clone(v.Items)
		for i, item := range v.Items {
			if v.Items[i] = r.Text(item); v.Type == "zset" && i%2 == 1 {
				v.Items[i] = r.score(item)
			}
		}
		if v.Text = r.value(e.Subject, v.Text); v.Type == "json" {
			v.Text = r.JSON(e.Subject, e.Content.Text)
		}
	}
	row.Value.Data = replay.EncodeEntry(r.key(e.Subject), v)
	return row
}
