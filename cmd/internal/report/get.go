package report

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"recached/inspect/holdsend"
	"recached/replay"
)

// Get is the whole value of one key.
type Get struct {
	Header    `json:",inline"`
	Key       replay.Bytes `json:"key"`
	ValueJSON `json:",inline"`
	Value     *replay.Value `json:"-"`
	// Item is set for a HoldSend outbox. The value is then its payload.
	Item *holdsend.Item `json:"item,omitzero"`
}

func (*Get) isReport() {}

// ValueJSON has the fields that a value has in the state of a [Replay].
type ValueJSON struct {
	Type      string         `json:"type"`
	Content   jsontext.Value `json:"value"`
	ExpiresAt *uint64        `json:"expires_at_ms"`
}

// NewGet returns the report of a key's value.
func NewGet(header Header, key string, value *replay.Value) (*Get, error) {
	r := &Get{Header: header, Key: replay.Bytes(key), Value: value}
	encoded, err := value.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return r, json.Unmarshal(encoded, &r.ValueJSON)
}
