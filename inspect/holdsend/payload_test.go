package holdsend

import (
	"testing"

	"recached/idbdump"
)

func TestAPayloadIsAsTheAppWroteIt(t *testing.T) {
	for want, item := range map[Payload]idbdump.Value{
		`{"n":1}`:       {Kind: idbdump.JSON, Data: `{"key":"k","payload":{"n":1}}`},
		`{"$set":1}`:    {Kind: idbdump.Tagged, Data: `{"owner":{"$undefined":""},"payload":{"$$set":1}}`},
		`{"$date":"5"}`: {Kind: idbdump.Tagged, Data: `{"payload":{"$date":"5"}}`},
		``:              {Kind: idbdump.Unreadable, Data: "damaged"},
	} {
		if got := readItem(idbdump.Row{Key: idbdump.StringKey("k"), Value: item}).Payload; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
