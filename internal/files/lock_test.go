package files_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"recached/internal/files"
)

// holdIn makes the test binary hold a lock and a temporary folder in the folder that it names.
const holdIn = "RECACHED_TEST_HOLD_IN"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestMain(m *testing.M) {
	dir := os.Getenv(holdIn)
	if dir == "" {
		os.Exit(m.Run())
	}
	_, remove, err := files.MakeTempDir(dir)
	if err != nil {
		panic(err)
	}
	defer remove()
	err = files.Create(filepath.Join(dir, "backup.json"), func(w io.Writer) error {
		must(io.WriteString(w, "half"))
		fmt.Println("holding")
		_, err := io.ReadAll(os.Stdin)
		return err
	})
	panic(err)
}

func TestAKilledHolderLeavesNoLockAndNoHalfWrittenFile(t *testing.T) {
	dir := t.TempDir()
	backup, usersOwn := filepath.Join(dir, "backup.json"), filepath.Join(dir, "recached-dump.json")
	if err := os.WriteFile(usersOwn, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	holder := exec.Command(must(os.Executable()))
	holder.Env = append(os.Environ(), holdIn+"="+dir)
	defer must(holder.StdinPipe()).Close()
	out := must(holder.StdoutPipe())
	if err := holder.Start(); err != nil {
		t.Fatal(err)
	}
	must(bufio.NewReader(out).ReadString('\n'))

	files.RemoveAbandoned(dir)
	if _, err := files.Acquire(backup); !errors.Is(err, files.ErrHeld) || !files.LockIsHeld(backup) {
		t.Errorf("beside a living holder, Acquire gave %v", err)
	}
	if left := must(os.ReadDir(dir)); len(left) != 5 {
		t.Errorf("a living holder's files were removed: %v", left)
	}

	_ = holder.Process.Kill()
	_ = holder.Wait()
	if files.LockIsHeld(backup) || files.Exists(backup) {
		t.Error("the lock outlived its holder, or half a file has its final name")
	}
	files.RemoveAbandoned(dir)
	if left := must(os.ReadDir(dir)); len(left) != 1 || !files.Exists(usersOwn) {
		t.Errorf("the folder holds %v, want only the user's file", left)
	}
}

// Each release removes the lock's file, which must not let two holders in.
func TestALockHasOneHolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "store")
	var holders, turns atomic.Int32
	var workers sync.WaitGroup
	for range 8 {
		workers.Go(func() {
			for range 300 {
				lock, err := files.Acquire(path)
				if err != nil {
					continue
				}
				if holders.Add(1) > 1 || !files.LockIsHeld(path) {
					t.Error("the lock is not exclusive")
				}
				turns.Add(1)
				holders.Add(-1)
				lock.Release()
			}
		})
	}
	workers.Wait()
	if turns.Load() < 300 {
		t.Errorf("the lock was taken only %d times", turns.Load())
	}
}

func TestCreateNeverOverwrites(t *testing.T) {
	path := filepath.Join(t.TempDir(), "backup.json")
	create := func(text string) error {
		return files.Create(path, func(w io.Writer) error {
			_, err := io.WriteString(w, text)
			return err
		})
	}
	if first, second := create("first"), create("second"); first != nil || !errors.Is(second, fs.ErrExist) {
		t.Errorf("got %v and %v", first, second)
	}
	if text := must(os.ReadFile(path)); string(text) != "first" {
		t.Errorf("the file holds %q", text)
	}
}
