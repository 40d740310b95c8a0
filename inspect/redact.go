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

// Limits whose breach a redacted row must still show.
const (
	maxKey       = 512 << 10
	nearOverflow = 1 << 62
)

type redactor struct {
	mask.Mask
	cache *replay.Cache
	keep  []string
	// pathPart matches a name or an index in a JSON path.
	pathPart *regexp.Regexp
}

// Redact returns a copy of a cache with every key, field, member and value replaced, except under
// the keys that match a pattern in keep. Types, order, times, sessions and wire ids stay.
func Redact(c *replay.Cache, keep []string) *idbdump.Database {
	r := redactor{mask.New(), c, keep, regexp.MustCompile(`\[[^\]]*\]?|[^.\[]+`)}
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

// value keeps an integer an integer, so that INCRBY works or fails as it did.
func (r redactor) value(value string) string {
	n, err := strconv.ParseInt(value, 10, 64)
	switch {
	case err != nil:
		return r.Text(value)
	case n > nearOverflow:
		return strconv.FormatInt(math.MaxInt64-int64(r.Number(value)[11]), 10)
	}
	return r.Number(value)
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
		if _, err := strconv.ParseUint(strings.Trim(part, "[+]"), 10, 32); err == nil {
			return part
		}
		return "[x]"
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
		masked = append(masked, r.argument(name, i, arg))
	}
	if errors.Is(problem, replay.ErrAlways) && (name == "JSET" || name == "JMERGE") {
		masked[len(masked)-1] = r.Text(command[len(command)-1]) // the engine refuses some JSON that is otherwise valid
	}
	return masked
}

// argument replaces the argument at position i after a command's name.
func (r redactor) argument(name string, i int, arg string) string {
	_, notInteger := strconv.ParseInt(arg, 10, 64)
	isOption := slices.Contains(strings.Fields("EX PX PXAT EXAT NX XX GET KEEPTTL GT LT CH INCR"), strings.ToUpper(arg))
	switch {
	case i == 0 || name == "DEL":
		return r.key(arg)
	case name == "SET" && i > 1 && (isOption || notInteger == nil), name == "PEXPIREAT" && i == 1 && notInteger == nil, name == "ZADD" && i == 1 && isOption:
		return arg
	case name == "SET" || name == "INCRBY":
		return r.value(arg)
	case name == "JSET" && i == 1:
		return r.path(arg)
	case name == "JSET" || name == "JMERGE":
		return r.JSON(arg)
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
		if v.Text = r.value(v.Text); v.Type == "json" {
			v.Text = r.JSON(e.Content.Text)
		}
	}
	row.Value.Data = replay.EncodeEntry(r.key(e.Subject), v)
	return row
}
