package cmd

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestEveryHelpTopicPrintsWithinEightyColumns(t *testing.T) {
	t.Parallel()
	seen := map[string]bool{}
	for _, page := range helpTopics() {
		if seen[page.Name] {
			t.Errorf("there are two topics named %s", page.Name)
		}
		seen[page.Name] = true
		output := runWith(t, Environment{}, exitDone, "help", page.Name)
		if !strings.HasPrefix(output, page.Name+": ") {
			t.Errorf("help %s shows something else:\n%s", page.Name, output)
		}
		checkWidth(t, page.Name, output)
	}
}

func TestEveryCommandsHelpPrintsWithinEightyColumns(t *testing.T) {
	t.Parallel()
	root := Root()
	checkWidth(t, root.Name(), root.Long)
	for _, command := range root.Commands() {
		output := runWith(t, Environment{}, exitDone, "help", command.Name())
		if viaFlag := runWith(t, Environment{}, exitDone, command.Name(), "--help"); output != viaFlag {
			t.Errorf("help %s and --help differ:\n%s\n%s", command.Name(), output, viaFlag)
		}
		checkWidth(t, command.Name(), command.Long)
	}
}

func checkWidth(t *testing.T, name, text string) {
	t.Helper()
	for line := range strings.SplitSeq(text, "\n") {
		if utf8.RuneCountInString(line) > 80 {
			t.Errorf("a line in the help on %s is too long: %s", name, line)
		}
	}
}

func TestHelpLooksUpAWordOfTheGlossary(t *testing.T) {
	t.Parallel()
	for _, term := range []string{"client", "wire id", "Wire-ID", "tab", "epoch", "log", "outbox", "snapshot"} {
		output := runWith(t, Environment{}, exitDone, append([]string{"help"}, strings.Fields(term)...)...)
		if want := "\n  " + strings.ToLower(strings.ReplaceAll(term, "-", " ")) + "  "; !strings.Contains(output, want) {
			t.Errorf("help %s printed:\n%s", term, output)
		}
	}
}

func TestHelpSuggestsWhatWasMeant(t *testing.T) {
	t.Parallel()
	for typed, want := range map[string]string{
		"glos":    "Did you mean glossary?",
		"repairr": "Did you mean repair?",
		"xyzzy-1": "`recached help findings`",
	} {
		if output := runWith(t, Environment{}, exitUsage, "help", typed); !strings.Contains(output, want) {
			t.Errorf("help %s printed %s, want %s", typed, output, want)
		}
	}
}

func TestTheShellCompletesHelpTopics(t *testing.T) {
	t.Parallel()
	output := runWith(t, Environment{}, exitDone, "__complete", "help", "gl")
	if !strings.HasPrefix(output, "glossary\t") || strings.Contains(output, "findings") {
		t.Errorf("got %s", output)
	}
}
