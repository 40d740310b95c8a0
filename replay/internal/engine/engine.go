// Package engine runs commands as Recached's store does, with its clock stopped.
//
// It models what the SDKs write. It follows release 0.3.2, on which replay was measured, and
// in server mode the few differences of later releases.
package engine

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"recached/replay/internal/jsondoc"
	"recached/replay/internal/resp"
)

// The types of value.
const (
	String = "string"
	Hash   = "hash"
	List   = "list"
	Set    = "set"
	ZSet   = "zset"
	JSON   = "json"
)

// Kinds of refusal.
var (
	// ErrUnmodelled means that the real engine may do something else.
	ErrUnmodelled = errors.New("is not modelled")
	// ErrAlways means that the command is refused whatever the store holds.
	ErrAlways   = errors.New("no store accepts it")
	ErrOverflow = errors.New("the sum does not fit 64 bits")

	errNotInteger = errors.New("the key's value is not an integer")
)

type always struct{ error }

func (always) Is(kind error) bool { return kind == ErrAlways }

// A Slot is one key. It stays after the key is deleted or has expired.
type Slot struct {
	Key string
	// Type is empty for a deleted key.
	Type string
	// Deadline is in Unix ms, or 0 for none.
	Deadline uint64
	// Number is its position in the engine's Slots.
	Number int32

	text string
	list []string
	// pairs holds a hash's fields, a set's members, or a sorted set's members with their scores.
	pairs map[string]string
	doc   *jsondoc.Node
}

// An Engine is a store.
type Engine struct {
	// Slots are in the order of first use.
	Slots  []*Slot
	byKey  map[string]*Slot
	now    uint64
	server bool
	json   jsondoc.Parser
}

// New returns an empty store whose clock stands at now, in Unix ms.
func New(now int64, server bool) *Engine {
	return &Engine{byKey: map[string]*Slot{}, now: uint64(max(now, 1)), server: server}
}

// Find returns a key's slot, or nil if the key was never used.
func (e *Engine) Find(key string) *Slot { return e.byKey[key] }

// Slot returns a key's slot, which it makes if need be.
func (e *Engine) Slot(key string) *Slot {
	slot := e.byKey[key]
	if slot == nil {
		// A copy lies near the other keys, and a lookup misses the processor's cache less often.
		slot = &Slot{Key: strings.Clone(key), Number: int32(len(e.Slots))}
		e.byKey[slot.Key], e.Slots = slot, append(e.Slots, slot)
	}
	return slot
}

// Live reports whether a slot, which may be nil, holds a value that has not expired.
func (e *Engine) Live(s *Slot) bool {
	return s != nil && s.Type != "" && (s.Deadline == 0 || e.now < s.Deadline)
}

func (s *Slot) reset(kind string) {
	s.Type, s.Deadline, s.text, s.list, s.pairs, s.doc = kind, 0, "", nil, nil, nil
}

// expect fails if a live key has another type.
func (e *Engine) expect(s *Slot, kind string) error {
	if e.Live(s) && s.Type != kind {
		return fmt.Errorf("the key holds a %s, not a %s", s.Type, kind)
	}
	return nil
}

// Run runs a command, and returns why it was refused. s is the slot of its first key, if it has one.
func (e *Engine) Run(c *Command, s *Slot) error {
	switch {
	case c.Unmodelled != "":
		return fmt.Errorf("%s %w", c.Unmodelled, ErrUnmodelled)
	case c.Name == "DEDUP":
		return always{errors.New("a DEDUP envelope never runs in the log")}
	}
	switch c.Name {
	case "SET":
		return e.set(c, s)
	case "DEL":
		for _, key := range c.Args[1:] {
			e.Slot(key.Raw).reset("")
		}
		s.reset("")
	case "PEXPIREAT":
		if e.Live(s) {
			s.Deadline = uint64(max(c.Number, 1))
		}
	case "INCRBY":
		return e.increment(s, c.Number)
	case "JSET":
		return e.jsonSet(s, c.Args[1].Text(), c.Args[2].Text())
	case "JMERGE":
		return e.jsonMerge(s, c.Args[1].Text())
	default:
		return e.collect(c, s)
	}
	return nil
}

func (e *Engine) set(c *Command, s *Slot) error {
	deadline := uint64(c.Number)
	if c.Expiry == "EX" {
		var overflow uint64
		if overflow, deadline = bits.Mul64(deadline, 1000); overflow != 0 {
			return always{errors.New("its expiry time is too large")}
		}
	}
	if c.Expiry == "EX" || c.Expiry == "PX" {
		deadline = e.now + min(deadline, math.MaxUint64-e.now)
	}
	if e.server && deadline > math.MaxInt64 {
		return always{errors.New("its expiry time is too large")}
	}
	s.reset(String)
	s.text, s.Deadline = c.Args[1].Text(), deadline
	return nil
}

func (e *Engine) increment(s *Slot, by int64) (err error) {
	if err := e.expect(s, String); err != nil {
		return err
	}
	var n int64
	if !e.Live(s) {
		s.reset(String)
	} else if n, err = strconv.ParseInt(s.text, 10, 64); err != nil {
		return errNotInteger
	}
	if (n+by > n) != (by > 0) {
		return ErrOverflow
	}
	s.text = strconv.FormatInt(n+by, 10)
	return nil
}

func (e *Engine) jsonSet(s *Slot, path, text string) error {
	indexBits := 32 // the browser's engine is wasm32
	if e.server {
		indexBits = 64
	}
	steps, err := jsondoc.ParsePath(path, indexBits)
	if err != nil {
		return always{err}
	}
	value, err := e.json.Parse(text)
	if err != nil {
		return always{err}
	}
	if err := e.expect(s, JSON); err != nil {
		return err
	}
	doc := s.doc
	if !e.Live(s) {
		doc = &jsondoc.Node{}
	}
	if e.server || len(steps) > 0 && steps[0].Name == "" && !e.Live(s) {
		if err := doc.Fits(steps); err != nil {
			return err
		}
	}
	if !e.Live(s) {
		s.reset(JSON)
		s.doc = doc
	}
	return doc.Set(steps, value)
}

func (e *Engine) jsonMerge(s *Slot, text string) error {
	patch, err := e.json.Parse(text)
	if err != nil {
		return always{err}
	}
	if err := e.expect(s, JSON); err != nil {
		return err
	}
	if patch.IsNull() {
		s.reset("")
		return nil
	}
	if !e.Live(s) {
		s.reset(JSON)
		s.doc = &jsondoc.Node{}
	}
	s.doc.Merge(patch)
	return nil
}

// collect runs the commands that add to a collection.
func (e *Engine) collect(c *Command, s *Slot) error {
	kind, rest := collections[c.Name], c.Args[1:]
	for i := 0; e.server && kind == ZSet && i < len(rest); i += 2 {
		if score, _ := ParseScore(rest[i].Raw); math.IsNaN(score) {
			return always{errScore}
		}
	}
	if err := e.expect(s, kind); err != nil {
		return err
	}
	if !e.Live(s) {
		s.reset(kind)
		s.pairs = map[string]string{}
	}
	for i, arg := range rest {
		switch {
		case kind == List && arg.Kind == resp.String:
			s.list = append(s.list, arg.Raw)
		case kind == Set && arg.Kind == resp.String:
			s.pairs[arg.Raw] = ""
		case kind == Hash && i%2 == 1:
			s.pairs[rest[i-1].Text()] = arg.Text()
		case kind == ZSet && i%2 == 1:
			score, _ := ParseScore(rest[i-1].Raw)
			s.pairs[arg.Text()] = PrintScore(score)
		}
	}
	return nil
}

var collections = map[string]string{"HSET": Hash, "RPUSH": List, "SADD": Set, "ZADD": ZSet}
