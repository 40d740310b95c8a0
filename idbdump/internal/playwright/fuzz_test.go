package playwright

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"recached/idbdump"
)

// A plainState is a storage state as an ordinary JSON decoder reads it, with no help from this package.
type plainState struct {
	Origins []struct {
		Databases []struct {
			Stores []plainStore `json:"stores"`
		} `json:"indexedDB"`
	} `json:"origins"`
}

type plainStore struct {
	Name         string           `json:"name"`
	KeyPath      any              `json:"keyPath"`
	KeyPathArray any              `json:"keyPathArray"`
	Records      []map[string]any `json:"records"`
}

// FuzzState checks the first database of a storage state. Its rows must be those in the input, and must
// be the same after they are written to a dump and read back.
func FuzzState(f *testing.F) {
	f.Add(encodedState)
	f.Add(`{"origins":[{"indexedDB":[{"name":"d","version":1,"stores":[{"name":"s","records":[
		{"key":1.5,"value":"é"},{"key":"a","value":{"n":[1,-2.5e3,true,null,"x"]}},{"key":"b","value":7}]}]}]}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		stores, err := Read("state.json", strings.NewReader(text))
		if err != nil {
			return
		}
		databases, _ := stores[0].Catalog(t.Context())
		db := databases[0]
		checkSurvivesADump(t, db)

		var plain plainState
		if json.Unmarshal([]byte(text), &plain) != nil {
			return // Read accepts more than plain JSON does, such as UTF-16 and half of a surrogate pair
		}
		if len(plain.Origins) == 1 && len(plain.Origins[0].Databases) == 1 {
			checkHoldsTheRecords(t, db, plain.Origins[0].Databases[0].Stores)
		}
	})
}

func checkSurvivesADump(t *testing.T, db *idbdump.Database) {
	t.Helper()
	var dump bytes.Buffer
	if err := idbdump.Write(&dump, db); err != nil {
		t.Fatal(err)
	}
	again, err := idbdump.Read(bytes.NewReader(dump.Bytes()))
	if err != nil || len(again.Stores) != len(db.Stores) {
		t.Fatalf("the dump does not read back (%v):\n%s", err, &dump)
	}
	for i, store := range db.Stores {
		for before, after := range idbdump.Pairs(store.Rows, again.Stores[i].Rows) {
			if before == nil || after == nil || !before.Value.Equal(after.Value) {
				t.Fatalf("the row %+v became %+v in the dump", before, after)
			}
		}
	}
}

func checkHoldsTheRecords(t *testing.T, db *idbdump.Database, stores []plainStore) {
	t.Helper()
	records := 0
	for _, store := range stores {
		records += len(store.Records)
	}
	rows, _ := db.Size()
	if rows > records || rows+len(db.Damage) < records {
		t.Fatalf("%d records became %d rows and %d reports of damage", records, rows, len(db.Damage))
	}
	if len(db.Damage) > 0 {
		return // a record was left out or an object store was renamed, so the rest cannot be looked up
	}
	for _, store := range stores {
		if store.KeyPath != nil || store.KeyPathArray != nil {
			continue
		}
		for _, record := range store.Records {
			checkPlainRecord(t, db, store.Name, record)
		}
	}
}

// checkPlainRecord compares a record with its row, if neither its key nor its value uses Playwright's encoding.
func checkPlainRecord(t *testing.T, db *idbdump.Database, store string, record map[string]any) {
	t.Helper()
	want, hasPlainValue := record["value"]
	if !hasPlainValue || len(record) != 2 {
		return
	}
	var key idbdump.Key
	switch plainKey := record["key"].(type) {
	case string:
		key = idbdump.StringKey(plainKey)
	case float64:
		key = idbdump.NumberKey(plainKey)
	default:
		return
	}
	value, found := db.Get(store, key)
	var got any = value.Data
	switch value.Kind {
	case idbdump.JSON:
		got = nil
		if err := json.Unmarshal([]byte(value.Data), &got); err != nil {
			t.Fatal(err)
		}
	case idbdump.Tagged, idbdump.Unreadable:
		if _, isText := want.(string); !isText {
			return // it holds -0, or is nested too deeply
		}
	}
	if !found || !reflect.DeepEqual(got, want) {
		t.Fatalf("the record %v became %+v", record, value)
	}
}
