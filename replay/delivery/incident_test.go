package delivery_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"recached/idbdump"
	"recached/internal/testtools/sim"
	"recached/internal/testtools/standin"
	"recached/replay"
)

// An incident is a random history of one device, a server and a colleague. The same seed gives the same one.
type incident struct {
	*rand.Rand
	server *standin.Server
	// ideal is a server that has run each of the device's writes once and in order, and nothing else.
	ideal *standin.Server
	// isOldSDK gives the device one client id and a log with only its own writes. Otherwise it has several tabs,
	// and logs the server's values too.
	isOldSDK bool
	// addsOnlyOne makes every increment 1. Nobody else changes a counter then, since no method could tell.
	addsOnlyOne bool

	log    []idbdump.Row
	made   []*madeWrite
	outbox []*madeWrite
	// edited holds the keys that the colleague has ever changed, and unseen those whose value on the server has
	// a change of the colleague's that the device does not know of.
	edited, unseen map[string]bool
	// unique makes each value and each amount differ from all others.
	unique int
}

// A madeWrite is one write of the device.
type madeWrite struct {
	frame   string
	command []string
	// answered is set if the device got the server's answer in the page load that made the write.
	answered bool
}

func newIncident(seed uint64) *incident {
	i := &incident{
		Rand:   rand.New(rand.NewPCG(seed, 1)),
		server: standin.New(standin.Options{Version: []string{"0.3.2", "0.5.0"}[seed%2]}),
		ideal:  standin.New(standin.Options{}),
		edited: map[string]bool{},
		unseen: map[string]bool{},
	}
	i.isOldSDK = i.IntN(2) == 0
	i.addsOnlyOne = i.IntN(4) == 0
	for range i.IntN(5) {
		i.writeOnline()
	}
	for range 1 + i.IntN(12) {
		i.outbox = append(i.outbox, i.write())
	}
	if i.IntN(3) == 0 { // the server runs the first writes, and its answers never arrive
		for _, w := range i.outbox[:i.IntN(len(i.outbox))] {
			i.run(w)
		}
	}
	if i.IntN(2) == 0 { // a reload drops a stretch of the outbox
		start := i.IntN(len(i.outbox))
		i.outbox = slices.Delete(i.outbox, start, start+1+i.IntN(len(i.outbox)-start))
	}
	if i.IntN(2) == 0 {
		slices.Reverse(i.outbox)
	}
	if i.IntN(2) == 0 {
		i.reconnect()
		for range i.IntN(3) {
			i.receive(i.anyKey())
		}
		for range i.IntN(3) {
			i.writeOnline()
		}
	}
	for range i.IntN(3) {
		i.colleagueEdits()
	}
	return i
}

func (i *incident) anyKey() string {
	return []string{"note:0", "note:1", "count:0", "count:1", "doc"}[i.IntN(5)]
}

// command returns a change that suits a key. who is "device" or "colleague".
func (i *incident) command(key, who string) []string {
	i.unique++
	switch {
	case key == "doc":
		return []string{"JMERGE", key, fmt.Sprintf(`{"%s%d":%d,"last":%[3]d}`, who, i.unique, i.unique)}
	case key[0] == 'n' && who == "device" && i.IntN(5) == 0:
		return []string{"DEL", key}
	case key[0] == 'n':
		return []string{"SET", key, fmt.Sprint(who, i.unique)}
	case i.addsOnlyOne:
		return []string{"INCRBY", key, "1"}
	}
	return []string{"INCRBY", key, strconv.Itoa(1 << (2 * i.unique))} // no sum of others is equal, even with repeats
}

func (i *incident) addToLog(tab string, millis int, command ...string) {
	key := sim.WALKey(int64(sim.Start+millis), tab, len(i.log))
	if i.isOldSDK {
		key = idbdump.NumberKey(float64(len(i.log)))
	}
	i.log = append(i.log, idbdump.Row{Key: key, Value: sim.Frame(command...)})
}

func (i *incident) write() *madeWrite {
	client := "A"
	if !i.isOldSDK {
		client = []string{"A", "A", "B"}[i.IntN(3)]
	}
	w := &madeWrite{command: i.command(i.anyKey(), "device")}
	w.frame = sim.Envelope(client, len(i.made), w.command...).Data
	i.addToLog(client, 1000*len(i.log), w.command...)
	i.made = append(i.made, w)
	i.ideal.Do(w.command...)
	return w
}

func (i *incident) writeOnline() {
	if i.IntN(6) == 0 {
		i.colleagueEdits()
	}
	w := i.write()
	i.run(w)
	w.answered = i.isOldSDK && i.IntN(4) > 0 // only an old SDK's buffers show that, and not always
}

// run has the server receive a write from the device.
func (i *incident) run(w *madeWrite) {
	ran := i.server.DoFrame(w.frame) != "+DUP\r\n"
	if ran && (w.command[0] == "SET" || w.command[0] == "DEL") {
		i.unseen[w.command[1]] = false
	}
}

func (i *incident) reconnect() {
	for _, w := range i.outbox {
		i.run(w)
	}
	i.outbox = nil
}

// receive has the device log the server's value of a key, as SDK 0.5 does.
func (i *incident) receive(key string) {
	if i.isOldSDK {
		return
	}
	millis := 1000 * len(i.log)
	i.addToLog("C", millis, "DEL", key)
	switch value, exists := i.server.Values()[key]; {
	case exists && key == "doc":
		i.addToLog("C", millis, "JSET", key, "$", value)
	case exists:
		i.addToLog("C", millis, "SET", key, value)
	}
}

func (i *incident) colleagueEdits() {
	key := i.anyKey()
	if key[0] == 'c' && i.addsOnlyOne {
		return
	}
	i.server.Do(i.command(key, "colleague")...)
	i.edited[key] = true
	i.unseen[key] = true
	if len(i.outbox) == 0 && i.IntN(2) == 0 && !i.isOldSDK {
		i.receive(key)
		i.unseen[key] = false
	}
}

// cache returns what recover would make of the device's files.
func (i *incident) cache() *idbdump.Database {
	var outbox []idbdump.Row
	for n, w := range i.outbox {
		outbox = append(outbox, idbdump.Row{Key: idbdump.NumberKey(float64(n)), Value: idbdump.Value{Data: w.frame}})
	}
	db := sim.Empty().With(replay.WAL, i.log).With(replay.Outbox, outbox)
	for _, w := range i.made {
		if !slices.Contains(i.outbox, w) {
			row := idbdump.Row{Value: idbdump.Value{Data: w.frame}}
			db.Leftovers = append(db.Leftovers, idbdump.Remnant{Store: replay.Outbox, Row: row, Answered: w.answered})
		}
	}
	return db
}
