//go:build unix

package cmd_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/rogpeppe/go-internal/testscript"

	"recached/idbdump"
	"recached/internal/files"
	"recached/internal/testtools/sim"
	"recached/internal/testtools/standin"
)

// transcriptCommands returns the commands that a transcript has besides those built into testscript.
func transcriptCommands() map[string]func(*testscript.TestScript, bool, []string) {
	commands := map[string]func(*testscript.TestScript, bool, []string){"says": says}
	add := func(name string, run func(*transcript, []string)) {
		commands[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated {
				ts.Fatalf("%s cannot be negated", name)
			}
			script := ts.Value(transcriptKey{}).(*transcript)
			script.TestScript = ts
			run(script, args)
		}
	}
	for _, name := range []string{"recached", "shell", "exits", "quietly"} {
		add(name, func(s *transcript, args []string) { s.runLine(append([]string{name}, args...)) })
	}

	add("fixture", (*transcript).fixture)
	add("dump", (*transcript).dump)
	add("sql", (*transcript).sql)
	add("damage", (*transcript).damage)
	add("closed-port", (*transcript).closedPort)
	add("server", (*transcript).server)
	add("server-has", (*transcript).serverHas)
	add("save", (*transcript).save)

	add("one-error", (*transcript).oneError)
	add("finds", (*transcript).finds)
	add("holds", (*transcript).holds)
	add("counts", (*transcript).counts)
	add("replays-to", (*transcript).replaysTo)
	add("watch", (*transcript).watch)
	add("unchanged", (*transcript).unchanged)
	return commands
}

// fixture NAME PATH copies a file or folder of fixtures/ to a path, and replaces what was there.
func (s *transcript) fixture(args []string) {
	path := s.MkAbs(args[1])
	s.Check(os.RemoveAll(path))
	s.Check(files.Copy("../fixtures/"+args[0], path))
}

// dump [-undated] FILE ROW... writes a dump from rows in the notation of sim.Parse.
// The dump says that it was captured at sim.At, so that is the time being checked. An undated one is checked now.
func (s *transcript) dump(args []string) {
	capturedAt := sim.At
	if args[0] == "-undated" {
		capturedAt = time.Time{}
		args = args[1:]
	}
	db := sim.Parse(strings.Join(args[1:], "\n"))
	db.CapturedAt = capturedAt
	s.Check(os.WriteFile(s.MkAbs(args[0]), dumpText(db), 0o600))
}

// sql [-keep-open] FILE STATEMENTS changes a SQLite file. With -keep-open it stays open, as in a running app.
func (s *transcript) sql(args []string) {
	if args[0] == "-keep-open" {
		db := openAndRun(s.MkAbs(args[1]), args[2])
		s.Defer(func() { db.Close() })
		return
	}
	s.Check(openAndRun(s.MkAbs(args[0]), args[1]).Close())
}

// damage FILE HOW... changes the bytes of a file, in one of these ways. A text may hold Go's escapes, such as \x00.
//
//	zero                   overwrite every byte with zero
//	keep LENGTH            cut off all but the first bytes
//	xor OFFSET BITS        flip bits of one byte
//	xor-at TEXT BITS       flip bits of the byte at which a text first starts
//	replace OLD NEW        replace every occurrence of a text
//	repeat OFFSET LENGTH   append a copy of some of the file's bytes
func (s *transcript) damage(args []string) {
	path := s.MkAbs(args[0])
	before := must(os.ReadFile(path))
	data := slices.Clone(before)
	switch args[1] {
	case "zero":
		clear(data)
	case "keep":
		data = data[:s.number(args[2])]
	case "xor":
		data = xor(s.number(args[2]), byte(s.number(args[3])))(data)
	case "xor-at":
		data = xorAtText(unescape(args[2]), 0, byte(s.number(args[3])))(data)
	case "replace":
		data = bytes.ReplaceAll(data, []byte(unescape(args[2])), []byte(unescape(args[3])))
	case "repeat":
		data = append(data, data[s.number(args[2]):][:s.number(args[3])]...)
	default:
		s.Fatalf("%q is no way to damage a file", args[1])
	}
	if bytes.Equal(data, before) {
		s.Fatalf("that does not change the file")
	}
	s.Check(os.WriteFile(path, data, 0o600))
}

func unescape(text string) string {
	return must(strconv.Unquote(`"` + strings.ReplaceAll(text, `"`, `\"`) + `"`))
}

// closed-port VARIABLE sets a variable to an address on this computer at which nothing listens.
func (s *transcript) closedPort(args []string) { s.Setenv(args[0], closedPort()) }

// server COMMAND... runs commands on the stand-in server, as another client. Each has spaces between its words, or
// else | if a word has a space. The first use starts the server, and sets $SERVER to its URL.
func (s *transcript) server(commands []string) {
	if s.standIn == nil {
		s.standIn = standin.Start(standin.Options{})
		s.Defer(s.standIn.Close)
		s.Setenv("SERVER", s.standIn.URL)
	}
	for _, command := range commands {
		words := strings.Fields(command)
		if strings.Contains(command, "|") {
			words = strings.Split(command, "|")
		}
		if reply := s.standIn.Do(words...); reply[0] == '-' {
			s.Fatalf("%s: %s", command, reply)
		}
	}
}

// server-has KEY=VALUE... checks the stand-in's keys. An empty value means that the key is absent.
func (s *transcript) serverHas(pairs []string) {
	for _, pair := range pairs {
		key, want, _ := strings.Cut(pair, "=")
		if got := s.standIn.Values()[key]; got != unescape(want) {
			s.Fatalf("the server's %s is %q", key, got)
		}
	}
}

// save FIELD... sets a variable of the same name to each field of the JSON that the last command printed.
func (s *transcript) save(fields []string) {
	var report map[string]any
	s.Check(json.Unmarshal([]byte(s.ReadFile("stdout")), &report))
	for _, field := range fields {
		value, isText := report[field].(string)
		if !isText {
			s.Fatalf("the JSON has no text in %q", field)
		}
		s.Setenv(field, value)
	}
}

// [!] says TEXT... checks that the last command printed each text, on either stream, or that it printed none of them.
// A text may hold Go's escapes, such as \t.
func says(ts *testscript.TestScript, negated bool, texts []string) {
	output := ts.ReadFile("stdout") + ts.ReadFile("stderr")
	for _, text := range texts {
		found := strings.Contains(output, unescape(text))
		if found && negated {
			ts.Fatalf("the output has %q", text)
		}
		if !found && !negated {
			ts.Fatalf("the output lacks %q:\n%.3000s", text, output)
		}
	}
}

// one-error TEXT... checks that the last command printed only one line, on standard error, which has each text.
func (s *transcript) oneError(texts []string) {
	if s.ReadFile("stdout") != "" || strings.Count(s.ReadFile("stderr"), "\n") != 1 {
		s.Fatalf("want one line on standard error, and nothing else")
	}
	says(s.TestScript, false, texts)
}

// finds IDS SOURCE... checks the ids of the errors and warnings, which are joined by commas, or are "nothing".
func (s *transcript) finds(args []string) {
	code := s.runRecached(append([]string{"check", "--json"}, args[1:]...)...)
	var report checkReport
	s.Check(json.Unmarshal([]byte(s.ReadFile("stdout")), &report))
	ids, wantCode := report.problems()
	if len(ids) == 0 {
		ids = []string{"nothing"}
	}
	if strings.Join(ids, ",") != args[0] || code != wantCode {
		s.Fatalf("check found %v, and exited with %d", ids, code)
	}
}

func (s *transcript) export(source []string) *idbdump.Database {
	if s.runRecached(append([]string{"export"}, source...)...) != 0 {
		s.Fatalf("the export failed")
	}
	return must(idbdump.Read(strings.NewReader(s.ReadFile("stdout"))))
}

// holds DUMP SOURCE... checks that a source has exactly the rows of a dump.
func (s *transcript) holds(args []string) {
	s.Check(rowDifference(s.export(args[1:]), readDump(s.MkAbs(args[0]))))
}

// counts NAME=N,... SOURCE... checks how many rows each named object store has.
// The name "problems" stands for the number of things that could not be read.
func (s *transcript) counts(args []string) {
	db := s.export(args[1:])
	for pair := range strings.SplitSeq(args[0], ",") {
		name, want, _ := strings.Cut(pair, "=")
		got := len(db.Rows(name))
		if name == "problems" {
			got = len(db.Problems())
		} else if db.Store(name) == nil {
			s.Fatalf("there is no object store %q", name)
		}
		if got != s.number(want) {
			s.Fatalf("%s: got %d, want %s", name, got, want)
		}
	}
}

// replays-to STATE SOURCE... checks that a source replays to the keys in a recorded *.state.json file.
func (s *transcript) replaysTo(args []string) {
	if s.runRecached(append([]string{"replay", "--json", recordedAt}, args[1:]...)...) != 0 {
		s.Fatalf("the replay failed")
	}
	says(s.TestScript, false, []string{`"complete":true`})
	s.Check(stateDifference(s.ReadFile("stdout"), s.MkAbs(args[0])))
}

// watch PATH... notes every name, byte and time under each path, for "unchanged".
func (s *transcript) watch(paths []string) {
	for _, path := range paths {
		s.fingerprints[filepath.Clean(path)] = fingerprint(s.MkAbs(path))
	}
}

// unchanged PATH... checks that each path is as it was at its last "watch".
func (s *transcript) unchanged(paths []string) {
	for _, path := range paths {
		if fingerprint(s.MkAbs(path)) != s.fingerprints[filepath.Clean(path)] {
			s.Fatalf("%s was changed, or is not watched", path)
		}
	}
}
