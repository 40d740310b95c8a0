package inspect

import (
	"recached/idbdump"
	"recached/internal/words"
	"recached/replay"
)

// dropWrites removes pending writes, lists each as a loss, and returns how many there were.
func (r *repairer) dropWrites(rows []Evidence) int {
	for _, row := range rows {
		w := &r.Pending[r.position(row)]
		r.DroppedFrames = append(r.DroppedFrames, w.Frame)
		if w.Command == nil {
			r.lose("The pending write in row %s will never be sent.", w.Key)
		} else {
			r.lose("The pending write %s will never be sent.", words.Command(w.Command))
		}
	}
	return r.removeRows(replay.Outbox, rows)
}

// reorderOutbox gives the pending writes new keys, so that they are sent in the given order of positions.
//
// An outbox that has only numeric keys keeps them, since an old SDK may still be reading it. Otherwise the
// new keys sort before those of any tab, so that whatever a tab writes later is still sent after these.
func (r *repairer) reorderOutbox(order []int) {
	keepsNumbers := !replay.IsArrayKey(r.Pending[len(order)-1].Key)
	rows := make([]idbdump.Row, len(order))
	for to, from := range order {
		rows[to].Value = r.Pending[from].Value
		if keepsNumbers {
			rows[to].Key = r.Pending[to].Key
		} else {
			rows[to].Key = replay.OutboxKey(replay.OrderedTag, to)
		}
	}
	r.setRows(replay.Outbox, rows)
	r.Reorders = true
	if keepsNumbers && r.Platform().HasTabs() {
		r.CloseTabs = "An open tab on an SDK before 0.5 sends its pending writes from memory, and then deletes " +
			"each row by its number. After this change it would delete the wrong writes."
	}
}
