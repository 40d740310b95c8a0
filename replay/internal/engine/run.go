package engine

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"recached/replay/internal/jsondoc"
	"recached/replay/internal/resp"
)

// The kinds of error from [Store.Run] that callers can test for with errors.Is.
var (
	// ErrUnmodelled means that this package does not simulate a command or an option, so its effect is unknown. It is
	// wrapped with the name in front, as in "LPOP is not simulated by this tool".
	ErrUnmodelled = errors.New("is not simulated by this tool")
	// ErrAlways means that the command is refused no matter what the key holds.
	ErrAlways = errors.New("the command is refused no matter what the key holds")
	// ErrOverflow means that the result of an INCRBY is too large or too small to store.
	ErrOverflow = errors.New("the sum does not fit in a 64-bit integer")
)

var (
	errValueNotInteger = errors.New("the key's value is not an integer")
	errExpiryTooLarge  = alwaysRefused{errors.New("its expiry time is too large")}
	errDedupInLog      = alwaysRefused{errors.New("it starts with DEDUP, which works in the outbox but not in the log")}
)

// alwaysRefused wraps an error so that it matches [ErrAlways] and keeps its own text.
type alwaysRefused struct{ error }

func (alwaysRefused) Is(target error) bool { return target == ErrAlways }

// collectionTypes gives the type of value that each command for collections adds to.
var collectionTypes = map[string]string{"HSET": Hash, "RPUSH": List, "SADD": Set, "ZADD": ZSet}

// Run runs a command that [Parse] accepted. If the store refuses it, the error says why.
// The caller passes the entry of the command's first key, or nil if the command has no key.
func (s *Store) Run(command *Command, entry *Entry) error {
	if command.Unmodelled != "" {
		return fmt.Errorf("%s %w", command.Unmodelled, ErrUnmodelled)
	}
	switch command.Name {
	case "DEDUP":
		return errDedupInLog
	case "SET":
		return s.set(command, entry)
	case "DEL":
		for _, key := range command.Args[1:] {
			s.Entry(key.Raw).delete()
		}
		entry.delete()
		return nil
	case "PEXPIREAT":
		if s.IsLive(entry) {
			entry.ExpiresAt = uint64(max(command.Number, 1)) // 0 would mean that it never expires
		}
		return nil
	case "INCRBY":
		return s.increment(entry, command.Number)
	case "JSET":
		return s.jsonSet(entry, command.Args[1].Text(), command.Args[2].Text())
	case "JMERGE":
		return s.jsonMerge(entry, command.Args[1].Text())
	}
	return s.addToCollection(entry, collectionTypes[command.Name], command.Args[1:])
}

// checkType fails if the key holds a value of another type. A missing or expired key can take any type.
func (s *Store) checkType(entry *Entry, valueType string) error {
	if s.IsLive(entry) && entry.Type != valueType {
		return fmt.Errorf("the key holds a %s, not a %s", entry.Type, valueType)
	}
	return nil
}

func (s *Store) set(command *Command, entry *Entry) error {
	const millisPerSecond = 1000
	number := uint64(command.Number)
	var expiresAt uint64
	switch command.Expiry {
	case "EX":
		if number > math.MaxUint64/millisPerSecond {
			return errExpiryTooLarge
		}
		expiresAt = s.timeAfter(number * millisPerSecond)
	case "PX":
		expiresAt = s.timeAfter(number)
	default:
		expiresAt = number
	}
	if s.kind == ServerStore && expiresAt > math.MaxInt64 {
		return errExpiryTooLarge
	}
	entry.reset(String)
	entry.text = command.Args[1].Text()
	entry.ExpiresAt = expiresAt
	return nil
}

// timeAfter returns the time that is some milliseconds from now, or the largest uint64 if that would overflow.
func (s *Store) timeAfter(millis uint64) uint64 { return s.now + min(millis, math.MaxUint64-s.now) }

func (s *Store) increment(entry *Entry, amount int64) error {
	if err := s.checkType(entry, String); err != nil {
		return err
	}
	if !s.IsLive(entry) {
		entry.reset(String)
		entry.text = "0"
	}
	if entry.isNotInteger {
		return errValueNotInteger
	}
	current, err := strconv.ParseInt(entry.text, 10, 64)
	if err != nil {
		entry.isNotInteger = true
		return errValueNotInteger
	}
	sum := current + amount
	wrappedAround := (sum > current) != (amount > 0)
	if wrappedAround {
		return ErrOverflow
	}
	entry.text = strconv.FormatInt(sum, 10)
	return nil
}

func (s *Store) parsePath(path string) ([]jsondoc.Step, error) {
	indexBits := 32 // the browser SDK is 32-bit WebAssembly
	if s.kind == ServerStore {
		indexBits = 64
	}
	return jsondoc.ParsePath(path, indexBits)
}

func (s *Store) jsonSet(entry *Entry, path, text string) error {
	steps, err := s.parsePath(path)
	if err != nil {
		return alwaysRefused{err}
	}
	value, err := s.jsonParser.Parse(text)
	if err != nil {
		return alwaysRefused{err}
	}
	if err := s.checkType(entry, JSON); err != nil {
		return err
	}
	isNew := !s.IsLive(entry)
	doc := entry.doc
	if isNew {
		doc = &jsondoc.Node{}
	}
	// On a server, a JSET that fails changes nothing. An SDK keeps the key and the objects that the JSET
	// created before it failed, except that a path which starts with an index creates no key.
	startsWithIndex := len(steps) > 0 && steps[0].IsIndex()
	if s.kind == ServerStore || isNew && startsWithIndex {
		if err := doc.CheckSettable(steps); err != nil {
			return err
		}
	}
	if isNew {
		entry.reset(JSON)
		entry.doc = doc
	}
	return doc.Set(steps, value)
}

func (s *Store) jsonMerge(entry *Entry, text string) error {
	patch, err := s.jsonParser.Parse(text)
	if err != nil {
		return alwaysRefused{err}
	}
	if err := s.checkType(entry, JSON); err != nil {
		return err
	}
	if patch.IsNull() {
		entry.delete()
		return nil
	}
	if !s.IsLive(entry) {
		entry.reset(JSON)
		entry.doc = &jsondoc.Node{}
	}
	entry.doc.Merge(patch)
	return nil
}

// addToCollection runs HSET, RPUSH, SADD or ZADD with the arguments that follow the key.
func (s *Store) addToCollection(entry *Entry, valueType string, args []resp.Arg) error {
	if s.kind == ServerStore && valueType == ZSet && hasNaNScore(args) {
		return alwaysRefused{errBadScore}
	}
	if err := s.checkType(entry, valueType); err != nil {
		return err
	}
	if !s.IsLive(entry) {
		entry.reset(valueType)
		entry.members = map[string]string{}
	}
	for i, arg := range args {
		endsPair := i%2 == 1
		switch {
		case valueType == List && arg.Kind == resp.String:
			entry.list = append(entry.list, arg.Raw)
		case valueType == Set && arg.Kind == resp.String:
			entry.members[arg.Raw] = ""
		case valueType == Hash && endsPair:
			entry.members[args[i-1].Text()] = arg.Text()
		case valueType == ZSet && endsPair:
			score, _ := ParseScore(args[i-1].Raw) // Parse has checked it
			entry.members[arg.Text()] = FormatScore(score)
		}
	}
	return nil
}

func hasNaNScore(scoresAndMembers []resp.Arg) bool {
	for i := 0; i < len(scoresAndMembers); i += 2 {
		score, _ := ParseScore(scoresAndMembers[i].Raw)
		if math.IsNaN(score) {
			return true
		}
	}
	return false
}
