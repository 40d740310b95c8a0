package replay

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"recached/idbdump"
	"recached/replay/internal/engine"
)

// Written is the result of [Cache.WithWrites].
type Written struct {
	// DB is a copy of the database with the new rows.
	DB *idbdump.Database
	// Values holds what each key that a command names should have after a reload. It is nil for a missing key.
	Values map[string]*Value
	// Queued holds the frames that were added to the outbox, in order.
	Queued []string
	// RepeatsOldData is set if the new log rows hold more than the commands: a key's earlier items, or its expiry time.
	RepeatsOldData bool
}

// A CommandError says why one of several commands cannot be written. It matches [idbdump.ErrUsage].
type CommandError struct {
	// Position counts the commands from 0.
	Position int
	Cause    error
	// Malformed is set if the fault lies in the command's name or arguments, and not in the cache.
	Malformed bool
}

func (e *CommandError) Error() string {
	return fmt.Sprintf("command %d cannot be written: %v", e.Position+1, e.Cause)
}

func (e *CommandError) Unwrap() []error { return []error{idbdump.ErrUsage, e.Cause} }

// WithWrites runs commands at the time being checked, and saves them in a copy of the database as an SDK
// would. If queue is set and the cache has an outbox, they are also put at the end of that. It fails with a
// [CommandError] at the first command that the SDK or a server would refuse, or that is not simulated.
//
// The writes get a new random client id. A server keeps one mark for each client, so no mark can have passed them,
// and they move no mark that another write depends on.
func (c *Cache) WithWrites(sdk SDK, commands [][]string, queue bool) (*Written, error) {
	w := &writer{
		Written:  Written{DB: c.DB, Values: map[string]*Value{}},
		original: c,
		cache:    Load(c.DB, c.At),
		sdk:      sdk,
		queue:    queue,

		isLoggedWhole: map[string]bool{},
	}
	for i, args := range commands {
		command, err := w.parse(args)
		if err != nil {
			return nil, &CommandError{Position: i, Cause: err, Malformed: true}
		}
		if err := w.run(&command); err != nil {
			return nil, &CommandError{Position: i, Cause: err}
		}
	}
	for key := range w.Values {
		w.Values[key] = w.cache.Lookup(key)
	}
	save := w.saveEntries
	if c.Platform().HasLog() {
		save = w.saveLog
	}
	client, err := save()
	if err == nil && queue && c.DB.Store(Outbox) != nil {
		err = w.saveOutbox(client)
	}
	if err != nil {
		return nil, err
	}
	return &w.Written, nil
}

// A writer is the working state of [Cache.WithWrites].
type writer struct {
	Written
	// cache is the writer's own copy of original, whose keys the commands change.
	original, cache *Cache
	sdk             SDK
	queue           bool
	// sent holds the commands for the outbox, and logged those for the log.
	sent, logged [][]string
	// loggedWhole lists the keys whose final value is logged after all commands.
	loggedWhole   []string
	isLoggedWhole map[string]bool
}

func (w *writer) run(command *engine.Command) error {
	sent := inSDKSpelling(command)
	if w.sdk.ReadsOnlyText() && slices.ContainsFunc(sent, isNotUTF8) {
		return errBinaryAsText
	}
	if w.sdk.newest < firstWithOutbox && (command.Name == "JSET" || command.Name == "JMERGE") {
		return errBeforeJSON
	}
	store := w.cache.keys
	entry := store.Entry(command.Args[0].Raw)
	before := keyBefore{existed: store.IsLive(entry), expiresAt: entry.ExpiresAt}
	if err := store.Run(command, entry); err != nil {
		return err
	}
	for _, key := range command.Keys() {
		w.Values[key.Raw] = nil
	}
	w.sent = append(w.sent, sent)
	w.log(sent, entry, before)
	return nil
}

var (
	errNoCommand    = errors.New("it is empty")
	errOwnDedup     = errors.New("a DEDUP is added to each queued write, so give only the command itself")
	errSurplusArgs  = errors.New("it has too many arguments")
	errBinaryAsText = errors.New("its value is binary, and this cache's SDK stores only text")
	errBeforeJSON   = errors.New("the SDKs that use schema version 1 have no JSON commands")
)

// argumentLimits has the commands whose surplus arguments the engine ignores. Those are most likely a slip in quoting.
var argumentLimits = map[string]int{"INCRBY": 2, "JSET": 3, "JMERGE": 2, "PEXPIREAT": 2}

// parse fails for a command that cannot be written to any cache.
func (w *writer) parse(args []string) (engine.Command, error) {
	if len(args) == 0 {
		return engine.Command{}, errNoCommand
	}
	command, err := engine.ParseStrings(args)
	limit, hasLimit := argumentLimits[command.Name]
	switch {
	case command.Name == "DEDUP":
		return command, errOwnDedup
	case err != nil:
		return command, err
	case hasLimit && len(command.Args) > limit:
		return command, errSurplusArgs
	}
	// A server refuses more than an SDK does, such as an expiry time that a log row could not hold either.
	write := Write{parsed: command}
	return command, write.tryOnMissingKey(w.cache.newStore(engine.ServerStore))
}

// inSDKSpelling returns a command with its name and its option in upper case, and its number in plain decimal.
func inSDKSpelling(command *engine.Command) []string {
	args := argStrings(command.Args)
	number := strconv.FormatInt(command.Number, 10)
	switch {
	case command.Expiry != "":
		args = append(args[:2], command.Expiry, number)
	case command.Name == "INCRBY" || command.Name == "PEXPIREAT":
		args[1] = number
	}
	return append([]string{command.Name}, args...)
}
