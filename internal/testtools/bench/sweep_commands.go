//go:build unix

package main

import "strings"

// A sweptCommand is one way to run recached, and the check of its result.
type sweptCommand struct {
	// line holds the arguments. KEY stands for the sample's key, URL for a stand-in, and PROFILE for a fixture.
	name, line string
	appliesTo  func(*sweptCache) bool
	// prepare, if set, runs before the command.
	prepare func(*sweptCache) error
	check   sweepCheck
	// mayBeQuadratic exempts the command from the limit on the growth of its time.
	onTerminal, mayBeQuadratic bool
}

// A commandForms stands for a command's text form, its JSON form, and its form on a terminal.
// Each is run only if it has a check.
type commandForms struct {
	name, line           string
	appliesTo            func(*sweptCache) bool
	prepare              func(*sweptCache) error
	text, json, terminal sweepCheck
	// effect, if set, checks what the command has done to a file or a server.
	effect sweepCheck
}

func anyKind(*sweptCache) bool       { return true }
func isCache(s *sweptCache) bool     { return s.cache != nil }
func isHoldSend(s *sweptCache) bool  { return s.cache == nil }
func hasValue(s *sweptCache) bool    { return s.Mark != "" }
func isInBrowser(s *sweptCache) bool { return !s.isMobile() }
func hasLog(s *sweptCache) bool      { return isCache(s) && !s.isMobile() }
func isReadable(s *sweptCache) bool  { return len(s.DB.Problems()) == 0 }

// sweptCommands returns every command in each of its forms.
func sweptCommands() (commands []sweptCommand) {
	for _, forms := range append(readingForms(), changingForms()...) {
		add := func(check sweepCheck, suffix, flags string) {
			if check == nil {
				return
			}
			if forms.effect != nil {
				check = all(check, forms.effect)
			}
			commands = append(commands, sweptCommand{
				name:           forms.name + suffix,
				line:           forms.line + flags,
				appliesTo:      forms.appliesTo,
				prepare:        forms.prepare,
				check:          check,
				onTerminal:     strings.Contains(suffix, "terminal"),
				mayBeQuadratic: forms.name+suffix == "explain --key --json",
			})
		}
		add(forms.text, "", "")
		add(forms.json, " --json", " --json")
		add(forms.terminal, " on a terminal", " --all")
	}
	return commands
}

func readingForms() []commandForms {
	return []commandForms{{
		name: "list", line: "list cache", appliesTo: anyKind,
		text: hasPendingCell, json: counts("/caches/0/pending", pending),
	}, {
		name: "inspect", line: "inspect cache", appliesTo: isCache,
		text: hasTable(pending), json: counts("/pending", pending), terminal: hasLines(pending),
	}, {
		name: "inspect", line: "inspect cache", appliesTo: isHoldSend,
		text: hasTable(pending), json: counts("/items", pending), terminal: hasLines(pending),
	}, {
		name: "inspect --wal", line: "inspect cache --wal --sessions", appliesTo: hasLog,
		text: hasLines(logRows), json: counts("/wal", logRows), terminal: hasLines(logRows),
	}, {
		name: "replay", line: "replay cache", appliesTo: isCache,
		text: all(hasTable(keys), showsMark), json: all(counts("/state", keys), showsMark), terminal: hasLines(keys),
	}, {
		name: "get", line: "get KEY cache", appliesTo: hasValue,
		text: showsMark, json: showsMark, terminal: showsMark,
	}, {
		name: "explain", line: "explain cache", appliesTo: isCache,
		text: hasTable(pending), json: counts("/reconnect/writes", pending), terminal: hasLines(pending),
	}, {
		name: "explain", line: "explain cache", appliesTo: isHoldSend,
		text: hasTable(pending), json: counts("/items", pending),
	}, {
		name: "explain --key", line: "explain cache --key KEY", appliesTo: isCache,
		text: all(hasLines(keyRows), showsMark), json: showsMark, terminal: hasLines(keyRows),
	}, {
		name: "check", line: "check cache", appliesTo: anyKind,
		text: namesFindings, json: all(namesFindings, counts("/pending", pending)), terminal: namesFindings,
	}, {
		name: "check --server", line: "check cache --server URL", appliesTo: isCache, prepare: deliverHalf,
		text: namesFindings, json: all(namesFindings, counts("/pending", pending)),
	}, {
		name: "diff", line: "diff cache empty", appliesTo: isCache,
		text:     all(says(" %d removed", keys), says(" %d disappeared", distinct)),
		json:     all(counts("/removed", keys), counts("/pending_gone", distinct)),
		terminal: hasLines(distinct),
	}, {
		name: "diff", line: "diff cache empty", appliesTo: isHoldSend,
		text: hasTable(pending), json: counts("/removed", pending),
	}, {
		name: "report", line: "report cache -o output", appliesTo: anyKind,
		text: says("Wrote output"), json: counts("/bytes", outputBytes), effect: pageNamesFindings,
	}, {
		name: "triage", line: "triage cache", appliesTo: anyKind,
		text: hasPendingCell, json: all(namesFindings, counts("/caches/0/pending", pending)),
	}, {
		name: "export", line: "export cache -o output", appliesTo: anyKind,
		text: says("Wrote %d row", rows), json: counts("/rows", rows), effect: hasSameRows(outputFile),
	}, {
		name: "export --redact", line: "export cache --redact", appliesTo: anyKind, text: isRedactedDump,
	}, {
		name: "export playwright", line: "export cache --format playwright",
		appliesTo: func(s *sweptCache) bool { return isInBrowser(s) && isReadable(s) }, text: hasLines(rows),
	}, {
		// A dump has no deleted rows of its own, so recover also gets a small profile to search.
		name: "recover", line: "recover cache --kept PROFILE -o output", appliesTo: hasLog,
		text: byEffect, json: says(`"output":"output"`), effect: queuesEveryWrite,
	}, {
		name: "watch", line: "watch cache --for 1ms", appliesTo: anyKind,
		text: says(" %d pending", pending), json: counts("/pending", pending),
	}}
}
