//go:build unix

package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"recached/internal/files"
)

// A sweepCheck compares a command's output, or its effect, with what the cache is known to hold.
type sweepCheck func(s *sweptCache, output []byte) error

// A fact is a number that is known of a swept cache.
type fact func(*sweptCache) int

func none(*sweptCache) int             { return 0 }
func keys(s *sweptCache) int           { return s.Keys }
func pending(s *sweptCache) int        { return s.pending }
func distinct(s *sweptCache) int       { return s.distinct }
func lost(s *sweptCache) int           { return len(s.DB.Leftovers) }
func pendingOrLost(s *sweptCache) int  { return s.pending + lost(s) }
func sendable(s *sweptCache) int       { return s.distinct - s.Held }
func sendableOrLost(s *sweptCache) int { return s.distinct + lost(s) - s.HeldIfJudged }
func logRows(s *sweptCache) int        { return len(s.DB.Rows("wal")) }
func keyRows(s *sweptCache) int        { return len(s.cache.History(s.Key)) }
func outputBytes(s *sweptCache) int    { return int(files.StampOf(s.path(outputFile)).Bytes) }

func rows(s *sweptCache) int {
	count, _ := s.DB.Size()
	return count
}

func all(checks ...sweepCheck) sweepCheck {
	return func(s *sweptCache, output []byte) (err error) {
		for _, check := range checks {
			err = errors.Join(err, check(s, output))
		}
		return err
	}
}

func expectCount(what string, got, want int) error {
	if got != want {
		return fmt.Errorf("%s: got %d, expected %d", what, got, want)
	}
	return nil
}

// says checks for a text, in which %d stands for a fact. The commas in the output's numbers are ignored.
func says(format string, facts ...fact) sweepCheck {
	return func(s *sweptCache, output []byte) error {
		if len(facts) == 0 {
			return contains(format)(output)
		}
		return contains(fmt.Sprintf(format, facts[0](s)))(bytes.ReplaceAll(output, []byte(","), nil))
	}
}

// byEffect is for a command whose effect is checked, and whose output differs from shape to shape.
func byEffect(*sweptCache, []byte) error { return nil }

func showsMark(s *sweptCache, output []byte) error { return contains(s.Mark)(output) }

func namesFindings(s *sweptCache, output []byte) error {
	for _, id := range s.Findings {
		if err := contains(id)(output); err != nil {
			return err
		}
	}
	return nil
}

func pageNamesFindings(s *sweptCache, _ []byte) error {
	page, err := os.ReadFile(s.path(outputFile))
	return errors.Join(err, contains("</html>")(page), namesFindings(s, page))
}

// hasTable checks the number of rows of the only table in some piped text.
func hasTable(want fact) sweepCheck {
	return func(s *sweptCache, output []byte) error {
		return expectCount("table rows", len(tableIn(output)), want(s))
	}
}

// hasPendingCell checks that a table has the number of pending writes. A question mark says that it may be too low.
func hasPendingCell(s *sweptCache, output []byte) error {
	want := strconv.Itoa(s.pending)
	if !isReadable(s) {
		want += "?"
	}
	if !slices.Contains(slices.Concat(tableIn(output)...), want) {
		return fmt.Errorf("no table has the cell %q", want)
	}
	return nil
}

// hasLines checks that there is at least a line for each of some things.
func hasLines(want fact) sweepCheck {
	return func(s *sweptCache, output []byte) error {
		if lines := bytes.Count(output, []byte("\n")); lines <= want(s) {
			return fmt.Errorf("the output has %d lines, expected more than %d", lines, want(s))
		}
		return nil
	}
}

// counts checks a number in some JSON, or the length of an array or an object.
func counts(pointer jsontext.Pointer, want fact) sweepCheck {
	return func(s *sweptCache, output []byte) error {
		got, err := countAt(jsontext.NewDecoder(bytes.NewReader(output)), pointer)
		if err != nil {
			return fmt.Errorf("%s: %w", pointer, err)
		}
		return expectCount(string(pointer), got, want(s))
	}
}

func countAt(decoder *jsontext.Decoder, pointer jsontext.Pointer) (int, error) {
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return 0, err
		}
		switch kind := token.Kind(); {
		case kind != '0' && kind != '[' && kind != '{', decoder.StackPointer() != pointer:
		case kind == '0':
			return strconv.Atoi(token.String())
		default:
			return countChildren(decoder, kind == '{')
		}
	}
}

func countChildren(decoder *jsontext.Decoder, isObject bool) (count int, _ error) {
	for decoder.PeekKind() != ']' && decoder.PeekKind() != '}' {
		if err := decoder.SkipValue(); err != nil {
			return 0, err
		}
		count++
	}
	if isObject {
		count /= 2 // Each name was counted too.
	}
	return count, nil
}
