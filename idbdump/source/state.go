package source

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"recached/internal/fault"
	"recached/internal/files"
)

// keptSuffix is added to the path of a backup to name its kept folder. A kept folder holds a copy of the browser's
// files from before a change, in which deleted rows can still be found.
const keptSuffix = ".files"

// A stateFolder is the user's own folder for this program:
//
//	backups/NAME.json         the backups that were given no other path
//	backups/NAME.json.files/  their kept folders
//	targets/NAME.json.target  which cache each of those backups was made of
//	kept/HASH                 for one store, a list of its kept folders, one a line
//	discarded                 a hash of each pending write that a change has removed on purpose
type stateFolder struct {
	path string
	// err is set if the user has no home folder. There is then no state folder either.
	err error
}

func findStateFolder(getenv func(string) string) stateFolder {
	if state := getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return stateFolder{path: filepath.Join(state, "recached")}
	}
	homeVariable := "HOME"
	inHome := ".local/state"
	switch runtime.GOOS {
	case "darwin":
		inHome = "Library/Application Support"
	case "windows":
		homeVariable = "USERPROFILE"
		inHome = "AppData/Local"
	}
	home := getenv(homeVariable)
	if home == "" {
		return stateFolder{err: fmt.Errorf("$%s is not defined", homeVariable)}
	}
	return stateFolder{path: filepath.Join(home, inHome, "recached")}
}

func (s stateFolder) backups() (string, error) { return filepath.Join(s.path, "backups"), s.err }

// makeFolderFor creates the folder that path lies in, but only inside the state folder.
func (s stateFolder) makeFolderFor(path string) error {
	if s.err == nil && files.Inside(path, s.path) {
		return os.MkdirAll(filepath.Dir(path), 0o700)
	}
	return nil
}

const backupTimeLayout = "20060102T150405Z"

var unsafeInFileName = regexp.MustCompile(`[^\w.]+`)

// DefaultBackup returns a new path in the user's state folder for a backup of c.
// The file's name has the time, the host, the action (such as "repair") and four random characters.
func DefaultBackup(c *Cache, action string) (string, error) {
	backups, err := c.found.state.backups()
	if err != nil {
		return "", fault.Errorf(ErrNeedsOtherBackup, "find a folder for the backup: %w", err)
	}
	now := c.found.query.Now().UTC().Format(backupTimeLayout)
	_, host, _ := strings.Cut(c.Origin, "://")
	subject := unsafeInFileName.ReplaceAllString(cmp.Or(host, c.Name), "-")
	name := fmt.Sprintf("%s-%.60s-%s-%.4s.json", now, subject, action, strings.ToLower(rand.Text()))
	return filepath.Join(backups, name), nil
}

// keptList returns the path of the file that lists a store's kept folders.
func (s stateFolder) keptList(store string) string {
	hash := sha256.Sum256([]byte(files.Resolve(store)))
	return filepath.Join(s.path, "kept", fmt.Sprintf("%.8x", hash))
}

// rememberKept adds a folder to the store's list, so that a search for deleted rows finds it unasked.
// A failure is ignored, since the user is also told where the folder is.
func (s stateFolder) rememberKept(store, kept string) {
	if s.err == nil {
		_ = s.appendLine(s.keptList(store), files.Resolve(kept))
	}
}

// appendLine adds a line to a file in the state folder, which it creates if need be.
func (s stateFolder) appendLine(path, line string) error {
	if err := s.makeFolderFor(path); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, line)
	return errors.Join(err, file.Close())
}

// keptFolders returns the kept folders of a store that still exist, oldest first.
func (s stateFolder) keptFolders(store string) (kept []string) {
	if s.err != nil {
		return nil
	}
	lines, _ := os.ReadFile(s.keptList(store)) // most stores have no list
	for line := range strings.Lines(string(lines)) {
		folder := strings.TrimSuffix(line, "\n")
		if files.Exists(folder) {
			kept = append(kept, folder)
		}
	}
	return kept
}
