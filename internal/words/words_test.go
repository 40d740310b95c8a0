package words_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"recached/internal/words"
)

// An example is the result of a call, and the text that it should be.
type example struct{ got, want string }

func check(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		if e.got != e.want {
			t.Errorf("got %q, want %q", e.got, e.want)
		}
	}
}

func TestNounsAndVerbsAgreeWithTheCount(t *testing.T) {
	check(t, []example{
		{words.Number(-1234567), "-1,234,567"},
		{words.Count(0, "row"), "0 rows"},
		{words.Count(1, "pending write"), "1 pending write"},
		{words.Count(1200, "entry"), "1,200 entries"},
		{words.Count(2, "key"), "2 keys"},
		{words.Counted(1, "row", "is", "are"), "1 row is"},
		{words.Counted(2, "row", "is", "are"), "2 rows are"},
		{words.Pick(0, "it", "them"), "them"},
		{words.Pick(1, "", "of the first, "), ""},
	})
}

func TestSizesUseDecimalUnits(t *testing.T) {
	check(t, []example{
		{words.Size(999), "999 B"},
		{words.Size(1000), "1.0 kB"},
		{words.Size(1_500_000), "1.5 MB"},
		{words.Size(-1), "0 B"},
	})
}

func TestTimesAreInUTCToTheSecond(t *testing.T) {
	tokyo := time.FixedZone("JST", 9*60*60)
	check(t, []example{
		{words.Moment(time.Date(2025, 3, 14, 8, 30, 5, 999_000_000, tokyo)), "2025-03-13T23:30:05Z"},
		{words.Millis(0), "1970-01-01T00:00:00Z"},
		{words.Millis(words.LastMillis), "9999-12-31T23:59:59Z"},
		{words.Millis(words.LastMillis + 1), "after the year 9999"},
		{words.Millis(math.MaxUint64), "after the year 9999"},
	})
}

func TestASpanHasAtMostTwoNeighbouringUnits(t *testing.T) {
	check(t, []example{
		{words.Span(0), "0ms"},
		{words.Span(999 * time.Millisecond), "999ms"},
		{words.Span(1999 * time.Millisecond), "1s"},
		{words.Span(61 * time.Second), "1m 1s"},
		{words.Span(-59 * time.Minute), "59m"},
		{words.Span(24*time.Hour + 59*time.Minute), "1d"},
		{words.Span(76*time.Hour + 59*time.Minute), "3d 4h"},
		{words.Span(math.MinInt64), "106751d 23h"},
	})
}

func TestLongTextIsCutBetweenCharacters(t *testing.T) {
	check(t, []example{
		{words.Clip("", 0), ""},
		{words.Clip("abc", 3), "abc"},
		{words.Clip("abcd", 3), "abc…"},
		{words.Clip("歯医者", 2), "歯医…"},
		{words.Clip("\xff\xfe\xfd", 2), "\xff\xfe…"},
		{words.Quote(strings.Repeat("k", 61)), `"` + strings.Repeat("k", 60) + `…"`},
		{words.Command([]string{"DEL", "a", "b"}), "DEL a b"},
		{words.Command([]string{"DEL", strings.Repeat("k", 97)}), "DEL " + strings.Repeat("k", 96) + "…"},
	})
}

func TestSomeListsThreeNamesAndCountsTheRest(t *testing.T) {
	names := []string{"a", "b", "c", "d", "e"}
	check(t, []example{
		{words.Some(nil), ""},
		{words.Some(names[:1]), `"a"`},
		{words.Some(names[:2]), `"a" and "b"`},
		{words.Some(names[:3]), `"a", "b" and "c"`},
		{words.Some(names), `"a", "b", "c" and 2 more`},
	})
}
