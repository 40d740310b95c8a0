package engine

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"recached/replay/internal/resp"
)

// Recached's limits.
const (
	maxKeyBytes      = 512 << 10
	maxClientIDBytes = 64
)

// The reasons why a command's arguments are invalid. "It" is the command.
var (
	errBadName    = errors.New("its name is not a string")
	errTooFewArgs = errors.New("it has too few arguments")
	errBadKey     = errors.New("its key is empty or longer than 512 KiB")
	errBadInteger = errors.New("a number in it is not a 64-bit integer")
	errBadExpiry  = errors.New("its expiry time is not above 0")
	errBadOption  = errors.New("it has an unknown or incomplete option")
	errBadScore   = errors.New("a score in it is not a number")
	errBadDedup   = errors.New("its DEDUP is not followed by a valid client id, wire id and command")
)

// zaddOptions may come between the key and the first score of a ZADD. No SDK writes them.
var zaddOptions = []string{"NX", "XX", "GT", "LT", "CH", "INCR"}

// A Command is a parsed command.
type Command struct {
	// Name is in upper case.
	Name string
	// Args are the elements after the name.
	Args []resp.Arg
	// Expiry is the option with which a SET gives an expiry time: "EX" (seconds from now),
	// "PX" (milliseconds from now), "PXAT" (Unix milliseconds), or "" for none.
	Expiry string
	// Number is the argument of that option, the amount of an INCRBY, or the time of a PEXPIREAT.
	Number int64
	// Unmodelled names the command or the option that this package does not simulate, if there is one.
	Unmodelled string
}

// Keys returns the arguments that are keys. It returns none for a command that is not simulated.
func (c *Command) Keys() []resp.Arg {
	switch {
	case c.Name == "DEL":
		return c.Args
	case minArgs(c.Name) == 0 || c.Name == "DEDUP":
		return nil
	}
	return c.Args[:1]
}

// minArgs returns how many arguments a command needs. It returns 0 for a command that is not simulated.
func minArgs(name string) int {
	switch name {
	case "DEL":
		return 1
	case "SET", "INCRBY", "JMERGE", "RPUSH", "SADD", "PEXPIREAT":
		return 2
	case "JSET", "HSET", "ZADD", "DEDUP":
		return 3
	}
	return 0
}

// toUpper uses the full Unicode rules, as Rust does. Unlike strings.ToUpper, they turn ß into SS.
func toUpper(text string) string {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return cases.Upper(language.Und).String(text)
		}
	}
	return strings.ToUpper(text)
}

// mayBeBinary reports whether an argument of a command may hold any bytes. Only values may: keys, fields and
// options must be UTF-8. The first argument is at position 1.
func mayBeBinary(name string, position int) bool {
	switch name {
	case "SET", "ESET", "APPEND", "GETSET", "SETNX", "PUBLISH":
		return position == 2
	case "SETEX", "PSETEX", "HSETNX", "LSET", "LREM":
		return position == 3
	case "RPUSH", "LPUSH", "RPUSHX", "LPUSHX":
		return position >= 2
	case "HSET", "HMSET":
		return position >= 3 && position%2 == 1
	case "MSET":
		return position%2 == 0
	}
	return false
}

// Parse checks the elements of a frame, of which there must be at least one.
// The result has its Name and Args even if there is an error.
func Parse(elements []resp.Arg) (Command, error) {
	command := Command{Name: toUpper(elements[0].Text()), Args: elements[1:]}
	if elements[0].Kind != resp.String {
		return command, errBadName
	}
	err := command.parseArgs()
	return command, err
}

// ParseStrings is [Parse] for a command whose elements are all strings.
func ParseStrings(command []string) (Command, error) {
	elements := make([]resp.Arg, len(command))
	for i, text := range command {
		elements[i].Raw = text
	}
	return Parse(elements)
}

func (c *Command) parseArgs() error {
	for i, arg := range c.Args {
		if !mayBeBinary(c.Name, i+1) && !utf8.ValidString(arg.Raw) {
			return fmt.Errorf("its argument %d is not valid UTF-8, and only a value may be binary", i+1)
		}
	}
	needed := minArgs(c.Name)
	if needed == 0 {
		c.Unmodelled = "the command " + strconv.Quote(c.Name)
		return nil
	}
	if len(c.Args) < needed {
		return errTooFewArgs
	}
	for _, key := range c.Keys() {
		size := len(key.Text())
		if (size == 0 || size > maxKeyBytes) && c.Name != "PEXPIREAT" { // Recached does not check the key of PEXPIREAT
			return errBadKey
		}
	}
	return c.parseArgsAfterKey()
}

func (c *Command) parseArgsAfterKey() (err error) {
	switch c.Name {
	case "SET":
		return c.parseSetOptions()
	case "INCRBY":
		c.Number, err = parseInteger(c.Args[1])
	case "PEXPIREAT":
		c.Number, err = parseInteger(c.Args[1])
		if c.Number < 0 {
			return errBadExpiry
		}
	case "HSET":
		if len(c.Args[1:])%2 != 0 { // a field has no value
			return errTooFewArgs
		}
	case "ZADD":
		return c.parseScores()
	case "DEDUP":
		_, _, err = ParseDedup(c.Args)
		if err == nil {
			_, err = Parse(c.Args[2:])
		}
	}
	return err
}

// ParseDedup reads the arguments of "DEDUP client-id wire-id command...", the form in which an SDK sends a write.
// It checks that a command follows the two ids, but does not parse that command.
func ParseDedup(args []resp.Arg) (clientID string, wireID int64, err error) {
	if len(args) < minArgs("DEDUP") {
		return "", 0, errBadDedup
	}
	clientID = args[0].Text()
	if clientID == "" || len(clientID) > maxClientIDBytes || !utf8.ValidString(clientID) {
		return "", 0, errBadDedup
	}
	wireID, err = parseInteger(args[1])
	if err != nil || wireID < 0 || toUpper(args[2].Text()) == "DEDUP" {
		return "", 0, errBadDedup
	}
	return clientID, wireID, nil
}

func parseInteger(arg resp.Arg) (int64, error) {
	number, err := strconv.ParseInt(arg.Raw, 10, 64)
	if err != nil {
		return 0, errBadInteger
	}
	return number, nil
}

// parseSetOptions reads what follows the value of a SET. Of several expiry times, the last one counts.
func (c *Command) parseSetOptions() (err error) {
	rest := c.Args[2:]
	for len(rest) > 0 {
		option := toUpper(rest[0].Text())
		rest = rest[1:]
		switch option {
		case "NX", "XX", "GET", "KEEPTTL":
			c.Unmodelled = "SET's option " + option
			continue // these take no number
		case "EXAT":
			c.Unmodelled = "SET's option " + option
		case "EX", "PX", "PXAT":
			c.Expiry = option
		default:
			return errBadOption
		}
		if len(rest) == 0 {
			return errBadOption
		}
		c.Number, err = parseInteger(rest[0])
		if err != nil {
			return err
		}
		if c.Number <= 0 {
			return errBadExpiry
		}
		rest = rest[1:]
	}
	return nil
}

// parseScores checks what follows the key of a ZADD: any options, and then pairs of a score and a member.
func (c *Command) parseScores() error {
	rest := c.Args[1:]
	for len(rest) > 0 {
		option := toUpper(rest[0].Text())
		if !slices.Contains(zaddOptions, option) {
			break
		}
		c.Unmodelled = "ZADD's option " + option
		rest = rest[1:]
	}
	if len(rest) == 0 || len(rest)%2 != 0 {
		return errTooFewArgs
	}
	for ; len(rest) > 0; rest = rest[2:] {
		if _, ok := ParseScore(rest[0].Raw); !ok {
			return errBadScore
		}
	}
	return nil
}
