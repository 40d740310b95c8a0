package migrate_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/testtools/sim"
	"recached/internal/testtools/standin"
	"recached/migrate"
	"recached/replay"
)

// randomCommands returns commands on the keys that simulated tabs use, each of which suits its key's type.
func randomCommands(random *rand.Rand) (commands [][]string) {
	choices := commandsIn(`SET note:# text; SET token:# text EX 30; INCRBY count:# 5; DEL note:# count:# sheet:#;` +
		`JSET sheet:# $.n #; JMERGE sheet:# {"m":#}; RPUSH recent item#; HSET person field# x; SADD labels label#;` +
		`ZADD ranking # member#; DEL recent`)
	for range 1 + random.IntN(5) {
		command := strings.Join(choices[random.IntN(len(choices))], " ")
		commands = append(commands, strings.Fields(strings.ReplaceAll(command, "#", strconv.Itoa(random.IntN(3)))))
	}
	return commands
}

// sendOutbox sends the pending writes in order, and returns the server's reply to each.
func sendOutbox(server *standin.Server, db *idbdump.Database) (replies []string) {
	for _, row := range db.Rows(replay.Outbox) {
		replies = append(replies, server.DoFrame(row.Value.Data))
	}
	return replies
}

func problemIDs(db *idbdump.Database, at time.Time) (ids []string) {
	for _, f := range inspect.Check(replay.Load(db, at), inspect.Options{}) {
		if f.Severity != inspect.Info {
			ids = append(ids, f.ID)
		}
	}
	return ids
}

// Two servers have the same marks. One gets the cache's own writes. The other also gets those of three runs: two in
// a row, and one on another copy of the cache.
func TestWritesNeitherSkipNorAreSkipped(t *testing.T) {
	for seed := range uint64(200) {
		db, options := randomCache(seed)
		random := rand.New(rand.NewPCG(seed, 1))
		var written [][]string
		write := func(db *idbdump.Database) *idbdump.Database {
			commands := randomCommands(random)
			written = append(written, commands...)
			return applied(t)(migrate.Write(db, options, migrate.Writes{Commands: commands}))
		}
		twice := write(write(db))
		otherCopy := write(db)

		serverOptions := standin.Options{Version: "0.5.2", Now: func() time.Time { return options.At }}
		plain, server := standin.New(serverOptions), standin.New(serverOptions)
		pending := replay.Load(db, options.At).Pending
		for _, w := range pending[:random.IntN(len(pending)+1)] { // these ran, but their answers were lost
			plain.DoFrame(w.Frame)
			server.DoFrame(w.Frame)
		}
		if want, got := sendOutbox(plain, db), sendOutbox(server, twice); !slices.Equal(got[:len(want)], want) {
			t.Fatalf("seed %d: the pending writes got the replies %q, want %q", seed, got, want)
		}
		sendOutbox(server, otherCopy)
		var ran [][]string
		for _, write := range server.Ran()[len(plain.Ran()):] {
			ran = append(ran, write.Command)
		}
		if !slices.EqualFunc(ran, written, slices.Equal) {
			t.Fatalf("seed %d: the server ran %q, want %q", seed, ran, written)
		}

		// Each of the app's clients goes on with its very next wire id, which any later epoch is above.
		nextWireID := map[string]int64{}
		for _, w := range pending {
			nextWireID[w.Client] = max(nextWireID[w.Client], w.WireID+1)
		}
		for client, wireID := range nextWireID {
			if reply := server.Do("DEDUP", client, strconv.FormatInt(wireID, 10), "SET", "later", "1"); reply != "+OK\r\n" {
				t.Fatalf("seed %d: a later write of the app got %q", seed, reply)
			}
		}
	}
}

// The stand-in shares no code with the product, so it gives a second opinion on the values.
func TestWritesKeepAHealthyCacheHealthyAndGiveTheRightValues(t *testing.T) {
	healthy := 0
	for seed := range uint64(200) {
		world := sim.Play(seed, false)
		db, options := world.DB(), migrate.Options{At: time.UnixMilli(world.Now)}
		if len(problemIDs(db, options.At)) > 0 {
			continue
		}
		healthy++
		oracle := standin.New(standin.Options{Version: "0.5.2", Now: func() time.Time { return options.At }})
		for _, frame := range world.Cache().Snapshot() {
			oracle.DoFrame(frame)
		}
		local := seed%2 == 0
		if local { // a local write to a key with a pending write would hide that, which is refused
			db = db.With(replay.Outbox, nil)
		}
		for range 3 {
			commands := randomCommands(world.Rand)
			db = applied(t)(migrate.Write(db, options, migrate.Writes{Commands: commands, Local: local}))
			for _, command := range commands {
				oracle.Do(command...)
			}
		}
		result := replay.Load(db, options.At)
		got := map[string]string{}
		for key, value := range result.State() {
			if value.Items == nil {
				got[key] = value.Text
			}
		}
		if want := oracle.Values(); !maps.Equal(got, want) {
			t.Fatalf("seed %d: a reload shows %q, want %q", seed, got, want)
		}
		var list []string
		if value := result.Lookup("recent"); value != nil {
			list = value.Items
		}
		if want := oracle.Do("LRANGE", "recent", "0", "-1"); replay.Encode(list...) != want {
			t.Fatalf("seed %d: the list is %q, want %q", seed, list, want)
		}
		for _, at := range []time.Time{options.At, options.At.Add(time.Hour)} {
			if ids := problemIDs(db, at); len(ids) > 0 {
				t.Fatalf("seed %d: check finds %v", seed, ids)
			}
		}
	}
	if healthy < 150 {
		t.Errorf("only %d caches were healthy", healthy)
	}
}
