package cmd

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"recached/cmd/internal/report"
	"recached/inspect"
	"recached/internal/words"
	"recached/replay"
	"recached/replay/server"
)

// A serverView is what was found out about the server, and what was not.
type serverView struct {
	replay.Server
	report report.Server
	// unknown has a message for each thing that was asked for and could not be read.
	unknown []string
}

func (v *serverView) useVersionFlag(version string) (err error) {
	if version == "" {
		return nil
	}
	v.Version, err = replay.ParseServerVersion(version)
	if err != nil {
		return usageError("--server-version: %w", err)
	}
	v.report.VersionFrom = "flag"
	return nil
}

// useToldVersion takes the version that a running server has given, if it has.
func (v *serverView) useToldVersion(version string) {
	if version == "" {
		return
	}
	told, err := replay.ParseServerVersion(version)
	if err != nil {
		v.note("The server gives its version as %s, which this build cannot place.", words.Quote(version))
		return
	}
	if v.Version.Name != "" && v.Version.Name != told.Name {
		v.note("The server says that it is version %s, so that is used in place of %s.", told.Name, v.Version.Name)
	}
	v.Version = told
	v.report.VersionFrom = "server"
}

func (v *serverView) note(format string, args ...any) {
	v.report.Notes = append(v.report.Notes, fmt.Sprintf(format, args...))
}

func (v *serverView) readFiles(flags *serverFlags, cache *replay.Cache) error {
	if len(flags.files) == 0 {
		return nil
	}
	files, err := server.ReadFiles(flags.files, inspect.KnownKeys(cache), flags.liveQueries, cache.At)
	if errors.Is(err, server.ErrSeveralFiles) {
		return usageError("--server-files: %w. Name the right files, with one --server-files for each.", err)
	}
	if err != nil {
		return fmt.Errorf("--server-files: %w", err)
	}
	v.Marks = files.Server.Marks
	v.report.Files = files.Paths
	v.report.Notes = files.Notes
	v.unknown = files.Damage
	if flags.url != "" || flags.stateFile != "" {
		return nil
	}
	v.report.Notes = append(v.report.Notes, files.KeyNotes...)
	if files.Server.Keys != nil {
		v.Keys = files.Server.Keys
		v.report.KeysFrom = "files"
		v.noteUnread(files.WhyUnread)
	}
	return nil
}

func (v *serverView) readRunning(ctx context.Context, flags *serverFlags, cache *replay.Cache) error {
	conn, err := flags.dial(ctx, cache.DB.Origin)
	if err != nil {
		return err
	}
	defer conn.Close()
	version, err := conn.Version(ctx)
	if err != nil {
		return err
	}
	v.useToldVersion(version)
	keys, err := conn.Read(ctx, inspect.KnownKeys(cache), flags.liveQueries, cache.At)
	if err != nil {
		return err
	}
	v.Keys = keys.State
	v.report.Address = server.Address(flags.url)
	v.report.KeysFrom = "server"
	whyUnread := map[string]string{}
	for key := range keys.Refused {
		whyUnread[key] = "the server refused the read, as it does outside a token's scope"
	}
	v.noteUnread(whyUnread)
	if len(keys.Unlisted) > 0 {
		v.report.Unlisted = keys.Unlisted
		v.unknown = append(v.unknown, fmt.Sprintf("the server would not list its keys for %s, as when it uses tokens; "+
			"the keys that this cache names were read, but any that only the server has were not seen",
			words.Some(keys.Unlisted)))
	}
	return nil
}

// notePlaceholders keeps the made-up keys of a redacted dump from counting as keys that the server lacks.
func (v *serverView) notePlaceholders(cache *replay.Cache) {
	if v.Keys == nil {
		return
	}
	whyUnread := map[string]string{}
	for _, key := range inspect.PlaceholderKeys(cache) {
		if v.Keys.Lookup(key) == nil && !v.Unread[key] {
			whyUnread[key] = "the dump is redacted, so the real key is not known"
		}
	}
	v.noteUnread(whyUnread)
}

// noteUnread records the keys whose value on the server is not known, with one message for each reason.
func (v *serverView) noteUnread(whyUnread map[string]string) {
	if v.Unread == nil {
		v.Unread = map[string]bool{}
	}
	keysByReason := map[string][]string{}
	for _, key := range slices.Sorted(maps.Keys(whyUnread)) {
		v.Unread[key] = true
		v.report.UnreadKeys = append(v.report.UnreadKeys, replay.Bytes(key))
		keysByReason[whyUnread[key]] = append(keysByReason[whyUnread[key]], key)
	}
	for _, reason := range slices.Sorted(maps.Keys(keysByReason)) {
		v.unknown = append(v.unknown, fmt.Sprintf("the server's value of %s is not known: %s",
			words.Some(keysByReason[reason]), reason))
	}
}

// addTo puts what was and was not found out into a report's header.
func (v *serverView) addTo(header *report.Header) {
	v.report.Version = v.Version.Name
	v.report.MarksKnown = v.Marks != nil
	header.Server = &v.report
	header.Unknown = slices.Concat(header.Unknown, v.unknown)
	header.Complete = header.Complete && len(v.unknown) == 0
}
