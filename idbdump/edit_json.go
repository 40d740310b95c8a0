package idbdump

import (
	"bufio"
	"bytes"
	"fmt"
)

// editHead and storeEditHead hold all of an edit except its rows. The page's types.d.ts has the same fields.
type editHead struct {
	Origin      string            `json:"origin"`
	Database    string            `json:"database"`
	From        uint64            `json:"from"`
	To          uint64            `json:"to"`
	Alone       bool              `json:"alone"`
	RemoveItems map[string]string `json:"removeItems"`
}

type storeEditHead struct {
	Name    string   `json:"name"`
	Create  *Schema  `json:"create"`
	Drop    bool     `json:"drop"`
	Fields  []string `json:"fields"`
	Queue   bool     `json:"queue"`
	Delete  []Key    `json:"delete"`
	NextKey uint64   `json:"nextKey"`
}

// MarshalJSON encodes e, in ASCII, for the script that applies it in a page.
// The form may differ between releases, so do not store it.
func (e Edit) MarshalJSON() ([]byte, error) {
	head, err := marshalASCII(editHead{
		Origin: e.Origin, Database: e.Database, From: e.From, To: e.To,
		Alone: e.Alone != "", RemoveItems: e.itemsToRemove(),
	})
	if err != nil {
		return nil, err
	}
	// Each head is written without its closing brace, so that more fields can follow.
	var text bytes.Buffer
	out := bufio.NewWriter(&text)
	fmt.Fprintf(out, `%s,"stores":[`, head[:len(head)-1])
	for i, store := range e.Stores {
		head, err := marshalASCII(storeEditHead{
			Name: store.Name, Create: store.Create, Drop: store.Drop,
			Fields: store.Fields, Queue: store.Queue, Delete: store.Delete, NextKey: store.NextKey,
		})
		if err != nil {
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
