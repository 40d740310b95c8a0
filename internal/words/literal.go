package words

import "strings"

// Literal doubles each backslash in the user's data. Output shows a control character as an escape such as \n,
// and a backslash that is really followed by an n must not look the same.
func Literal(text string) string { return strings.ReplaceAll(text, `\`, `\\`) }

func inQuotes(text string) string { return `"` + strings.ReplaceAll(Literal(text), `"`, `\"`) + `"` }

// Part is [Literal] for one of several texts that are shown in a row. It adds quotes where the text's ends could not
// be seen without them, as when it holds the separator.
func Part(text, separator string) string {
	isClear := text != "" && text[0] != '"' && text == strings.TrimSpace(text) && !strings.Contains(text, separator)
	if isClear {
		return Literal(text)
	}
	return inQuotes(text)
}

// Quote puts a key or another name from the user's data in double quotes, and shortens a long one.
func Quote(name string) string { return inQuotes(Clip(name, maxNameLength)) }

// Command joins a command's name and arguments with spaces, and shortens a long result.
func Command(args []string) string {
	var parts []string
	for i, arg := range args[:min(len(args), maxCommandLength)] {
		parts = append(parts, Argument(args[0], i, len(args), Clip(arg, maxCommandLength)))
	}
	return Clip(strings.Join(parts, " "), maxCommandLength)
}

// Joined is [Command] without its quotes and escapes, for a field of JSON.
func Joined(args []string) string { return Clip(strings.Join(args, " "), maxCommandLength) }

// Argument shows the argument at a position in a command, whose name is at position 0 and counts in its length.
// If the command ends in its only value, that needs no quotes, which keeps sentences and documents easy to read.
func Argument(name string, position, length int, text string) string {
	valuePosition := -1
	switch name {
	case "SET", "JMERGE":
		valuePosition = 2
	case "JSET":
		valuePosition = 3
	}
	isLast := position == length-1
	if isLast && position == valuePosition {
		return Literal(text)
	}
	return Part(text, " ")
}
