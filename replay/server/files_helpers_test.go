package server

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"recached/replay"
)

// savedAt is the time being checked, 1,000 ms after the start of 1970.
var savedAt = time.UnixMilli(1000)

// aof returns an append-only file with the given commands, whose arguments are separated by spaces.
func aof(commands ...string) (file string) {
	for _, command := range commands {
		file += ">" + replay.Encode(strings.Fields(command)...)[1:]
	}
	return file
}

// rdb returns a snapshot in the old form, with a string for each "key=value".
func rdb(pairs ...string) string {
	file := string([]byte{0x90 + byte(len(pairs))})
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		file += replay.EncodeEntry(key, replay.Value{Type: "string", Text: value})
	}
	return file
}

// markOfA is a file of marks in which the client A has the mark 5.
const markOfA = "\x91\x92\xa1A\x05"

type folder map[string]string

func (f folder) write(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range f {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// read reads the keys a and b, and those that start with q.
func (f folder) read(t *testing.T) *Files {
	t.Helper()
	files, err := ReadFiles([]string{f.write(t)}, []string{"a", "b"}, []string{"q*"}, savedAt)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// describeKeys gives each key as "key=value", with "@" and its expiry time if it has one, or "key?" if it is unread.
func describeKeys(files *Files) string {
	var parts []string
	for key, value := range files.Server.Keys {
		part := key + "=" + value.Text + strings.Join(value.Items, ",")
		if value.Deadline != 0 {
			part += fmt.Sprint("@", value.Deadline)
		}
		parts = append(parts, part)
	}
	for key := range files.Server.Unread {
		parts = append(parts, key+"?")
	}
	slices.Sort(parts)
	return strings.Join(parts, " ")
}
