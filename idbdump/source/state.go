package source

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"

	"recached/internal/files"
)

// keptSuffix turns the path of a backup into that of the store directories kept with it.
const keptSuffix = ".files"

func stateFolder() (string, error) {
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "recached"), nil
	}
	home, err := os.UserHomeDir()
	within := map[string]string{"darwin": "Library/Application Support", "windows": "AppData/Local"}[runtime.GOOS]
	return filepath.Join(home, cmp.Or(within, ".local/state"), "recached"), err
}

func backupsFolder() (string, error) {
	state, err := stateFolder()
	return filepath.Join(state, "backups"), err
}

// makeStateFolder creates the folder for path, if path lies in the user's state folder.
func makeStateFolder(path string) error {
	if state, err := stateFolder(); err == nil && files.Inside(path, state) {
		return os.MkdirAll(filepath.Dir(path), 0o700)
	}
	return nil
}

// DefaultBackup returns a new path in the user's state folder for a backup of c before an action.
func DefaultBackup(c *Cache, action string) (string, error) {
	backups, err := backupsFolder()
	if err != nil {
		return "", fmt.Errorf("find a folder for the backup: %w; give --backup FILE", err)
	}
	_, host, _ := strings.Cut(c.Origin, "://")
	about := regexp.MustCompile(`[^\w.]+`).ReplaceAllString(cmp.Or(host, c.Name), "-")
	name := fmt.Sprintf("%s-%.60s-%s-%.4s.json", time.Now().UTC().Format("20060102T150405Z"), about, action, strings.ToLower(rand.Text()))
	return filepath.Join(backups, name), nil
}

// keptIndex is the file that lists, one a line, the directories that changes kept for a store.
func keptIndex(store string) (string, error) {
	state, err := stateFolder()
	return filepath.Join(state, "kept", fmt.Sprintf("%.8x", sha256.Sum256([]byte(files.Resolve(store))))), err
}

// rememberKept is a convenience only, so it fails silently: the report names the directory too.
func rememberKept(store, kept string) {
	index, err := keptIndex(store)
	if err != nil || makeStateFolder(index) != nil {
		return
	}
	if file, err := os.OpenFile(index, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		fmt.Fprintln(file, files.Resolve(kept))
		file.Close()
	}
}

// keptFor returns the kept directories of a store that still exist, oldest first.
func keptFor(store string) (kept []string) {
	index, err := keptIndex(store)
	if err != nil {
		return nil
	}
	lines, _ := os.ReadFile(index) // most stores have none
	for line := range strings.Lines(string(lines)) {
		if dir := strings.TrimSuffix(line, "\n"); files.Exists(dir) {
			kept = append(kept, dir)
		}
	}
	return kept
}
