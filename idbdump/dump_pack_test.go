package idbdump_test

import (
	"fmt"
	"strings"
	"testing"

	"recached/idbdump"
	"recached/internal/testtools/rig"
)

func readRows(rows string) (*idbdump.Database, error) {
	const head = `{"format": "idbdump/1", "origin": "https://a.test", "database": "d", "version": 1, "stores": {"s": [`
	return idbdump.Read(strings.NewReader(head + rows))
}

func TestAPackHoldsTheSameRowsAsAList(t *testing.T) {
	listed, err := readRows(`{"key": [1, "a"], "value": {"base64": ""}},
		{"key": [{"date": 2}, "a"], "value": {"base64": "YWJj"}}]}}`)
	if err != nil {
		t.Fatal(err)
	}
	packed, err := readRows(`[["a", {"date": 2}], [[1, [0]], [[1], [0]]], [0, 3], "YWJj"]]}}`)
	if err != nil || packed.Digest() != listed.Digest() {
		t.Errorf("got %v, %v", packed, err)
	}
}

func TestAPackKeepsTheLimitForOneValue(t *testing.T) {
	if testing.Short() {
		t.Skip("it decodes 256 MiB")
	}
	rig.SkipUnderRaceDetector(t)
	const groups = 256<<20/3 + 1 // of three bytes, or four characters of base64
	db, err := readRows(fmt.Sprintf(`[[], [[1], [2]], [%d, 3], "%sYWJj"]]}}`, 3*groups, strings.Repeat("AAAA", groups)))
	if err != nil {
		t.Fatal(err)
	}
	problems := db.Problems()
	nextRow := db.Rows("s")[1]
	if len(problems) != 1 || !strings.Contains(problems[0], "limit of 256 MiB") || nextRow.Value.Data != "abc" {
		t.Errorf("got the problems %q", problems)
	}
}

func TestAListThatIsNoPackIsRefused(t *testing.T) {
	for rows, cause := range map[string]string{
		`[1, {"text": "typed by hand"}]]}}`: "where a row belongs",
		`[[], [[1]], [3]]]}}`:               "where a row belongs",
		`[[], [[1]], [3], "YWJj", 0]]}}`:    "where a row belongs",
		`[[], [[1]], [2], "YWJj"]]}}`:       "where a row belongs",
		`[[], [[1]], [4], "YWJj"]]}}`:       "where a row belongs",
		`[[], [[1], [2]], [3], "YWJj"]]}}`:  "where a row belongs",
		`[[], [[[0]]], [3], "YWJj"]]}}`:     "where a row belongs",
		`[[null], [[[0]]], [3], "YWJj"]]}}`: "where a row belongs",
		`[[], [[1]], [3], "YW`:              "truncated",
	} {
		if _, err := readRows(rows); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", rows, err, cause)
		}
	}
}
