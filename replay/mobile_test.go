package replay_test

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"recached/idbdump"
	"recached/replay"
)

// The start of an entry for the key "k", up to the name of its type.
const entryStart = "\x93\xa1k\x81"

// sdkEntries are the bytes that the SDKs' MessagePack encoder gives for a value under the key "k".
var sdkEntries = map[string]replay.Value{
	entryStart + "\xa3Str\xc4\x02hi\xc0": {Type: "string", Text: "hi"},
	entryStart + "\xa3Str\xc4\x02hi\xcf\x00\x00\x01\xa3\x18\x5c\x50\x00": {
		Type: "string", Text: "hi", Deadline: 1_800_000_000_000,
	},
	entryStart + "\xa4Hash\x81\xa1f\xc4\x01v\xc0":     {Type: "hash", Items: []string{"f", "v"}},
	entryStart + "\xa4List\x92\xc4\x01a\xc4\x01b\xc0": {Type: "list", Items: []string{"a", "b"}},
	entryStart + "\xa3Set\x92\xa1a\xa1b\xc0":          {Type: "set", Items: []string{"a", "b"}},
	entryStart + "\xa4Json\xa7{\"a\":1}\xc0":          {Type: "json", Text: `{"a":1}`},
	entryStart + "\xa4ZSet\x91\x92\xa1m\xcb\x3f\xf8\x00\x00\x00\x00\x00\x00\xc0": {
		Type: "zset", Items: []string{"m", "1.5"},
	},
}

// mobileFile returns a mobile cache that has one kv row for each entry, in that order.
func mobileFile(entries ...string) *idbdump.Database {
	var rows []idbdump.Row
	for i, entry := range entries {
		rows = append(rows, idbdump.Row{Key: idbdump.StringKey(fmt.Sprint("row ", i)), Value: idbdump.Value{Data: entry}})
	}
	return database(replay.Name, 1).With(replay.KV, rows)
}

// loadEntries loads a mobile cache at the time 1000.
func loadEntries(entries ...string) *replay.Cache {
	return replay.Load(mobileFile(entries...), time.UnixMilli(1000))
}

func TestEntriesAreReadAndWrittenAsTheSDKsDo(t *testing.T) {
	for entry, value := range sdkEntries {
		checkState(t, value.Type, loadEntries(entry).State(), replay.State{"k": value})
		if got := replay.EncodeEntry("k", value); got != entry {
			t.Errorf("got %q, want %q", got, entry)
		}
	}
}

func TestUnusualEntriesLoadAsInTheSDKs(t *testing.T) {
	for name, c := range map[string]struct {
		content string
		want    replay.State
	}{
		"a str in place of a bin":   {"\xa3Str\xa2hi\xc0", replay.State{"k": stringValue("hi")}},
		"numbers in place of a bin": {"\xa3Str\x92\x68\xcc\xff\xc0", replay.State{"k": stringValue("h\xff")}},
		"JSON that does not parse":  {"\xa4Json\xa1{\xc0", replay.State{"k": {Type: "json", Text: "null"}}},
		"an empty collection":       {"\xa3Set\x90\xc0", nil},
		"the expiry time 0":         {"\xa3Str\xa2hi\x00", nil},
	} {
		cache := loadEntries(entryStart + c.content)
		checkPrinted(t, name, cache.Entries[0].Problem, "<nil>")
		checkState(t, name, cache.State(), c.want)
	}
}

func TestADamagedEntryIsSkipped(t *testing.T) {
	damaged := []string{
		"\x92\xa1k\x81\xa3Str\xa2hi",                // there is no expiry time
		"\x93\xa1\xff\x81\xa3Str\xa2hi\xc0",         // the key is not UTF-8
		entryStart + "\xa4Blob\xa2hi\xc0",           // the type is unknown
		entryStart + "\xa3Str\xc0\xc0",              // the content is nil
		entryStart + "\xa3Str\x91\xcd\x01\x00\xc0",  // a byte is 256
		entryStart + "\xa4List\xdd\xff\xff\xff\xff", // it claims four billion items
	}
	for entry := range sdkEntries {
		for length := range len(entry) {
			damaged = append(damaged, entry[:length])
		}
	}
	for _, entry := range damaged {
		cache := loadEntries(entry)
		if cache.Entries[0].Problem == nil || cache.Counts.Skipped != 1 || len(cache.State()) > 0 {
			t.Errorf("%q gave %+v", entry, cache.Entries[0])
		}
	}
}

func TestARateLimiterMakesTheResultIncomplete(t *testing.T) {
	cache := loadEntries(entryStart + "\xabRateLimiter\x93\x05\xcd\xea\x60\x90\xc0")
	if !errors.Is(cache.Entries[0].Problem, replay.ErrUnmodelled) || len(cache.Unknown) != 1 {
		t.Errorf("got %v and %q", cache.Entries[0].Problem, cache.Unknown)
	}
}

func TestAMobileCacheHasKeysButNoHistory(t *testing.T) {
	expired := replay.Value{Type: "string", Text: "old", Deadline: 1000}
	cache := loadEntries(
		replay.EncodeEntry("z", stringValue("1")),
		replay.EncodeEntry("z", expired), // this must not hide the row before it
		replay.EncodeEntry("gone", expired),
		replay.EncodeEntry("a", stringValue("2")),
	)
	checkPrinted(t, "snapshot", decodeFrames(cache.Snapshot()), "[[SET z 1] [SET a 2]]")
	checkPrinted(t, "live keys, expired keys and snapshot rows", fmt.Sprint(cache.Size()), "2 1 2")
	checkPrinted(t, "applied, refused and skipped", cache.Counts, "{2 0 2}")
	checkPrinted(t, "history", fmt.Sprint(cache.History("z"), maps.Collect(cache.Histories())), "[] map[]")
	checkPrinted(t, "the deprecated field", cache.Mobile, "true")
}

func TestAMobileReloadRaisesTheEpochAndDestroysNothing(t *testing.T) {
	rows := parseRows("meta epoch 7; out 3 A:0 DEL a; out 4 A:1 DEL b")
	db := mobileFile("damaged").With(replay.Meta, rows.Rows(replay.Meta)).With(replay.Outbox, rows.Rows(replay.Outbox))
	cache := replay.Load(db, time.UnixMilli(1000))
	reload := cache.StartUp(cache.SDK())
	checkPrinted(t, "steps", stepNames(reload), "open, restore the outbox, load")
	checkPrinted(t, "SDK and dangers", fmt.Sprint(reload.SDK, reload.Dangers), "Kotlin or Swift[]")
	for _, want := range []string{"from 7 to 8", "gives 2 pending writes new row numbers", "loads 0 rows and skips 1"} {
		if steps := describeSteps(reload); !strings.Contains(steps, want) {
			t.Errorf("the steps lack %q:\n%s", want, steps)
		}
	}

	db.Version = 2
	reload = replay.Load(db, time.UnixMilli(1000)).StartUp(cache.SDK())
	if len(reload.Steps) != 1 || !strings.HasPrefix(reload.Steps[0].Detail, "fails") {
		t.Errorf("a newer file gave these steps:\n%s", describeSteps(reload))
	}
}
