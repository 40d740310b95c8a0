package source

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// discardedList returns the path of the file that has a hash of each write that the user has discarded.
// A hash tells nothing of the write's content, so the list may outlive the backups.
func (s stateFolder) discardedList() string { return filepath.Join(s.path, "discarded") }

func hashOf(write string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(write))) }

// RememberDiscarded notes in the user's state folder that some pending writes were removed on purpose.
// They can still lie in the browser's files, where they look just like lost ones.
func (c *Cache) RememberDiscarded(writes []string) error {
	state := c.found.state
	if len(writes) == 0 {
		return nil
	}
	if state.err != nil {
		return state.err
	}
	hashes := make([]string, len(writes))
	for i, write := range writes {
		hashes[i] = hashOf(write)
	}
	return state.appendLine(state.discardedList(), strings.Join(hashes, "\n"))
}

// Discarded returns a test for whether a write was ever passed to [Cache.RememberDiscarded] by this user.
func (c *Cache) Discarded() (func(write string) bool, error) {
	isListed := map[string]bool{}
	if state := c.found.state; state.err == nil {
		list, err := os.ReadFile(state.discardedList())
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for hash := range strings.FieldsSeq(string(list)) {
			isListed[hash] = true
		}
	}
	return func(write string) bool { return len(isListed) > 0 && isListed[hashOf(write)] }, nil
}
