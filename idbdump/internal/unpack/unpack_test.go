package unpack

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"recached/idbdump/internal/driver"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A tree has the content of each file by its path.
type tree map[string]string

func tarOf(content tree, extra ...*tar.Header) []byte {
	var packed bytes.Buffer
	writer := tar.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(content)) {
		must(0, writer.WriteHeader(&tar.Header{Name: name, Size: int64(len(content[name]))}))
		must(io.WriteString(writer, content[name]))
	}
	for _, header := range extra {
		must(0, writer.WriteHeader(header))
	}
	must(0, writer.Close())
	return packed.Bytes()
}

func zipOf(content tree, extra ...*zip.FileHeader) []byte {
	var packed bytes.Buffer
	writer := zip.NewWriter(&packed)
	for _, header := range extra {
		must(writer.CreateRaw(header))
	}
	for _, name := range slices.Sorted(maps.Keys(content)) {
		must(io.WriteString(must(writer.Create(name)), content[name]))
	}
	must(0, writer.Close())
	return packed.Bytes()
}

func compress[W io.WriteCloser](content []byte, newWriter func(io.Writer) W) []byte {
	var packed bytes.Buffer
	writer := newWriter(&packed)
	must(writer.Write(content))
	must(0, writer.Close())
	return packed.Bytes()
}

func newZstdWriter(w io.Writer) *zstd.Encoder { return must(zstd.NewWriter(w)) }

var packers = map[string]func(tree) []byte{
	"zip":     func(content tree) []byte { return zipOf(content) },
	"tar":     func(content tree) []byte { return tarOf(content) },
	"tar.gz":  func(content tree) []byte { return compress(tarOf(content), gzip.NewWriter) },
	"tar.zst": func(content tree) []byte { return compress(tarOf(content), newZstdWriter) },
	"plain ab": func(content tree) []byte {
		return append([]byte(backupMagic+"5\n0\nnone\n"), tarOf(content)...)
	},
	"ab": func(content tree) []byte {
		return append([]byte(backupMagic+"5\n1\nnone\n"), compress(tarOf(content), zlib.NewWriter)...)
	},
}

// unpackBytes returns the files that came out of an archive, and the failures by their path in it.
// It fails the test if anything but a regular file is made, or anything outside the folder.
func unpackBytes(t *testing.T, packed []byte, budget *Budget) (got, failures tree, _ error) {
	t.Helper()
	outer := t.TempDir()
	dir := filepath.Join(outer, "a", "b")
	must(0, os.MkdirAll(dir, 0o700))
	file := driver.Candidate{
		Path: filepath.Join(outer, "sent.gz"), Size: int64(len(packed)),
		Head: string(packed[:min(len(packed), driver.HeadSize)]), Content: bytes.NewReader(packed),
	}
	kind, isArchive := KindOf(file)
	if !isArchive {
		return nil, nil, driver.ErrOtherFormat
	}
	result, err := kind.Unpack(t.Context(), file, dir, budget)
	got, failures = tree{}, tree{}
	must(0, fs.WalkDir(os.DirFS(outer), ".", func(path string, entry fs.DirEntry, err error) error {
		name, isInside := strings.CutPrefix(path, "a/b/")
		switch {
		case err != nil:
			return err
		case entry.IsDir():
		case !isInside || !entry.Type().IsRegular():
			t.Fatalf("made %s, of type %v", path, entry.Type())
		default:
			got[name] = string(must(os.ReadFile(filepath.Join(outer, path))))
		}
		return nil
	}))
	for path, reason := range result.Failures {
		failures[filepath.ToSlash(must(filepath.Rel(dir, path)))] = reason
	}
	return got, failures, err
}

func randomTree(random *rand.Rand) tree {
	content := tree{}
	for i := range 1 + random.IntN(5) {
		folder := []string{"", "Default/IndexedDB/", "名前 x/", strings.Repeat("long/", 30)}[random.IntN(4)]
		data := make([]byte, []int{0, 1, 511, 512, 1024, 5000}[random.IntN(6)])
		for j := range data {
			data[j] = byte(random.IntN(20))
		}
		content[fmt.Sprint(folder, i)] = string(data)
	}
	return content
}

func TestEachKindGivesBackItsFiles(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 10 {
		want := randomTree(random)
		for name, pack := range packers {
			got, failures, err := unpackBytes(t, pack(want), NewBudget())
			if err != nil || len(failures) > 0 || !maps.Equal(got, want) {
				t.Fatalf("%s: got %d of %d files, with %v and %v", name, len(got), len(want), failures, err)
			}
		}
	}
}

func TestAnArchiveThatIsCutShortIsWholeOrSaysSo(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 40 {
		want := randomTree(random)
		for _, name := range slices.Sorted(maps.Keys(packers)) {
			packed := packers[name](want)
			length := random.IntN(len(packed))
			if random.IntN(2) == 0 {
				length -= length % tarBlockSize
			}
			got, failures, err := unpackBytes(t, packed[:length], NewBudget())
			if err == nil && len(failures) == 0 && !maps.Equal(got, want) {
				t.Fatalf("%s cut to %d of %d bytes passed for whole", name, length, len(packed))
			}
		}
	}
}

func TestAWrongChecksumAffectsEveryFileOfATar(t *testing.T) {
	packed := packers["tar.gz"](tree{"a": "1"})
	packed[len(packed)-5] ^= 1
	got, failures, _ := unpackBytes(t, packed, NewBudget())
	if got["a"] != "1" || !strings.Contains(failures["."], "checksum") {
		t.Errorf("got %v, with %v", got, failures)
	}
}

func TestNamesThatPointOutsideStayInside(t *testing.T) {
	content := tree{"../Default/x": "1", "Default/x": "2", "/root/y": "3", `C:\Users\z`: "4", `a\..\..\..\w`: "5"}
	want := tree{"_/Default/x": "1", "Default/x": "2", "root/y": "3", "C/Users/z": "4", "_/_/w": "5"}
	for name, pack := range packers {
		if got, _, err := unpackBytes(t, pack(content), NewBudget()); err != nil || !maps.Equal(got, want) {
			t.Errorf("%s: got %v and %v", name, got, err)
		}
	}
}

func TestTwoNamesThatComeToOnePathAreNotMixedUnnoticed(t *testing.T) {
	got, failures, _ := unpackBytes(t, tarOf(tree{"../x": "1", "_/x": "2"}), NewBudget())
	if got["_/x"] != "1" || !strings.Contains(failures["."], "another file") {
		t.Errorf("got %v, with %v", got, failures)
	}
}

func TestALinkLeadsOnlyToAnEarlierEntry(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "secret")
	must(0, os.WriteFile(outside, []byte("secret"), 0o600))
	got, failures, _ := unpackBytes(t, tarOf(tree{"a": "1"},
		&tar.Header{Typeflag: tar.TypeLink, Name: "a", Linkname: "./a"},
		&tar.Header{Typeflag: tar.TypeLink, Name: "b", Linkname: "a"},
		&tar.Header{Typeflag: tar.TypeLink, Name: "c", Linkname: outside},
		&tar.Header{Typeflag: tar.TypeSymlink, Name: "d", Linkname: filepath.Dir(outside)},
		&tar.Header{Name: "d/e"},
	), NewBudget())
	if !maps.Equal(got, tree{"a": "1", "b": "1", "c": "", "d/e": ""}) || len(failures) != 1 || failures["c"] == "" {
		t.Errorf("got %v, with %v", got, failures)
	}
}

func TestAZipEntryFromAPipeIsAFileAndALinkIsNot(t *testing.T) {
	pipe, link := &zip.FileHeader{Name: "-"}, &zip.FileHeader{Name: "link"}
	pipe.SetMode(fs.ModeNamedPipe)
	link.SetMode(fs.ModeSymlink)
	if got, _, _ := unpackBytes(t, zipOf(nil, pipe, link), NewBudget()); !maps.Equal(got, tree{"-": ""}) {
		t.Errorf("got %v", got)
	}
}

func TestABadZipEntryStopsNoOther(t *testing.T) {
	got, failures, err := unpackBytes(t, zipOf(tree{"store": "rows"},
		&zip.FileHeader{Name: "deflate64", Method: 9},
		&zip.FileHeader{Name: "locked", Flags: zipEncryptedFlag},
		&zip.FileHeader{Name: "huge", UncompressedSize64: 1 << 63},
		&zip.FileHeader{Name: "short", UncompressedSize64: 9},
	), NewBudget())
	if err != nil || got["store"] != "rows" || len(failures) != 4 {
		t.Fatalf("got %v, with %v and %v", got, failures, err)
	}
	for name, want := range map[string]string{"deflate64": "method 9", "locked": "encrypted", "huge": "4 GiB"} {
		if !strings.Contains(failures[name], want) {
			t.Errorf("%s: %q", name, failures[name])
		}
	}
}

func TestTheLimitsHold(t *testing.T) {
	content := tree{"a large": strings.Repeat("x", 5000), "b": "rows"}
	for name, pack := range packers {
		budget := NewBudget()
		budget.writtenBytes = 1000
		got, failures, _ := unpackBytes(t, pack(content), budget)
		if !maps.Equal(got, tree{"a large": "", "b": "rows"}) || failures["a large"] != errTooLarge.Error() {
			t.Errorf("%s past the size: got %v", name, failures)
		}

		budget = NewBudget()
		budget.entries = 1
		got, failures, err := unpackBytes(t, pack(content), budget)
		if len(got) > 1 || !strings.Contains(fmt.Sprint(failures, err), errTooMany.Error()) {
			t.Errorf("%s past the count: got %v and %v", name, failures, err)
		}

		got, failures, _ = unpackBytes(t, pack(tree{strings.Repeat("a/", maxPathDepth) + "b": ""}), NewBudget())
		if len(got) > 0 || !strings.Contains(fmt.Sprint(failures), errTooDeep.Error()) {
			t.Errorf("%s past the depth: got %v", name, failures)
		}
	}

	budget := NewBudget()
	budget.writtenBytes, budget.streamBytes = 1000, 3000
	if got, failures, _ := unpackBytes(t, tarOf(content), budget); len(got) > 0 || failures["."] != errTooLong.Error() {
		t.Errorf("a tar past its length: got %v", failures)
	}
	got, failures, _ := unpackBytes(t, compress(make([]byte, 1<<20), gzip.NewWriter), budget)
	if len(got["sent"]) != 1000 || failures["sent"] != errTooLarge.Error() {
		t.Errorf("a file that states no size: got %d bytes, with %v", len(got["sent"]), failures)
	}
}

func TestWhatCannotBeUnpackedIsNamed(t *testing.T) {
	for want, packed := range map[string][]byte{
		"has a password": []byte(backupMagic + "5\n1\nAES-256\nABCD\n"),
		"no files":       packers["ab"](nil),
		"header":         []byte(backupMagic + "5\n"),
		"encrypted":      zipOf(nil, &zip.FileHeader{Name: "a", Flags: zipEncryptedFlag}),
		"cut short":      zipOf(tree{"a": "1"})[:40],
		"7-Zip":          []byte("7z\xbc\xaf\x27\x1c"),
	} {
		if _, _, err := unpackBytes(t, packed, NewBudget()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzUnpack(f *testing.F) {
	for _, pack := range packers {
		f.Add(pack(tree{"a/b": "rows", "../c": "more"}))
	}
	f.Add(compress([]byte("{}"), gzip.NewWriter))
	f.Fuzz(func(t *testing.T, packed []byte) {
		const limit = 1 << 16
		got, _, _ := unpackBytes(t, packed, &Budget{writtenBytes: limit, streamBytes: 4 * limit, entries: 20, archives: 1})
		if size := len(strings.Join(slices.Collect(maps.Values(got)), "")); size > limit || len(got) > 20 {
			t.Errorf("wrote %d bytes in %d files", size, len(got))
		}
	})
}
