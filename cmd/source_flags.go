package cmd

import (
	"slices"

	"github.com/spf13/cobra"
)

// noProfileFolder is the value that the flag parser gives --profile unless it is written as --profile=DIR.
// In "--profile DIR", DIR then arrives as an ordinary argument.
const noProfileFolder = "*"

// A location is where the user said to look for a cache: a path, or the address of a running browser.
type location struct{ path, cdp string }

// isNamed is false if the user named no location, which means to search the installed browsers.
func (l location) isNamed() bool { return l != location{} }

// sourceFlags are the flags that choose a cache, and say how to read it.
type sourceFlags struct {
	origin, database string
	cdpProfile       string
	at, until        timeFlag
	kinds            kinds
	// databaseIsOptional accepts a cache of any name if none has the name that --database gives. restore sets it to
	// read its dump, because its --database is meant for the target.
	databaseIsOptional bool
	// allFiles is set by list and triage, which must miss no cache and choose none.
	allFiles bool
	// allDatabases is set by list --databases.
	allDatabases bool
	// fromFlags are the locations that --profile and --cdp gave.
	fromFlags []flagLocation
}

func newSourceFlags() *sourceFlags { return &sourceFlags{kinds: newKinds()} }

// A flagLocation remembers where a flag stood among the arguments, since the order of diff's two sources matters.
type flagLocation struct {
	location
	argsBefore int
}

// A locationFlag is a flag that calls a function each time that it is given.
type locationFlag func(value string)

func (f locationFlag) Set(value string) error {
	if value == "" {
		return usageError("it is empty; is a variable unset?")
	}
	f(value)
	return nil
}

func (locationFlag) String() string { return "" }
func (locationFlag) Type() string   { return "" }

func (s *sourceFlags) register(command *cobra.Command) {
	flags := command.Flags()
	add := func(l location) {
		s.fromFlags = append(s.fromFlags, flagLocation{location: l, argsBefore: flags.NArg()})
	}
	addProfile := func(dir string) {
		if dir == noProfileFolder {
			dir = ""
		}
		add(location{path: dir})
	}
	addBrowser := func(address string) { add(location{cdp: address}) }
	profile := flags.VarPF(locationFlag(addProfile), "profile", "",
		"use the browser profile whose folder follows this flag; with no folder, search the installed browsers")
	profile.NoOptDefVal = noProfileFolder
	flags.Var(locationFlag(addBrowser), "cdp", "a running browser's debugging `URL` or port")
	flags.StringVar(&s.cdpProfile, "cdp-profile", "", "with --cdp, the `folder` of the profile to use, such as Default")
	s.registerChoice(command)
}

// registerChoice adds only the flags that choose among the caches of a location, and the clock.
func (s *sourceFlags) registerChoice(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&s.origin, "origin", "", "the app's `origin`, if several have a cache")
	flags.StringVar(&s.database, "database", "", "the database's `name`, if it is not recached")
	flags.Var(&s.at, "at", "work as if it were this time: RFC 3339, Unix ms, or an offset such as +1h")
}

// takeFirstArgument returns the argument that a command has before its source, and the other arguments.
// In "--profile DIR KEY" that is KEY, since DIR belongs to the flag.
func (s *sourceFlags) takeFirstArgument(args []string) (first string, others []string) {
	position := 0
	if len(args) > 1 && slices.Contains(s.fromFlags, flagLocation{argsBefore: 0}) {
		position = 1
	}
	for i := range s.fromFlags {
		if s.fromFlags[i].argsBefore > position {
			s.fromFlags[i].argsBefore--
		}
	}
	return args[position], slices.Delete(slices.Clone(args), position, position+1)
}

// location returns the location that a command with one source was given.
func (s *sourceFlags) location(args []string) (location, error) {
	locations, err := s.locations(args, 1)
	if err != nil {
		return location{}, err
	}
	return locations[0], nil
}

// locations returns the locations on the command line, in order. It fails unless there are exactly as many as wanted.
func (s *sourceFlags) locations(args []string, wanted int) ([]location, error) {
	if slices.Contains(args, "") {
		return nil, usageError("a source is empty; is a variable unset?")
	}
	locations := s.inOrder(args)
	// "--profile DIR" adds two locations: an empty one for the flag, and DIR. Drop the surplus empty ones.
	for len(locations) > wanted && slices.Contains(locations, location{}) {
		i := slices.Index(locations, location{})
		locations = slices.Delete(locations, i, i+1)
	}
	if len(locations) == 0 && wanted == 1 {
		locations = []location{{}}
	}
	if len(locations) != wanted {
		sources := [...]string{1: "one source", 2: "two sources"}[wanted]
		return nil, usageError("this command takes %s, not %d. Put quotes around a path that has spaces.",
			sources, len(locations))
	}
	if s.cdpProfile != "" && !slices.ContainsFunc(locations, func(l location) bool { return l.cdp != "" }) {
		return nil, usageError("--cdp-profile works only with --cdp. " +
			"To read a profile's files, give its folder as the source.")
	}
	return locations, nil
}

// inOrder merges the locations from flags with those from arguments, in the order in which they were typed.
func (s *sourceFlags) inOrder(args []string) (locations []location) {
	for i := range len(args) + 1 {
		for _, flag := range s.fromFlags {
			if flag.argsBefore == i {
				locations = append(locations, flag.location)
			}
		}
		if i < len(args) {
			locations = append(locations, location{path: args[i]})
		}
	}
	return locations
}
