package inspect

import (
	"slices"

	"recached/internal/words"
	"recached/replay"
)

var oldServerRefuses = &entry{
	Definition: Definition{
		ID:       "old-server-refuses",
		Severity: Error,
		Remedy:   NoRemedy,
		Title:    "A server before 0.5 refuses a pending write",
		Explanation: `A server before 0.5 refuses two kinds of valid write: one whose value is binary, and
any that is queued behind a SUBSCRIBE. The SDK then deletes the write, and the edit never reaches the
user's other devices. A server from 0.5 on runs both.

It is an error if the server is known to be older than 0.5. If its version is not known, it is a
warning that is not certain, or only a note if the app's own SDK is 0.5 or later.`,
		Example: `Offline, an app subscribes to a channel, and the user then edits a draft:

    SUBSCRIBE news
    SET draft "Hello"

At the next reconnect, a 0.3.2 server takes the subscription and refuses the edit.`,
		Repair: `There is no repair. Upgrade the server to 0.5 before the app reconnects. If the cause is a
SUBSCRIBE, you can instead remove that row from the outbox, which lets the writes behind it through.`,
	},
	check: checkOldServer,
}

func checkOldServer(c *checker) {
	if !slices.ContainsFunc(c.Pending, func(w replay.Write) bool { return w.MayNeedNewServer() }) {
		return
	}
	// Without the server's keys and marks, only its version can make it refuse a valid write.
	forecast := c.ReconnectTo(replay.Server{Version: c.ServerVersion})
	server := c.knownServer()
	var refused []int
	for i := range c.Pending {
		write := &c.Pending[i]
		if forecast.Allows(i, replay.Rejected) && !write.Refused() && !server.HasPassed(write) {
			refused = append(refused, i)
		}
	}
	if len(refused) == 0 {
		return
	}
	count := words.Count(len(refused), "pending write")
	f := Finding{
		Certain: c.ServerVersion.Name != "",
		Rows:    c.outboxRows(refused),
		Message: "The server, which is version " + c.ServerVersion.Name + ", will refuse " + count + ".",
		Symptom: "The edit is dropped at the next reconnect, and never reaches other devices.",
		Advice:  "Make sure that the server is 0.5 or later before the app reconnects.",
	}
	if slices.ContainsFunc(c.Pending, func(w replay.Write) bool { return w.Name == "SUBSCRIBE" }) {
		f.Advice += " Or remove the SUBSCRIBE from the outbox, which lets the writes behind it through."
		f.Next = []Action{ActionDropWrite}
	}
	if !f.Certain {
		f.Severity = Warning
		if c.SDK().UsesTabIDs() {
			f.Severity = Info // such an app most likely has a server as new as itself
		}
		f.Message = "A server before 0.5 will refuse " + count + ", which a later one runs."
		f.Symptom = "With such a server, the edit is dropped at the next reconnect, and never reaches other devices."
		f.Next = append(f.Next, ActionNameServerVersion)
	}
	f.Message += words.Pick(len(refused), " The reason: ", " The reason for the first: ") +
		reasonFor(forecast, refused[0], replay.Rejected) + "."
	c.report(f)
}

// reasonFor returns why a write has a fate, on the newest release on which it does.
func reasonFor(forecast replay.Forecast, position int, fate replay.Fate) string {
	for _, other := range forecast.Otherwise[position] {
		if other.Fate == fate {
			return other.Reason
		}
	}
	return forecast.Reasons[position]
}
