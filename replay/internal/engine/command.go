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

const (
	maxKey    = 512 << 10
	maxClient = 64
)

var (
	errArity    = errors.New("it has too few arguments")
	errKey      = errors.New("its key is empty or longer than 512 KiB")
	errInteger  = errors.New("a number in it is not a 64-bit integer")
	errExpiry   = errors.New("its expiry time is not above 0")
	errOption   = errors.New("it has an unknown or incomplete option")
	errScore    = errors.New("a score in it is not a number")
	errEnvelope = errors.New("its DEDUP envelope is invalid")
)

// A Command is a frame whose arguments are valid.
type Command struct {
	// Name is in upper case.
	Name string
	// Args follow the name.
	Args []resp.Arg
	// Expiry is SET's option: "EX", "PX", "PXAT" or "".
	Expiry string
	// Number is the argument of that option, of INCRBY or of PEXPIREAT.
	Number int64
	// Unmodelled is the name or the option whose effect this engine does not know.
	Unmodelled string
}

// Keys returns the arguments that are keys.
func (c *Command) Keys() []resp.Arg {
	switch {
	case c.Name == "DEL":
		return c.Args
	case arity(c.Name) == 0 || c.Name == "DEDUP":
		return nil
	}
	return c.Args[:1]
}

// arity is the least number of arguments of a command that is modelled, and 0 for any other.
func arity(name string) int {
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

func upper(text string) string {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return cases.Upper(language.Und).String(text)
		}
	}
	return strings.ToUpper(text)
}

// isValue reports whether element i of a frame may hold any bytes. All others must be UTF-8.
func isValue(name string, i int) bool {
	switch name {
	case "SET", "ESET", "APPEND", "GETSET", "SETNX", "PUBLISH":
		return i == 2
	case "SETEX", "PSETEX", "HSETNX", "LSET", "LREM":
		return i == 3
	case "RPUSH", "LPUSH", "RPUSHX", "LPUSHX":
		return i >= 2
	case "HSET", "HMSET":
		return i >= 3 && i%2 == 1
	case "MSET":
		return i%2 == 0
	}
	return false
}

// Parse checks a frame's elements. The command has its name even if they are invalid.
func Parse(frame []resp.Arg) (Command, error) {
	c := Command{Name: upper(frame[0].Text()), Args: frame[1:]}
	if frame[0].Kind != resp.String {
		return c, errors.New("its name is not a string")
	}
	for i, arg := range c.Args {
		if !isValue(c.Name, i+1) && !utf8.ValidString(arg.Raw) {
			return c, fmt.Errorf("argument %d is not UTF-8, as all but values must be", i+1)
		}
	}
	if arity(c.Name) == 0 {
		c.Unmodelled = "the command " + strconv.Quote(c.Name)
		return c, nil
	}
	if len(c.Args) < arity(c.Name) {
		return c, errArity
	}
	for _, key := range c.Keys() {
		if size := len(key.Text()); (size == 0 || size > maxKey) && c.Name != "PEXPIREAT" {
			return c, errKey
		}
	}
	return c, c.parseRest()
}

func (c *Command) parseRest() (err error) {
	switch c.Name {
	case "SET":
		return c.parseSetOptions()
	case "INCRBY":
		c.Number, err = integer(c.Args[1])
	case "PEXPIREAT":
		if c.Number, err = integer(c.Args[1]); c.Number < 0 {
			return errExpiry
		}
	case "HSET":
		if len(c.Args)%2 == 0 {
			return errArity
		}
	case "ZADD":
		return c.parseScores()
	case "DEDUP":
		_, _, err = Unwrap(c.Args)
		if err == nil {
			_, err = Parse(c.Args[2:])
		}
	}
	return err
}

// Unwrap reads the envelope in the arguments of DEDUP. The command follows the first two.
func Unwrap(args []resp.Arg) (client string, id int64, err error) {
	if len(args) < arity("DEDUP") {
		return "", 0, errEnvelope
	}
	client = args[0].Text()
	id, err = integer(args[1])
	if err != nil || id < 0 || client == "" || len(client) > maxClient || !utf8.ValidString(client) || upper(args[2].Text()) == "DEDUP" {
		return "", 0, errEnvelope
	}
	return client, id, nil
}

func integer(arg resp.Arg) (int64, error) {
	n, err := strconv.ParseInt(arg.Raw, 10, 64)
	if err != nil {
		return 0, errInteger
	}
	return n, nil
}

func (c *Command) parseSetOptions() (err error) {
	for rest := c.Args[2:]; len(rest) > 0; rest = rest[1:] {
		option := upper(rest[0].Text())
		switch option {
		case "NX", "XX", "GET", "KEEPTTL":
			c.Unmodelled = "SET's option " + option
			continue
		case "EXAT":
			c.Unmodelled = "SET's option " + option
		case "EX", "PX", "PXAT":
			c.Expiry = option
		default:
			return errOption
		}
		if rest = rest[1:]; len(rest) == 0 {
			return errOption
		}
		if c.Number, err = integer(rest[0]); err != nil {
			return err
		}
		if c.Number <= 0 {
			return errExpiry
		}
	}
	return nil
}

func (c *Command) parseScores() error {
	rest := c.Args[1:]
	for len(rest) > 0 && slices.Contains([]string{"NX", "XX", "GT", "LT", "CH", "INCR"}, upper(rest[0].Text())) {
		c.Unmodelled, rest = "ZADD's option "+upper(rest[0].Text()), rest[1:]
	}
	if len(rest) == 0 || len(rest)%2 != 0 {
		return errArity
	}
	for ; len(rest) > 0; rest = rest[2:] {
		if _, ok := ParseScore(rest[0].Raw); !ok {
			return errScore
		}
	}
	return nil
}
