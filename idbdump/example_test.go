package idbdump_test

import (
	"fmt"
	"log"
	"strings"

	"recached/idbdump"
)

func ExampleRead() {
	const dump = `{"format": "idbdump/1", "origin": "https://app.example.com", "database": "notes", "version": 1,
	 "stores": {"drafts": [
	  {"key": 2, "value": {"json": {"title": "Launch"}}},
	  {"key": 1, "value": {"text": "Dear team"}}]}}`

	db, err := idbdump.Read(strings.NewReader(dump))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(db.Name, "of", db.Origin)
	for _, row := range db.Rows("drafts") {
		fmt.Println(row.Key, row.Value.Data)
	}
	// Output:
	// notes of https://app.example.com
	// 1 Dear team
	// 2 {"title":"Launch"}
}
