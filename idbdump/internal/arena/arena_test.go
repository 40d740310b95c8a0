package arena

import (
	"bytes"
	"errors"
	"strings"
	"testing"
)

func TestKeptStringsDoNotChangeWhenTheBufferIsReused(t *testing.T) {
	kept := New(new(Budget))
	var got, want []string
	for i := range 300 { // enough for many chunks, and for strings that are too large to share one
		letter := byte('a' + i%26)
		buffer := bytes.Repeat([]byte{letter}, i*40)
		got = append(got, kept.Keep(buffer))
		want = append(want, strings.Repeat(string(letter), i*40))
		clear(buffer)
	}
	for i := range want {
		if got[i] != want[i] {
			t.Fatalf("string %d has changed", i)
		}
	}
}

func TestArenasShareTheirBudget(t *testing.T) {
	budget := new(Budget)
	budget.Spend(MaxTotal / 2)
	budget.Spend(MaxTotal / 2)
	if err := budget.Err(); err != nil {
		t.Fatalf("exactly at the limit: got %v", err)
	}
	New(budget).Keep([]byte("a"))
	if err := New(budget).Err(); !errors.Is(err, ErrTooLarge) {
		t.Errorf("past the limit: got %v", err)
	}
}
