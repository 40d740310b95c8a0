package idbdump_test

import (
	"bytes"
	"testing"

	"recached/idbdump"
)

func TestADumpKeepsTheNextGeneratedKey(t *testing.T) {
	queue := idbdump.Store{Name: "queue", Schema: idbdump.Schema{AutoIncrement: true}, NextKey: 1<<53 + 1}
	var text bytes.Buffer
	db := &idbdump.Database{Version: 1, Stores: []idbdump.Store{{Name: "plain"}, queue}}
	if err := idbdump.Write(&text, db); err != nil {
		t.Fatal(err)
	}
	got, err := idbdump.Read(&text)
	if err != nil {
		t.Fatal(err)
	}
	if got.Store("queue").NextKey != queue.NextKey || got.Store("plain").NextKey != 0 {
		t.Errorf("got %+v", got.Stores)
	}
}
