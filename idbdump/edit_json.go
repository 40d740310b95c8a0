package idbdump

import (
	"bufio"
	"bytes"
	"fmt"
)

// MarshalJSON returns e as ASCII for the code that applies it in a page. The form is private to one build.
func (e Edit) MarshalJSON() ([]byte, error) {
	type storeHead struct {
		Name    string   `json:"name"`
		Create  *Schema  `json:"create"`
		Drop    bool     `json:"drop"`
		Fields  []string `json:"fields"`
		Delete  []Key    `json:"delete"`
		NextKey uint64   `json:"nextKey"`
	}
	type editHead struct {
		Origin      string            `json:"origin"`
		Database    string            `json:"database"`
		From        uint64            `json:"from"`
		To          uint64            `json:"to"`
		Alone       bool              `json:"alone"`
		RemoveItems map[string]string `json:"removeItems"`
	}
	head, err := marshalASCII(editHead{e.Origin, e.Database, e.From, e.To, e.Alone != "", e.itemsToRemove()})
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	out := bufio.NewWriter(&text)
	fmt.Fprintf(out, `%s,"stores":[`, head[:len(head)-1])
	for i, store := range e.Stores {
		if head, err = marshalASCII(storeHead{store.Name, store.Create, store.Drop, store.Fields, store.Delete, store.NextKey}); err != nil {
			return nil, err
		}
		if i > 0 {
			out.WriteByte(',')
		}
		fmt.Fprintf(out, "\n  %s,\n  \"expect\": ", head[:len(head)-1])
		writeRows(out, store.Expect)
		out.WriteString(",\n  \"put\": ")
		writeRows(out, store.Put)
		out.WriteByte('}')
	}
	out.WriteString("]}")
	err = out.Flush()
	return text.Bytes(), err
}
