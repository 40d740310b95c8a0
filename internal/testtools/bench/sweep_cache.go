//go:build unix

package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"recached/idbdump"
	"recached/internal/testtools/sim"
	"recached/internal/testtools/standin"
	"recached/replay"
)

// The files in a swept cache's folder.
const (
	// cacheFile is the sample, and is never changed. emptyFile has the same object stores, and no rows.
	cacheFile = "cache"
	emptyFile = "empty"
	// targetFile is a copy of one of those two, which a command may change.
	targetFile   = "target"
	outputFile   = "output"
	commandsFile = "commands"
	stateFolder  = "state"
)

// A sweptCache is a sample that has been written to a folder, ready for commands to run on.
type sweptCache struct {
	*sim.Sample
	program, folder, fixtures string
	// cache is nil for a HoldSend outbox.
	cache *replay.Cache
	// pending counts the pending writes or the items, and distinct those that are no copy of another.
	pending, distinct int
	// frames holds the different lost and pending writes, in the order in which they were made.
	frames []string
	// server is the stand-in of the command that is running, if that needs one.
	server *standin.Server
}

func (s *sweep) newSweptCache(sample *sim.Sample, folder string) (*sweptCache, error) {
	fixtures, err := filepath.Abs(filepath.Join(s.root, "fixtures"))
	swept := &sweptCache{Sample: sample, program: s.program, folder: folder, fixtures: fixtures}
	if err := errors.Join(err, os.MkdirAll(folder, 0o700)); err != nil {
		return nil, err
	}
	empty := sample.DB
	for _, store := range sample.DB.Stores {
		empty = empty.With(store.Name, nil)
	}
	if err := errors.Join(swept.writeDump(cacheFile, sample.DB), swept.writeDump(emptyFile, empty)); err != nil {
		return nil, err
	}
	if !replay.IsCache(sample.DB) {
		swept.pending = len(sample.DB.Rows("items"))
		swept.distinct = swept.pending
		return swept, nil
	}
	swept.cache = replay.Load(sample.DB, sim.At)
	if swept.isMobile() {
		fixture := filepath.Join(fixtures, "recorded", "mobile", "recached.db")
		if err := errors.Join(swept.toMobileFile(cacheFile, fixture), swept.toMobileFile(emptyFile, fixture)); err != nil {
			return nil, err
		}
	}
	return swept, swept.listWrites()
}

func (s *sweptCache) path(name string) string { return filepath.Join(s.folder, name) }

func (s *sweptCache) isMobile() bool { return s.cache != nil && s.cache.Platform() == replay.Mobile }

// listWrites counts the writes, and saves their commands as a file for `recached write`.
func (s *sweptCache) listWrites() error {
	for _, lost := range s.DB.Leftovers {
		s.frames = append(s.frames, lost.Value.Data)
	}
	var commands strings.Builder
	for _, position := range s.cache.LogOrder() {
		write := &s.cache.Pending[position]
		s.pending++
		if write.CopyOf >= 0 {
			continue
		}
		s.distinct++
		s.frames = append(s.frames, write.Frame)
		for _, arg := range write.Command {
			commands.WriteString(strconv.Quote(arg) + " ")
		}
		commands.WriteString("\n")
	}
	return os.WriteFile(s.path(commandsFile), []byte(commands.String()), 0o600)
}

func (s *sweptCache) writeDump(name string, db *idbdump.Database) error {
	var dump bytes.Buffer
	if err := idbdump.Write(&dump, db); err != nil {
		return err
	}
	return os.WriteFile(s.path(name), dump.Bytes(), 0o600)
}

// toMobileFile replaces a dump with a SQLite file, by restoring it into a copy of one that a mobile SDK wrote.
func (s *sweptCache) toMobileFile(name, fixture string) error {
	if err := copyFile(fixture, s.path(targetFile)); err != nil {
		return err
	}
	if _, err := s.untimed("restore", targetFile, "--from", name, "--discard-newer", "--yes"); err != nil {
		return err
	}
	return os.Rename(s.path(targetFile), s.path(name))
}

func copyFile(from, to string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, content, 0o600)
}

// untimed runs recached to prepare or check a measurement, and returns its output.
func (s *sweptCache) untimed(args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	command := exec.Command(s.program, args...)
	command.Dir = s.folder
	command.Env = s.environment()
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		return nil, errors.Join(err, errors.New(stderr.String()))
	}
	return output, nil
}

// environment keeps the backups in the cache's own folder.
func (s *sweptCache) environment() []string {
	return slices.Concat(os.Environ(), []string{"XDG_STATE_HOME=" + s.path(stateFolder), "TERM=xterm-256color", "CI="})
}

// read returns the rows of one of the cache's files.
func (s *sweptCache) read(name string) (*idbdump.Database, error) {
	content, err := os.ReadFile(s.path(name))
	if bytes.HasPrefix(content, []byte("SQLite")) {
		content, err = s.untimed("export", name)
	}
	if err != nil {
		return nil, err
	}
	return idbdump.Read(bytes.NewReader(content))
}
