package migrate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/words"
	"recached/replay"
)

// Writes are the commands for [Write], and what to do with them.
type Writes struct {
	// Commands holds each command's name and arguments.
	Commands [][]string
	// Local leaves the outbox as it is, so that the server never gets the writes.
	Local bool
	// OutboxCap is the app's limit on pending writes, or 0 for the SDK's default.
	OutboxCap int
	// Ignore holds the ids of the findings that the writes may cause.
	Ignore []string
	// SDK is the app's SDK. If it is nil, the rows decide.
	SDK *replay.SDK
	// AppliedLater is set if the app may add rows before the plan is applied, as with a patch for a browser's console.
	AppliedLater bool
}

// maxCommandsShown is how many commands a plan spells out.
const maxCommandsShown = 10

// Write plans to change keys as the cache's SDK would; see [replay.Cache.WithWrites]. A database that does not exist
// yet becomes a cache of writes.SDK, or else of SDK 0.5.
//
// It fails with a [replay.CommandError] for a command that cannot be written, with [ErrOutboxFull] if the outbox has
// no room, and with a [NewFindingError] if they would cause an error, or a healthy cache's first warning.
func Write(db *idbdump.Database, options Options, writes Writes) (*Plan, error) {
	begin := beginOnCache
	if !db.Exists() { // it has nothing yet by which to know it as a cache
		begin = newDraft
	}
	d, err := begin(db, options)
	if err != nil {
		return nil, err
	}
	if err := d.requireStores(writes.SDK); err != nil {
		return nil, err
	}
	sdk, err := d.chooseSDK(writes.SDK)
	if err != nil {
		return nil, err
	}
	written, err := d.original.WithWrites(sdk, writes.Commands, !writes.Local)
	if err != nil {
		return nil, err
	}
	d.After = written.DB
	d.declareWrites(written)
	result := replay.Load(d.After, d.At)
	if err := d.checkWrites(writes, written, result); err != nil {
		return nil, err
	}
	d.describeWrites(writes, written, result)
	d.cautionAboutExpiry(written)
	if len(written.Queued) == 0 {
		d.allowForOpenTabs(writes, written, result)
	}
	return d.finish()
}

// cautionAboutExpiry names the keys that the writes leave alive only as of an earlier time, such as a dump's capture.
func (d *draft) cautionAboutExpiry(written *replay.Written) {
	hasPassed := func(value *replay.Value) bool {
		return value != nil && value.Deadline != 0 && value.Deadline <= uint64(d.Now.UnixMilli())
	}
	if !slices.ContainsFunc(slices.Collect(maps.Values(written.Values)), hasPassed) {
		return
	}
	// Only a replay can tell, since an old SDK starts a time to live again at each reload.
	now := replay.Load(d.After, d.Now)
	var expired []string
	for _, key := range slices.Sorted(maps.Keys(written.Values)) {
		if written.Values[key] != nil && now.Lookup(key) == nil {
			expired = append(expired, key)
		}
	}
	if len(expired) > 0 {
		d.advise(inspect.Note{
			Text: fmt.Sprintf("By the real time, %s %s expired already, so an app would not show %s. A time to live "+
				"counts from the time being checked, which is %s.", words.Some(expired),
				words.Pick(len(expired), "has", "have"), words.Pick(len(expired), "it", "them"), words.Moment(d.At)),
			Next: inspect.ActionSetWriteClock,
		})
	}
}

// declareWrites tells the verification which keys and pending writes are meant to change.
func (d *draft) declareWrites(written *replay.Written) {
	// A dump's own time is no choice of the user's, and a time to live must be able to count from it.
	isDumpsOwnTime := d.At.Equal(d.Before.CapturedAt)
	for key, value := range written.Values {
		d.mayChange[key] = true
		d.mayDiscard[key] = value == nil || isDumpsOwnTime
	}
	for _, frame := range written.Queued {
		d.addedFrames[frame]++
	}
}

func (d *draft) describeWrites(writes Writes, written *replay.Written, result *replay.Cache) {
	for i, command := range writes.Commands {
		if remaining := len(writes.Commands) - i; i == maxCommandsShown && remaining > 1 {
			d.Step("Run %s.", words.Count(remaining, "more command"))
			break
		}
		d.Step("Run %s", words.Command(command))
	}
	queued := words.Count(len(written.Queued), "write")
	switch {
	case writes.Local:
		d.Step("Queue nothing, so the server will not learn of this.")
	case len(written.Queued) == 0:
		d.Caution("This cache has no outbox. So nothing is queued, and the server will not learn of this.")
	case len(d.original.Pending) == 0:
		d.Step("Queue %s for the server.", queued)
	default:
		d.Step("Queue %s for the server, behind %s.", queued, words.Count(len(d.original.Pending), "pending write"))
	}
	if keys := d.replacedKeys(writes, written); len(keys) > 0 {
		d.Lose("The present %s of %s will be gone.", words.Pick(len(keys), "value", ""), words.Some(keys))
	}
	if newest := newestLogTime(result); newest.After(d.latestTimeOfCache()) && newest.Sub(d.At) < clockSlack {
		d.Caution("The new log rows are dated %s, which for this cache is in the future. A check as of an earlier "+
			"time will report them (clock-ahead).", words.Moment(newest))
	}
}

// replacedKeys returns the keys whose value the writes remove, or replace with a SET.
func (d *draft) replacedKeys(writes Writes, written *replay.Written) (keys []string) {
	isSet := map[string]bool{}
	for _, command := range writes.Commands {
		if strings.EqualFold(command[0], "SET") {
			isSet[command[1]] = true
		}
	}
	for _, key := range slices.Sorted(maps.Keys(written.Values)) {
		before, after := d.original.Lookup(key), written.Values[key]
		if before != nil && !before.Same(after) && (after == nil || isSet[key]) {
			keys = append(keys, key)
		}
	}
	return keys
}

// clockSlack is how far a new log row's time may be from another time, and still count as the same.
const clockSlack = time.Second

// latestTimeOfCache returns the latest time that a log row can have without lying in the cache's future.
func (d *draft) latestTimeOfCache() time.Time {
	if d.Before.CapturedAt.IsZero() {
		return d.Now.Add(clockSlack)
	}
	return d.Before.CapturedAt.Add(clockSlack)
}

// newestLogTime returns the time of the log's last row, or the zero time if there is none.
func newestLogTime(c *replay.Cache) time.Time {
	if len(c.Log) > 0 {
		if when, isDated := c.Log[len(c.Log)-1].When(); isDated {
			return when
		}
	}
	return time.Time{}
}

// allowForOpenTabs makes a change of the log alone wait until the app's tabs are closed, if one could lose a write.
func (d *draft) allowForOpenTabs(writes Writes, written *replay.Written, result *replay.Cache) {
	switch {
	case !result.Platform().HasTabs():
	case !result.SDK().UsesTabIDs():
		d.Edit.Alone = "An open tab on an SDK before 0.5 would give its next log row the same number, " +
			"and overwrite this write."
	case newestLogTime(result).After(d.Now.Add(clockSlack)):
		d.Edit.Alone = "The new log rows are dated in the future, so they would overwrite what an open tab writes next."
	case written.RepeatsOldData:
		d.Edit.Alone = "The new log rows repeat a key's items or its expiry time, which an open tab may be changing."
	case writes.AppliedLater:
		d.Edit.Alone = "The new log rows are dated now or at the capture, so any that the app adds would overwrite them."
	case d.TabsOpen:
		d.Caution("An open tab keeps its keys in memory until it is reloaded.")
	}
}
