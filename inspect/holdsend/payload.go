package holdsend

import "recached/idbdump"

// A Payload is the body of a request, as JSON text. It is empty if the item has none.
type Payload string

// MarshalJSON returns the payload as it is, or null if there is none.
func (p Payload) MarshalJSON() ([]byte, error) {
	if p == "" {
		return []byte("null"), nil
	}
	return []byte(p), nil
}

// payloadOf returns the payload among an item's fields. Parts that JSON lacks, such as a Date, are tagged as in a dump.
func payloadOf(item idbdump.Value, fields map[string]string) Payload {
	if item.Kind != idbdump.Tagged {
		return Payload(fields["payload"])
	}
	// If only other fields have tags, removing those gives the payload's own property names back.
	removals := map[string]string{}
	for name := range fields {
		if name != "payload" {
			removals[name] = ""
		}
	}
	return Payload(item.WithFields(removals).Fields()["payload"])
}
