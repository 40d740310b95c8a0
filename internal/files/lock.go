package files

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// Whoever writes PATH holds a lock on PATH.recached-lock, and keeps unfinished work in
// PATH.recached-tmp. The system releases the lock when its holder dies, so unfinished work whose
// lock is free has been abandoned.
const (
	lockSuffix = ".recached-lock"
	tempSuffix = ".recached-tmp"
)

// lockPatience outlasts another process that is only testing the lock.
const lockPatience = 250 * time.Millisecond

// ErrHeld means that another process holds the lock.
var ErrHeld = errors.New("another recached process is changing it")

// ErrNoLocks means that the file system cannot lock, as some network shares cannot.
var ErrNoLocks = errors.New("its file system has no locks")

// A Lock is the right to write one path.
type Lock struct {
	path string
	file *flock.Flock
}

// Acquire takes the lock on a path, or fails with [ErrHeld]. It removes what an earlier holder abandoned.
func Acquire(path string) (*Lock, error) {
	deadline := time.Now().Add(lockPatience)
	for {
		lock, err := tryAcquire(Resolve(path))
		if !errors.Is(err, ErrHeld) || time.Now().After(deadline) {
			return lock, err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// AcquireIfPossible is [Acquire] for work that destroys nothing, and so may go on where the file system has no locks.
func AcquireIfPossible(path string) (*Lock, error) {
	lock, err := Acquire(path)
	if errors.Is(err, ErrNoLocks) {
		path = Resolve(path)
		return &Lock{path: path, file: flock.New(path + lockSuffix)}, os.RemoveAll(path + tempSuffix)
	}
	return lock, err
}

func tryAcquire(path string) (*Lock, error) {
	// Anyone may read the empty file, so that one left by a run under sudo locks nobody out.
	file := flock.New(path+lockSuffix, flock.SetPermissions(0o644))
	taken, err := file.TryLock()
	if errors.Is(err, syscall.ENOLCK) || errors.Is(err, errors.ErrUnsupported) {
		os.Remove(file.Path())
		return nil, ErrNoLocks
	}
	if err != nil {
		return nil, err
	}
	if !taken {
		return nil, ErrHeld
	}
	// The last holder may have removed the file after it was opened here, and then it guards nothing.
	opened, err := file.Stat()
	named, missing := os.Stat(file.Path())
	if err != nil || missing != nil || !os.SameFile(opened, named) {
		return nil, errors.Join(ErrHeld, file.Unlock())
	}
	lock := &Lock{path: path, file: file}
	if err := os.RemoveAll(lock.Temp()); err != nil {
		lock.Release()
		return nil, err
	}
	return lock, nil
}

// Temp returns the path for the holder's unfinished work.
func (l *Lock) Temp() string { return l.path + tempSuffix }

// Release removes the unfinished work and the lock's file. What it cannot remove is left for [RemoveAbandoned].
func (l *Lock) Release() {
	os.RemoveAll(l.Temp())
	stillThere := os.Remove(l.file.Path()) != nil
	_ = l.file.Unlock() // the lock also ends with the process
	if stillThere {
		os.Remove(l.file.Path()) // Windows removes only a file that nobody has open
	}
}

// LockIsHeld reports whether a process holds the lock on a path. It creates nothing.
func LockIsHeld(path string) bool {
	file := flock.New(Resolve(path)+lockSuffix, flock.SetFlag(os.O_RDONLY))
	defer file.Close()
	free, err := file.TryRLock()
	return err == nil && !free
}

// PathOfLock returns the path that a lock file guards, if name is one.
func PathOfLock(name string) (path string, isLock bool) { return strings.CutSuffix(name, lockSuffix) }

// IsUnfinished reports whether a path is some process's unfinished work.
func IsUnfinished(path string) bool { return strings.HasSuffix(path, tempSuffix) }

// RemoveAbandoned removes from a folder the locks and the unfinished work of processes that were killed.
func RemoveAbandoned(dir string) {
	entries, _ := os.ReadDir(dir) // a folder that cannot be listed holds nothing of ours
	for _, entry := range entries {
		name, ours := PathOfLock(entry.Name())
		if !ours {
			name, ours = strings.CutSuffix(name, tempSuffix)
		}
		if !ours || !entry.IsDir() && !entry.Type().IsRegular() {
			continue
		}
		if lock, err := tryAcquire(filepath.Join(dir, name)); err == nil {
			lock.Release()
		}
	}
}

// MakeTempDir makes a private folder in parent, or in the temporary folder if parent is empty.
// If this process is killed before it calls remove, [RemoveAbandoned] removes the folder.
func MakeTempDir(parent string) (dir string, remove func(), _ error) {
	if parent == "" {
		parent = os.TempDir()
	}
	lock, err := AcquireIfPossible(filepath.Join(parent, "recached-"+strings.ToLower(rand.Text()[:10])))
	if err != nil {
		return "", nil, err
	}
	if err := os.Mkdir(lock.Temp(), 0o700); err != nil {
		lock.Release()
		return "", nil, err
	}
	return lock.Temp(), lock.Release, nil
}
