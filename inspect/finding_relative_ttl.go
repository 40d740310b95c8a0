package inspect

import (
	"slices"

	"recached/internal/words"
)

var relativeTTL = &entry{
	Definition: Definition{
		ID:       "relative-ttl",
		Severity: Warning,
		Remedy:   ByName,
		Title:    "A key's time to live restarts at every reload",
		Explanation: `An SDK before 0.5 logs a time to live as a duration, with EX or PX, and not as a fixed
expiry time. Every reload replays that row and starts the duration again.

The app's user sees the key expire while the page is open, and finds it back after each reload. That
goes on until the key is written again, or SDK 0.5 or later compacts the log.

The check cannot tell when the key should have expired, because such rows do not say when they were
written.`,
		Example: `In January an app saved a sign-in code for five minutes:

    SET login:code 481516 EX 300

In March, each reload still shows the code for another five minutes.`,
		Repair: `The repair adds a log row with a fixed expiry time, so the key lives for its duration once
more and then stays gone. The duration is counted from the time being checked. If that would make the
key expire at once, it is counted from the real time.

That expiry time is a choice, and not the one that the app meant, so the repair runs only when you
name it.`,
	},
	platforms: browserOnly,
	check:     checkRelativeTTLs,
	repair:    setFixedExpiryTimes,
}

func checkRelativeTTLs(c *checker) {
	var rows []Evidence
	var keys []string
	for _, k := range c.complexKeys {
		lastSet := int(k.rows[0])
		if !c.Log[lastSet].Relative {
			continue
		}
		hasFixedExpiry := slices.ContainsFunc(k.rows, func(i int32) bool { return c.Log[i].Deadline != 0 })
		if !hasFixedExpiry && c.Lookup(k.key) != nil {
			rows = append(rows, c.logRow(lastSet))
			keys = append(keys, k.key)
		}
	}
	c.report(Finding{
		Certain: true,
		Rows:    rows,
		Message: keysWithVerb(keys, "has", "have") + " a time to live that starts again at every reload.",
		Symptom: "The key expires while the page is open, and is back after each reload.",
		Advice: "The repair sets a fixed expiry time, counted from the time being checked. " +
			"The log does not say when the key was written.",
	})
}

func setFixedExpiryTimes(r *repairer, f Finding) {
	var expiries []newExpiry
	fromRealTime := 0
	now := r.atRealTime()
	for _, rows := range r.logRowsByKey(f) {
		key := rows[0].Subject
		expiry := r.Lookup(key).Deadline
		// Counted from a time in the past, the expiry time may already be over, and the key would vanish at once. It is
		// then counted from the real time instead.
		live := now.Lookup(key)
		if live != nil && now.IsExpired(expiry) {
			expiry = live.Deadline
			fromRealTime++
		}
		history := r.History(key)
		expiries = append(expiries, newExpiry{after: &r.Log[history[len(history)-1]], millis: expiry})
	}
	r.addExpiryRows(expiries)
	fromCheckedTime := len(expiries) - fromRealTime
	if fromCheckedTime > 0 {
		r.step("Give %s a fixed expiry time, counted from %s.", words.Count(fromCheckedTime, "key"), words.Moment(r.At))
	}
	if fromRealTime > 0 {
		r.step("Give %s a fixed expiry time, counted from now. "+
			"If it were counted from the time being checked, it would already be in the past.",
			words.Count(fromRealTime, "key"))
	}
}
