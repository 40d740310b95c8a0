package files

import (
	"cmp"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// A process that writes PATH holds a lock on PATH.recached-lock, and keeps its unfinished work in
// PATH.recached-tmp. The system releases a lock when its process dies. So if the lock is free,
// any unfinished work was left by a killed process, and can be removed.
const (
	lockSuffix = ".recached-lock"
	tempSuffix = ".recached-tmp"
)

const (
	// lockWait is how long Acquire keeps trying. Another process takes the lock for a moment just to test it.
	lockWait       = 250 * time.Millisecond
	lockRetryDelay = 10 * time.Millisecond
)

// ErrHeld means that another process holds the lock.
var ErrHeld = errors.New("another recached process is changing it")

// ErrNoLocks means that the file system cannot lock, as some network shares cannot.
var ErrNoLocks = errors.New("its file system has no locks")

// A Lock is the right to write one path.
type Lock struct {
	path string
	file *flock.Flock
}

// Acquire takes the lock on a path, or fails with [ErrHeld]. It removes a killed holder's unfinished work.
func Acquire(path string) (*Lock, error) {
	deadline := time.Now().Add(lockWait)
	for {
		lock, err := tryAcquire(Resolve(path))
		if !errors.Is(err, ErrHeld) || time.Now().After(deadline) {
			return lock, err
		}
		time.Sleep(lockRetryDelay)
	}
}

// AcquireIfPossible is like [Acquire], but goes on without a lock if the file system cannot lock files. Two processes
// may then work at once, so use it only for work that overwrites nothing.
func AcquireIfPossible(path string) (*Lock, error) {
	lock, err := Acquire(path)
	if errors.Is(err, ErrNoLocks) {
		path = Resolve(path)
		return &Lock{path: path, file: flock.New(path + lockSuffix)}, os.RemoveAll(path + tempSuffix)
	}
	return lock, err
}

func tryAcquire(path string) (*Lock, error) {
	// The empty lock file is readable by everyone, so that a user can still lock one that a run under sudo left.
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
	// The last holder may have removed the lock file after we opened it. Our lock would then be
	// on a file that no other process can see, so check that the path still leads to it.
	opened, err := file.Stat()
	atPath, pathErr := os.Stat(file.Path())
	if err != nil || pathErr != nil || !os.SameFile(opened, atPath) {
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

// PathOfLock returns the path that a lock file is for, if name is that of a lock file.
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
	name := "recached-" + strings.ToLower(rand.Text()[:10])
	lock, err := AcquireIfPossible(filepath.Join(cmp.Or(parent, os.TempDir()), name))
	if err != nil {
		return "", nil, err
	}
	if err := os.Mkdir(lock.Temp(), 0o700); err != nil {
		lock.Release()
		return "", nil, err
	}
	return lock.Temp(), lock.Release, nil
}
