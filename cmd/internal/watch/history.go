package watch

import (
	"fmt"
	"maps"
	"strconv"
	"time"

	"recached/cmd/internal/report"
	"recached/replay"
	"recached/replay/delivery"
)

// remembered is how long a frame is remembered after it has been answered and has left the outbox.
const remembered = time.Minute

// A history remembers what was sent, on all sockets. It tells a harmless repeat from a lost write,
// and a write that left the outbox with its reply from one that just went.
type history struct {
	frames map[string]*sending
	// highest has the highest wire id that each client has sent.
	highest   map[replay.Bytes]int64
	lastSwept time.Time
}

// A sending is what became of a frame.
type sending struct {
	// result is for the last time that it was sent. It is empty while the reply is awaited.
	result delivery.Result
	// ran is set if it is certain that the server has run it.
	ran bool
	at  time.Time
}

func newHistory() history {
	return history{frames: map[string]*sending{}, highest: map[replay.Bytes]int64{}}
}

func wireIDOf(write *report.WatchedWrite) (id int64, ok bool) {
	if write.WireID == nil {
		return 0, false
	}
	id, err := strconv.ParseInt(*write.WireID, 10, 64)
	return id, err == nil
}

func (h *history) noteSent(frame string, write *report.WatchedWrite, at time.Time) {
	earlier := h.frames[frame]
	h.frames[frame] = &sending{ran: earlier != nil && earlier.ran, at: at}
	if id, ok := wireIDOf(write); ok {
		h.highest[*write.Client] = max(id, h.highest[*write.Client])
	}
}

func (h *history) noteReply(frame string, result delivery.Result, isCertain bool, at time.Time) {
	if sent := h.frames[frame]; sent != nil {
		sent.result = result
		sent.ran = sent.ran || result == delivery.Ran && isCertain
		sent.at = at
	}
}

// explainSkip says what a +DUP would mean for a frame that is about to be sent. It is empty if nothing is known.
func (h *history) explainSkip(frame string, write *report.WatchedWrite) string {
	id, hasID := wireIDOf(write)
	earlier := h.frames[frame]
	switch {
	case !hasID:
		return ""
	case earlier != nil && earlier.ran:
		return "It has run already, so this repeat is harmless."
	case earlier != nil && (earlier.result == delivery.Unknown || earlier.result == ""):
		return "It was sent before with no reply, and may have run then."
	case id < h.highest[*write.Client]:
		return fmt.Sprintf("It came after wire id %d of the same client. Unless it ran earlier, it is lost.",
			h.highest[*write.Client])
	}
	return ""
}

func (h *history) wasSent(frame string) bool { return h.frames[frame] != nil }

// accountsFor reports whether what was seen on a socket explains why a frame has left the outbox.
func (h *history) accountsFor(frame string) bool {
	sent := h.frames[frame]
	return sent != nil && sent.result != delivery.Unknown && sent.result != delivery.Deferred
}

// forgetOld keeps memory from growing with the length of the watch.
func (h *history) forgetOld(now time.Time, snapshot *Snapshot) {
	if now.Sub(h.lastSwept) < remembered {
		return
	}
	h.lastSwept = now
	pending := snapshot.counts()
	maps.DeleteFunc(h.frames, func(frame string, sent *sending) bool {
		return sent.result != "" && pending[frame] == 0 && now.Sub(sent.at) > remembered
	})
}
