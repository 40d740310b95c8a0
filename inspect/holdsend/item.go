package holdsend

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"recached/idbdump"
	"recached/internal/words"
)

// An Item is one queued request.
type Item struct {
	Row idbdump.Row `json:"-"`
	// Key is the idempotency key, by which the server spots repeats.
	Key string `json:"key"`
	// Kind is the app's label for the request.
	Kind      string     `json:"kind"`
	Payload   Payload    `json:"payload"`
	Owner     *string    `json:"owner"`
	WrittenAt *time.Time `json:"written_at"`
	Attempts  int        `json:"attempts"`
	// State is as stored. Status is what the library shows, which also depends on the time and the policy.
	State       string  `json:"state"`
	Status      Status  `json:"status"`
	StuckReason *string `json:"stuck_reason"`
	// Touched is set if the server may already have the request.
	Touched   bool   `json:"touched"`
	LastError string `json:"last_error,omitempty"`
	// Next is what the next flush would do with the item, and Why the reason.
	Next Next   `json:"next_flush"`
	Why  string `json:"why"`
	// Malformed says why the row is not a valid item. It is empty for one that is.
	Malformed string `json:"malformed,omitempty"`

	// These are the stored fields of the same names. Each time is nil if the item has none.
	claimedAt, retryAt, askBy, approvedAt, noAnswerSince *time.Time
	held                                                 bool
}

// storedStates are the values that the library gives an item's state.
var storedStates = []string{"waiting", "sending", "sent", "stuck"}

func readItem(row idbdump.Row) Item {
	fields := row.Value.Fields()
	var lastError map[string]string
	if text, hasFailed := fields["lastError"]; hasFailed {
		lastError = idbdump.Value{Kind: idbdump.JSON, Data: text}.Fields()
	}
	item := Item{
		Row:           row,
		Key:           itemKey(row.Key),
		Kind:          orZero(field[string](fields, "kind")),
		Payload:       payloadOf(row.Value, fields),
		Owner:         field[string](fields, "owner"),
		WrittenAt:     timeField(fields, "writtenAt"),
		Attempts:      orZero(field[int](fields, "attempts")),
		State:         orZero(field[string](fields, "state")),
		StuckReason:   field[string](fields, "stuckReason"),
		Touched:       orZero(field[bool](fields, "touched")),
		LastError:     orZero(field[string](lastError, "message")),
		claimedAt:     timeField(fields, "claimedAt"),
		retryAt:       timeField(fields, "retryAt"),
		askBy:         timeField(fields, "askBy"),
		approvedAt:    timeField(fields, "approvedAt"),
		noAnswerSince: timeField(fields, "noAnswerSince"),
		held:          orZero(field[bool](fields, "held")),
	}
	switch {
	case row.Value.Kind == idbdump.Unreadable:
		item.Malformed = row.Value.Data
	case fields["key"] == "" || item.WrittenAt == nil || !slices.Contains(storedStates, item.State):
		item.Malformed = "it lacks a key, a writtenAt time or a known state"
	}
	return item
}

func itemKey(key idbdump.Key) string {
	if text, isText := key.Text(); isText {
		return text
	}
	return key.String()
}

// field decodes the JSON of one field. It returns nil for one that is absent, undefined or of another type.
func field[T any](fields map[string]string, name string) *T {
	text, isPresent := fields[name]
	if !isPresent {
		return nil
	}
	var value *T
	if json.Unmarshal([]byte(text), &value, jsontext.AllowInvalidUTF8(true)) != nil {
		return nil
	}
	return value
}

// timeField decodes a field that holds Unix ms. It limits the time to the years that JSON output can show.
func timeField(fields map[string]string, name string) *time.Time {
	millis := field[float64](fields, name)
	if millis == nil {
		return nil
	}
	return new(time.UnixMilli(int64(min(max(*millis, 0), words.LastMillis))).UTC())
}

func orZero[T any](value *T) (zero T) {
	if value == nil {
		return zero
	}
	return *value
}
