package arena

import (
	"bytes"
	"errors"
	"testing"
)

// keepCopies returns a read that keeps one large value a number of times. It counts its calls and the bytes it got.
func keepCopies(value []byte, count int, calls, held *int) func(*Budget) ([]string, error) {
	return func(budget *Budget) (values []string, _ error) {
		*calls++
		kept := New(budget)
		for len(values) < count && kept.Err() == nil {
			values = append(values, kept.Keep(value))
			*held += len(values[len(values)-1])
		}
		return values, kept.Err()
	}
}

func TestFillGivesEveryValueWhateverItHoldsOnTrust(t *testing.T) {
	value := bytes.Repeat([]byte("v"), 10_000)
	for maxLarge, wantedCalls := range map[int64]int{1: 2, 49_999: 2, 50_000: 1} {
		var calls, held int
		values, err := fill(maxLarge, keepCopies(value, 5, &calls, &held))
		if err != nil || len(values) != 5 || calls != wantedCalls {
			t.Fatalf("with %d on trust: got %d values and %v in %d calls", maxLarge, len(values), err, calls)
		}
		for i, got := range values {
			if got != string(value) {
				t.Errorf("with %d on trust: value %d has %d bytes", maxLarge, i, len(got))
			}
		}
	}
}

func TestFillRefusesATooLargeDatabaseWithoutHoldingIt(t *testing.T) {
	const size = 1 << 20
	var calls, held int
	_, err := fill(3*size, keepCopies(make([]byte, size), 10_000, &calls, &held))
	if !errors.Is(err, ErrTooLarge) || calls != 1 || held != 3*size {
		t.Errorf("got %v after %d calls that held %d bytes", err, calls, held)
	}
}

func TestOnlyLargeUnreadableValuesCountAsWaste(t *testing.T) {
	var budget Budget
	for range 10_000 {
		budget.Waste(leastWaste - 1)
	}
	budget.Waste(MaxTotal / 2)
	budget.Waste(MaxTotal / 2)
	if err := budget.Err(); err != nil {
		t.Fatal(err)
	}
	budget.Waste(leastWaste)
	if err := budget.Err(); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

// Under a very tight limit on memory, what may be held on trust comes out below zero.
func TestNoValueIsLeftOutOfAReadThatIsKept(t *testing.T) {
	for _, maxLarge := range []int64{-1, 0, 1} {
		isLeftOut, err := fill(maxLarge, func(budget *Budget) (bool, error) { return budget.SpendIfUnwanted(10), nil })
		if isLeftOut || err != nil {
			t.Errorf("with %d on trust: got %t, %v", maxLarge, isLeftOut, err)
		}
	}
}
