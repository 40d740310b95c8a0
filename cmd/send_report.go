package cmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"recached/cmd/internal/report"
	"recached/internal/words"
	"recached/replay"
	"recached/replay/delivery"
	"recached/replay/server"
)

// newReport describes the plan, before anything is sent.
func (s *sending) newReport() *report.Send {
	r := &report.Send{
		Header:  s.cache.header,
		URL:     server.Address(s.connect.url),
		Lost:    s.lost,
		DryRun:  s.dryRun,
		Planned: len(s.plan.Planned()),
	}
	r.SetFrom(s.plan, s.commandToSendKey)
	if s.lost {
		r.Cautions = s.cautionsForLost()
	} else {
		r.Cautions = s.cautionsForPending()
	}
	for _, caveat := range s.cache.from.db.Caveats {
		r.Cautions = append(r.Cautions, "About this copy: "+strings.TrimSuffix(caveat, ".")+".")
	}
	isUnprotected := func(w *delivery.Write) bool { return w.Client == "" && w.Command != nil }
	switch {
	case s.hasWrite(func(w *delivery.Write) bool { return isUnprotected(w) && w.Planned }):
		r.Cautions = append(r.Cautions, "A write with no wire id runs each time that it is sent: now, if you run this "+
			"again, and when the app reconnects with it still in its outbox.")
	case s.hasWrite(func(w *delivery.Write) bool { return isUnprotected(w) && w.Result == delivery.Held }):
		r.Cautions = append(r.Cautions, "To send the writes that have no wire id as well, add --unprotected.")
	}
	if s.hasWrite(isPlannedAndTooLarge) {
		r.Cautions = append(r.Cautions, tooLargeAdvice)
	}
	return r
}

const tooLargeAdvice = "A write is over 8 MiB. From 0.3.4 on, a server with the default limit closes the connection " +
	"at it. `recached help frame-too-large` says what to do."

func isPlannedAndTooLarge(w *delivery.Write) bool { return w.Planned && len(w.Frame) > replay.MaxFrame }

func (s *sending) hasWrite(test func(*delivery.Write) bool) bool {
	return slices.ContainsFunc(s.plan.Writes, test)
}

// command returns a command line that sends from the same cache to the same server.
func (s *sending) command(args ...string) string {
	args = append(s.connect.args(), args...)
	for _, folder := range s.kept {
		args = append(args, "--kept", folder)
	}
	if s.dropUnreadable {
		args = append(args, "--drop-unreadable")
	}
	return s.cache.from.command("send", append(args, s.at.args()...)...)
}

// commandToSendKey returns the command that overrules the verdict on a key, or "" if there is none to overrule.
func (s *sending) commandToSendKey(key *delivery.Key) string {
	if key.Status == delivery.KeyHeld {
		return s.command("--lost", "--key="+key.Name)
	}
	if key.Status != delivery.KeyAnswered {
		return ""
	}
	args := []string{"--lost"}
	for _, w := range key.Missing {
		args = append(args, fmt.Sprintf("--write=%s:%d", w.Client, w.WireID))
	}
	return s.command(args...)
}

func (s *sending) cautionsForPending() (cautions []string) {
	switch {
	case s.hasWrite(func(w *delivery.Write) bool { return w.Lost }):
		cautions = append(cautions, "Some of these writes were recovered, and the server may have run them. Without "+
			"--lost it may skip one that it never ran, or run one twice if it has forgotten the client.")
	case s.cache.looksLost():
		cautions = append(cautions, "Writes may have been lost from this outbox. Add --lost, which finds them. "+
			"Without it they stay lost, and any write that is sent now makes the server take earlier ones for repeats.")
	}
	if len(s.plan.Planned()) > 0 {
		cautions = append(cautions, "Like the app at a reconnect, these writes overwrite what the server holds, even a "+
			"newer value. With --lost, a key that somebody else has changed is held instead.")
	}
	return cautions
}

func (s *sending) cautionsForLost() (cautions []string) {
	source := s.cache.from
	if s.hasWrite(func(w *delivery.Write) bool { return w.Unjudged && w.Lost }) {
		cautions = append(cautions, "No value shows whether some of the writes above have run. If you know that one "+
			"has not, send it with --write WIRE_ID. An increment that has already run would count a second time.")
	}
	if len(s.plan.Planned()) == 0 {
		return cautions
	}
	if s.hasWrite(func(w *delivery.Write) bool { return w.Planned && w.Lost }) && len(source.db.Rows(replay.WAL)) == 0 {
		cautions = append(cautions, "The cache's log is empty. The app may have cleared these writes on purpose, "+
			"as it would when a user signs out.")
	}
	if s.hasWrite(func(w *delivery.Write) bool { return w.Result == delivery.Held && !w.Lost && w.Client != "" }) {
		cautions = append(cautions, "A held write is still in the device's outbox. When the app reconnects, the server "+
			"runs it, unless a later write of its client is sent now. Then only --key can still deliver it.")
	}
	if s.hasWrite(func(w *delivery.Write) bool { return w.Unjudged && !w.Lost }) {
		cautions = append(cautions, "A pending increment is not sent, because the counter already seems to include it. If "+
			"somebody else has added the same amount instead, sending later writes loses it. To let the server decide, "+
			"send without --lost first.")
	}
	if len(s.options.Writes) > 0 && s.plan.Count(delivery.Held) > 0 {
		cautions = append(cautions, "Once a write has been sent again, the earlier ones to the same key no longer can be. "+
			"Name all that you want in this one run.")
	}
	if slices.ContainsFunc(s.plan.Keys, func(k *delivery.Key) bool { return k.Status == delivery.KeyNamed }) {
		cautions = append(cautions, "What you have named is sent whatever the server holds. It overwrites other people's "+
			"edits, and an increment that has already run counts a second time. --write names single writes.")
	}
	return append(cautions, "A write counts as missing if the server's value is one that the key would have without it. "+
		"It looks the same if somebody else has deleted the key, set an old value again or added an equal amount. "+
		"Check the values before you agree.")
}

// addResults brings the report up to date after a delivery.
func (s *sending) addResults(r *report.Send) {
	r.Sent = true
	r.SetFrom(s.plan, s.commandToSendKey)
	switch {
	case s.plan.Overtaken:
		r.Notes = append(r.Notes, "The server deferred a write, and then ran later ones that were already on their way. "+
			"It will now take the deferred write for a repeat, so only --lost can deliver it.")
		r.Next = s.command("--lost")
	case s.plan.Count(delivery.Deferred) > 0:
		r.Notes = append(r.Notes, "The server is not taking writes at present, so sending stopped. "+
			"Once it does, run the same command again.")
	case !s.lost && s.plan.Count(delivery.Duplicate) > 0:
		r.Notes = append(r.Notes, "+DUP means that the server has already seen this write or a later one from its "+
			"client. It does not prove that the write ran. --lost finds that out from the server's values.")
		r.Next = s.command("--lost")
	}
}

// A lostContactError means that a delivery has ended early. It is safe to run the command again.
type lostContactError struct {
	cause error
	// known says what is known of the writes.
	known string
}

func (e *lostContactError) Error() string {
	what := e.cause.Error()
	if errors.Is(e.cause, context.Canceled) {
		what = "interrupted"
	}
	return what + ". " + e.known
}

func lostContactBeforeSending(cause error) error {
	return &lostContactError{cause: cause, known: "No write was sent. It is safe to run the same command again."}
}

func (s *sending) explainCut(cause error) error {
	ran := s.plan.Count(delivery.Ran) + s.plan.Count(delivery.Resent)
	known := fmt.Sprintf("%s, and %s may have. ", words.Counted(ran, "write", "has run", "have run"),
		words.Number(s.plan.Count(delivery.Unknown)))
	switch {
	case s.hasWrite(func(w *delivery.Write) bool { return isPlannedAndTooLarge(w) && w.Result == delivery.Unknown }):
		known += tooLargeAdvice
	case s.hasWrite(func(w *delivery.Write) bool { return w.Planned && w.Client == "" && w.Result != delivery.NotSent }):
		known += "It is safe to run the command again, but only without --unprotected."
	case s.plan.Overtaken:
		known += "It is safe to run the command again. Add --lost."
	default:
		known += "It is safe to run the same command again: no write will run twice."
	}
	return &lostContactError{cause: cause, known: known}
}
