package server

import (
	"slices"
	"strings"

	"recached/internal/words"
	"recached/replay/internal/engine"
)

// keysChangedBy says, for the commands that a server logs, how many of the first arguments are keys that they change.
var keysChangedBy = map[string]int{
	"SET": 1, "INCRBY": 1, "JSET": 1, "JMERGE": 1, "HSET": 1, "RPUSH": 1, "SADD": 1, "ZADD": 1, "PEXPIREAT": 1,
	"PERSIST": 1, "APPEND": 1, "HDEL": 1, "LPUSH": 1, "LPOP": 1, "RPOP": 1, "LSET": 1, "LREM": 1, "LTRIM": 1,
	"LPUSHX": 1, "RPUSHX": 1, "SREM": 1, "SINTERSTORE": 1, "SUNIONSTORE": 1, "SDIFFSTORE": 1, "ZREM": 1, "ZINCRBY": 1,
	"RLSET": 1, "ESET": 1, "EADD": 1, "RENAME": 2, "SMOVE": 2,
}

// apply runs a command of the append-only file. If it is not simulated, the keys that it may change become unknown.
func (s *savedKeys) apply(command []string) {
	name, args := strings.ToUpper(command[0]), command[1:]
	keyCount := keysChangedBy[name]
	switch {
	case name == "FLUSHDB":
		s.deleteAll()
	case name == "DEL":
		for _, key := range args {
			s.applyToKey(name, []string{key})
		}
	case name == "MSET" && len(args)%2 == 0:
		for pair := range slices.Chunk(args, 2) {
			s.applyToKey("SET", pair)
		}
	case keyCount == 0 || len(args) < keyCount:
		s.forgetAll(notSimulated(name))
	case keyCount > 1:
		s.forget(args[:keyCount], notSimulated(name))
	default:
		s.applyToKey(name, args)
	}
}

func notSimulated(name string) string {
	return "the append-only file has the command " + words.Quote(name) + ", which this tool does not simulate"
}

// applyToKey runs a command that changes only the key in its first argument.
func (s *savedKeys) applyToKey(name string, args []string) {
	key := args[0]
	if !s.wants(key) {
		return
	}
	entry := s.entry(key)
	// The server logs an increment as SET with KEEPTTL.
	keepsExpiry := name == "SET" && len(args) == 3 && strings.EqualFold(args[2], "KEEPTTL")
	if keepsExpiry {
		args = args[:2]
	}
	replacesValue := name == "SET" || name == "DEL"
	// The server logs these two only if the key was live.
	setsExpiry := name == "PEXPIREAT" || name == "PERSIST"
	expiresAt := entry.ExpiresAt
	switch {
	case s.whyUnknown[key] != "" && !replacesValue:
		return
	case s.hasExpired(entry) && !setsExpiry && (keepsExpiry || !replacesValue):
		s.whyUnknown[key] = "the append-only file does not show whether the key expired before its last change"
		return
	case name == "PERSIST":
		entry.ExpiresAt = 0
		return
	}
	if err := s.run(name, args, entry); err != nil {
		s.whyUnknown[key] = notSimulated(name)
		return
	}
	if keepsExpiry {
		entry.ExpiresAt = expiresAt
	}
	delete(s.whyUnknown, key)
}

func (s *savedKeys) run(name string, args []string, entry *engine.Entry) error {
	command, err := engine.ParseStrings(append([]string{name}, args...))
	if err != nil {
		return err
	}
	if command.Expiry != "" && command.Expiry != "PXAT" {
		return engine.ErrUnmodelled // it counts from when the command ran, which the file does not say
	}
	return s.changed.Run(&command, entry)
}
