package idbdump

// A leftover is one of [Database.Leftovers] as a dump holds it. leftovers.js in internal/page writes the same form.
type leftover struct {
	Store    string `json:"store"`
	Key      Key    `json:"key"`
	Frame    []byte `json:"base64"`
	InBuffer bool   `json:"in_buffer,omitzero"`
	Answered bool   `json:"answered,omitzero"`
}

// encodeLeftovers leaves out the names of files, which can tell who the user is. It returns nil only for nil.
func encodeLeftovers(writes []Remnant) []leftover {
	if writes == nil {
		return nil
	}
	encoded := make([]leftover, len(writes))
	for i, write := range writes {
		frame, _ := write.Value.Payload()
		encoded[i] = leftover{write.Store, write.Key, []byte(frame), write.InBuffer, write.Answered}
	}
	return encoded
}

// decodeLeftovers returns nil only for nil.
func decodeLeftovers(encoded []leftover) []Remnant {
	if encoded == nil {
		return nil
	}
	writes := make([]Remnant, len(encoded))
	for i, write := range encoded {
		row := Row{Key: write.Key, Value: Value{Data: string(write.Frame)}}
		writes[i] = Remnant{Store: write.Store, Row: row, InBuffer: write.InBuffer, Answered: write.Answered}
	}
	return writes
}
