package chromium

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
)

// valueHeader is what Chromium 150 writes before each serialized value.
const valueHeader = "\xff\x15\xfe\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\xff\x10"

// recordedStore returns a copy of a store in fixtures/recorded, given the path of its main folder there.
func recordedStore(t *testing.T, path string, f format) *Store {
	t.Helper()
	original := filepath.Join("../../../fixtures/recorded", path)
	parent := filepath.Join(t.TempDir(), "IndexedDB")
	if err := os.CopyFS(parent, os.DirFS(filepath.Dir(original))); err != nil {
		t.Fatal(err)
	}
	return newStore(t.Context(), filepath.Join(parent, filepath.Base(original)), f)
}

// recordedRows returns the database as the browser read it back when the profile was recorded.
func recordedRows(t *testing.T, profile string) *idbdump.Database {
	t.Helper()
	dump, err := os.ReadFile("../../../fixtures/recorded/profiles/" + profile + ".dump.json")
	if err != nil {
		t.Fatal(err)
	}
	db, err := idbdump.Read(bytes.NewReader(dump))
	if err != nil {
		t.Fatal(err)
	}
	return db
}

// recordedProfileStore returns a copy of the store that holds the recorded rows of a profile.
func recordedProfileStore(t *testing.T, profile string, f format) *Store {
	t.Helper()
	folder := f.partNames(idOfOrigin(recordedRows(t, profile).Origin))[0]
	return recordedStore(t, filepath.Join("profiles", profile, "Default", "IndexedDB", folder), f)
}

func readDatabaseNamed(t *testing.T, s *Store, name string) *idbdump.Database {
	t.Helper()
	db, err := s.Read(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	return db
}

func expectRecordedRows(t *testing.T, profile string, f format) {
	t.Helper()
	got := readDatabaseNamed(t, recordedProfileStore(t, profile, f), "recached")
	if got.Digest() != recordedRows(t, profile).Digest() || len(got.Problems()) > 0 {
		t.Errorf("%s: got other rows than were recorded, with the problems %q", profile, got.Problems())
	}
}

func expectOneProblem(t *testing.T, db *idbdump.Database, want string) {
	t.Helper()
	problems := db.Problems()
	if len(problems) != 1 || !strings.Contains(problems[0], want) {
		t.Errorf("got the problems %.200q, want one that mentions %q", problems, want)
	}
}

func TestAValueIsReadThroughItsBlobAndItsCompression(t *testing.T) {
	plain := []byte(valueHeader + "\"\x02hi")
	compressed := append([]byte("\xff\x11\x02"), snappy.Encode(nil, plain)...)
	inSecondBlob := []byte("\xff\x11\x01\x15\x01")
	holding := func(data []byte) blob { return blob{data: data, size: uint64(len(data))} }
	for name, c := range map[string]struct {
		stored []byte
		blobs  []blob
		kind   idbdump.Kind
		want   string
	}{
		"plain":                {plain, nil, idbdump.Text, "hi"},
		"compressed":           {compressed, nil, idbdump.Text, "hi"},
		"in a blob":            {inSecondBlob, []blob{{}, holding(plain)}, idbdump.Text, "hi"},
		"compressed in a blob": {inSecondBlob, []blob{{}, holding(compressed)}, idbdump.Text, "hi"},
		"bad compression":      {compressed[:9], nil, idbdump.Unreadable, "corrupt"},
		"no blob position":     {inSecondBlob[:4], nil, idbdump.Unreadable, "malformed"},
		"unlisted blob":        {inSecondBlob, []blob{holding(plain)}, idbdump.Unreadable, "no record"},
		"wrong size":           {inSecondBlob, []blob{{}, {data: plain, size: 99}}, idbdump.Unreadable, "expected 99"},
		"blob in a blob":       {inSecondBlob, []blob{{}, holding(inSecondBlob)}, idbdump.Unreadable, "malformed"},
	} {
		schema := &idbdump.Schema{}
		budget := new(arena.Budget)
		rows := []idbdump.Row{{Key: idbdump.NumberKey(1)}}
		rows[0].Value = newRowDecoder(budget).decodeValue(c.stored, rows[0].Key, schema)
		loadBlobs(rows, schema, budget, func(idbdump.Key) []blob { return c.blobs })
		got := rows[0].Value
		if got.Kind != c.kind || !strings.Contains(got.Data, c.want) {
			t.Errorf("%s: got %+v, want %q", name, got, c.want)
		}
	}
}

func TestABlobListGivesThePathAndSizeOfEachBlob(t *testing.T) {
	const (
		file   = "\x01" + "\x05" + "\x01\x00t" + "\x07" + "\x01\x00n" + "\x09" // number, type, size, name, time
		handle = "\x02" + "\x03abc"
		plain  = "\x00" + "\xb4\x24" + "\x00" + "\x80\x01" // number 0x1234, no type, 128 bytes
	)
	got := decodeBlobList([]byte(file+handle+plain), "blobs", 26)
	want := []blob{
		{path: filepath.FromSlash("blobs/1a/00/5"), size: 7},
		{path: filepath.FromSlash("blobs/1a/12/1234"), size: 128},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
