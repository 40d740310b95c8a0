package migrate

import (
	"fmt"
	"slices"
	"time"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/words"
	"recached/replay"
)

// A Recovery is a database with the lost rows that its files still hold.
type Recovery struct {
	// Dump is what restore can load.
	Dump *idbdump.Database `json:"-"`
	Rows []Recovered       `json:"rows"`
	// Cautions say what is not known about them.
	Cautions []string `json:"cautions"`
	// Advice holds those of the Cautions that have a next step.
	Advice []inspect.Note `json:"-"`
}

// Recovered is one row that the database no longer has.
type Recovered struct {
	Store string `json:"store"`
	// Key is the one that it had.
	Key    idbdump.Key `json:"key"`
	File   string      `json:"file"`
	Offset int64       `json:"offset"`
	// Content says in short what it holds.
	Content replay.Bytes `json:"content"`
	// PutBack is false for a row that the dump holds under left_out, for reading only.
	PutBack bool `json:"put_back"`
}

// Found records a remnant.
func (r *Recovery) Found(remnant idbdump.Remnant, content string, putBack bool) {
	r.Rows = append(r.Rows, Recovered{remnant.Store, remnant.Key, remnant.File, remnant.Offset, replay.Bytes(content), putBack})
}

func (r *Recovery) foundFrame(remnant idbdump.Remnant, putBack bool) {
	command := replay.Decode(remnant.Value)
	if len(command) > 3 && command[0] == "DEDUP" {
		command = append([]string{words.Clip(command[1], 8), command[2]}, command[3:]...)
	}
	r.Found(remnant, words.Command(command), putBack)
}

// AlreadyInLog returns a test for the rows that db's log still has. They are most of what the files
// hold, and [Recover] does not need them.
func AlreadyInLog(db *idbdump.Database) func(store string, row idbdump.Row) bool {
	return func(store string, row idbdump.Row) bool {
		if store != replay.WAL {
			return false
		}
		value, present := db.Get(store, row.Key)
		return present && value.Equal(row.Value)
	}
}

// Recover adds to a cache the remnants, oldest first, that it no longer has.
func Recover(db *idbdump.Database, remnants []idbdump.Remnant, at time.Time) *Recovery {
	r := &Recovery{Dump: db}
	of := func(store string) []idbdump.Remnant {
		return slices.DeleteFunc(slices.Clone(remnants), func(found idbdump.Remnant) bool {
			frame, _ := found.Value.Payload()
			return found.Store != store || frame == ""
		})
	}
	r.recoverOutbox(of(replay.Outbox), at)
	r.recoverLog(of(replay.WAL))
	return r
}

// recoverOutbox knows a write by its frame, since every load gives it another key.
func (r *Recovery) recoverOutbox(remnants []idbdump.Remnant, at time.Time) {
	current := r.Dump.Rows(replay.Outbox)
	present := make(map[string][]idbdump.Row, len(current))
	for _, row := range current {
		frame, _ := row.Value.Payload()
		present[frame] = append(present[frame], row)
	}
	var rows []idbdump.Row
	seen, bare := make(map[string]bool, len(current)), 0
	for _, found := range remnants {
		frame, _ := found.Value.Payload()
		switch {
		case seen[frame]:
		case present[frame] != nil:
			rows = append(rows, present[frame]...)
		default:
			rows = append(rows, found.Row)
			r.foundFrame(found, true)
			if command := replay.Decode(found.Value); len(command) > 0 && command[0] != "DEDUP" {
				bare++
			}
		}
		seen[frame] = true
	}
	if len(r.Rows) == 0 {
		return
	}
	for _, row := range current {
		if frame, _ := row.Value.Payload(); !seen[frame] {
			rows = append(rows, row)
		}
	}
	r.queue(rows, at)
	r.Cautions = append(r.Cautions, "A deleted write may have been acknowledged, or cleared on purpose; the files do not say. Wire ids are kept, so the server "+
		"skips what it has applied while it remembers the client. Once it has forgotten, such a write runs twice: an INCRBY counts again, and an old SET overwrites newer data.")
	if bare > 0 {
		r.Cautions = append(r.Cautions, fmt.Sprintf("%s no envelope, so nothing stops a repeat; of equal ones, only one comes back.", words.Counted(bare, "recovered write", "has", "have")))
	}
}

// queue keys rows in their order, with each client's in ascending wire id.
func (r *Recovery) queue(rows []idbdump.Row, at time.Time) {
	key := func(i int) idbdump.Key { return idbdump.NumberKey(float64(i)) }
	if slices.ContainsFunc(rows, func(row idbdump.Row) bool { return isArray(row.Key) }) {
		key = func(i int) idbdump.Key { return outboxKey(recoveredTag, i) }
	}
	for i := range rows {
		rows[i].Key = key(i)
	}
	ordered := make([]idbdump.Row, len(rows))
	for i, from := range replay.Load(new(idbdump.Database).With(replay.Outbox, rows), at).WireOrder() {
		ordered[i] = idbdump.Row{Key: key(i), Value: rows[from].Value}
	}
	r.Dump = r.Dump.With(replay.Outbox, ordered)
}

// recoverLog puts rows back only into an empty log. Beside a snapshot that already holds their
// effect, they would count twice or bring deleted keys back.
func (r *Recovery) recoverLog(remnants []idbdump.Remnant) {
	lost, start := lostLog(r.Dump, remnants)
	if len(r.Dump.Rows(replay.WAL)) > 0 {
		start = len(lost)
	}
	var back, leftOut []idbdump.Row
	for i, found := range lost {
		if r.foundFrame(found, i >= start); i >= start {
			back = append(back, found.Row)
		} else {
			leftOut = append(leftOut, found.Row)
		}
	}
	if len(back) > 0 {
		r.Dump = r.Dump.With(replay.WAL, back)
		r.Cautions = append(r.Cautions, "The log was empty, so its last rows are put back. Some may be gone from the files, so compare `recached replay` with what you expect.")
	}
	if len(leftOut) > 0 {
		r.Dump = new(*r.Dump)
		r.Dump.LeftOut = []idbdump.Store{{Name: replay.WAL, Rows: leftOut}}
		r.Cautions = append(r.Cautions, fmt.Sprintf("%s in the dump's left_out, which restore does not load: later rows have replaced them.", words.Counted(len(leftOut), "old log row", "is", "are")))
	}
}

// lostLog returns each log row that db lacks, and where those since the last re-keying start.
func lostLog(db *idbdump.Database, remnants []idbdump.Remnant) (lost []idbdump.Remnant, start int) {
	type content struct {
		key  idbdump.Key
		data string
	}
	seen, sinceStart, logged := map[content]bool{}, map[idbdump.Key]bool{}, AlreadyInLog(db)
	for _, found := range remnants {
		if seen[content{found.Key, found.Value.Data}] || logged(found.Store, found.Row) {
			continue
		}
		if sinceStart[found.Key] || found.Key == walKey(0, replay.SnapshotTag, 0) || found.Key == walKey(0, migratedTag, 0) {
			start, sinceStart = len(lost), map[idbdump.Key]bool{}
		}
		seen[content{found.Key, found.Value.Data}], sinceStart[found.Key], lost = true, true, append(lost, found)
	}
	return lost, start
}
