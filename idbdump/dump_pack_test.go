package idbdump_test

import (
	"fmt"
	"strings"
	"testing"

	"recached/idbdump"
)

func readRows(rows string) (*idbdump.Database, error) {
	return idbdump.Read(strings.NewReader(`{"format": "idbdump/1", "origin": "https://a.test", "database": "d", "version": 1, "stores": {"s": [` + rows))
}

func TestAPackHoldsTheSameRowsAsAList(t *testing.T) {
	listed, err := readRows(`{"key": [1, "a"], "value": {"base64": ""}}, {"key": [{"date": 2}, "a"], "value": {"base64": "YWJj"}}]}}`)
	if err != nil {
		t.Fatal(err)
	}
	packed, err := readRows(`[["a", {"date": 2}], [[1, [0]], [[1], [0]]], [0, 3], "YWJj"]]}}`)
	if err != nil || packed.Digest() != listed.Digest() {
		t.Errorf("got %v, %v", packed, err)
	}
}

func TestAPackKeepsTheLimitForOneValue(t *testing.T) {
	const groups = 256<<20/3 + 1
	db, err := readRows(fmt.Sprintf(`[[], [[1], [2]], [%d, 3], "%sYWJj"]]}}`, 3*groups, strings.Repeat("AAAA", groups)))
	if err != nil {
		t.Fatal(err)
	}
	if problems := db.Problems(); len(problems) != 1 || !strings.Contains(problems[0], "limit of 256 MiB") || db.Rows("s")[1].Value.Data != "abc" {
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
