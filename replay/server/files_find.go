package server

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"recached/replay/internal/pack"
)

// A fileKind is one of the files that a server keeps. They are read in this order.
type fileKind int

const (
	marksFile fileKind = iota
	refusalsFile
	snapshotFile
	appendOnlyFile
	fileKinds
	notAServerFile fileKind = -1
)

var fileExtensions = [fileKinds]string{".dedup", ".dedup-refusals", ".rdb", ".aof"}

func (k fileKind) String() string {
	return [fileKinds]string{"file of marks", "file of refusals", "snapshot", "append-only file"}[k]
}

// ErrSeveralFiles is wrapped by the error for two files of one kind, which would be from different servers or times.
var ErrSeveralFiles = errors.New("a server has only one")

// findFiles returns the path of the file of each kind, or "" where there is none.
func findFiles(paths []string) (found [fileKinds]string, err error) {
	for _, path := range paths {
		candidates, err := candidatesIn(path)
		if err != nil {
			return found, err
		}
		for kind, files := range candidates {
			if found[kind] != "" && !slices.Contains(files, found[kind]) {
				files = append(files, found[kind])
			}
			if len(files) > 1 {
				return found, fmt.Errorf("%s could each be the server's %s, and %w",
					strings.Join(files, " and "), fileKind(kind), ErrSeveralFiles)
			}
			if len(files) == 1 {
				found[kind] = files[0]
			}
		}
	}
	return found, nil
}

// candidatesIn sorts the files of a folder, or a single file, by their kind.
func candidatesIn(path string) (candidates [fileKinds][]string, err error) {
	files, err := filesIn(filepath.Clean(path))
	if err != nil {
		return candidates, err
	}
	count := 0
	for _, file := range files {
		kind := kindOfFile(file)
		if kind != notAServerFile {
			candidates[kind] = append(candidates[kind], file)
			count++
		}
	}
	if count == 0 {
		return candidates, fmt.Errorf("%s holds none of a Recached server's files: its marks (recached.dedup), "+
			"its snapshot (recached.rdb) or its append-only file", path)
	}
	return candidates, nil
}

func filesIn(path string) (files []string, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.Mode().IsRegular() {
		return []string{path}, nil
	}
	if !info.IsDir() {
		return nil, fmt.Errorf("%s is neither a regular file nor a folder", path)
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		file := filepath.Join(path, entry.Name())
		info, statErr := os.Stat(file)
		// The server writes each file under a .tmp name first, and macOS copies add a ._ file beside each.
		isLeftOver := filepath.Ext(file) == ".tmp" || strings.HasPrefix(entry.Name(), "._")
		if !isLeftOver && (statErr != nil || info.Mode().IsRegular()) {
			files = append(files, file)
		}
	}
	return files, err
}

var appendOnlyStart = regexp.MustCompile(`^>\d+\r\n\$`)

// kindOfFile goes by the usual extensions, and else by the first bytes, since the server can be given any name.
func kindOfFile(path string) fileKind {
	if kind := slices.Index(fileExtensions[:], filepath.Ext(path)); kind >= 0 {
		return fileKind(kind)
	}
	file, err := os.Open(path)
	if err != nil {
		return notAServerFile
	}
	defer file.Close()
	const enough = 4096
	start, _ := io.ReadAll(io.LimitReader(file, enough)) // a file that cannot be read is not recognised
	if appendOnlyStart.Match(start) {
		return appendOnlyFile
	}
	return kindOfPacked(string(start))
}

// kindOfPacked tells the MessagePack files apart by their first item.
func kindOfPacked(start string) fileKind {
	const markLength = 2
	if strings.HasPrefix(start, "\x93\x01") { // an array of three, of which the first is the version
		return snapshotFile
	}
	reader := pack.NewReader(strings.NewReader(start))
	reader.Require(reader.ArrayLength() > 0)
	length := reader.ArrayLength()
	reader.Text()
	if reader.Err() != nil {
		return notAServerFile
	}
	reader.Number()
	hasWireID := reader.Err() == nil
	switch {
	case length == markLength && hasWireID:
		return marksFile
	case length == pack.EntryLength && hasWireID:
		return refusalsFile
	case length == pack.EntryLength:
		return snapshotFile
	}
	return notAServerFile
}
