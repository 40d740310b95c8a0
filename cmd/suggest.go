package cmd

import (
	"cmp"
	"slices"
	"strings"

	"recached/cmd/internal/view"
)

// command returns a command line that runs one of our commands on the same cache, with more arguments.
func (in *input) command(name string, args ...string) string {
	return view.ShellLine(slices.Concat([]string{"recached", name}, in.sourceArgs(), args)...)
}

// sourceArgs returns the arguments that choose this cache again.
func (in *input) sourceArgs() []string {
	var args []string
	path := cmp.Or(in.location.path, in.cache.Path)
	isLive := in.location.cdp != ""
	switch {
	case isLive:
		args = append(args, "--cdp", in.location.cdp)
	case path != "-" && strings.HasPrefix(path, "-"): // it would be taken for a flag
		args = append(args, "./"+path)
	default:
		args = append(args, path)
	}
	switch {
	case isLive && in.cache.Profile != "":
		args = append(args, "--cdp-profile", in.cache.Profile, "--origin", in.cache.LabelInProfile())
	case isLive || in.origin != "":
		args = append(args, "--origin", in.cache.Label())
	}
	if in.database != "" {
		args = append(args, "--database", in.database)
	}
	return args
}

// changeCommand is [input.command] for a command that changes the cache. It adds the flags that this source needs.
func (in *input) changeCommand(name string, args ...string) string {
	if len(in.db.Problems()) > 0 {
		args = append(args, "--drop-unreadable")
	}
	switch {
	case in.cache.Writable:
	case in.cache.Origin == "": // it is not from a browser, so a script could not be pasted anywhere
		args = append(args, "-o", "repaired.json")
	default:
		args = append(args, "--script")
	}
	return in.command(name, args...)
}
