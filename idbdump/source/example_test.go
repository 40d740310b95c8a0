package source_test

import (
	"context"
	"fmt"
	"log"

	"recached/idbdump/source"
)

// This reads a database from a copy of a Chromium profile.
func ExampleFind() {
	ctx := context.Background()
	found, err := source.Find(ctx, source.Query{Path: "../../fixtures/recorded/profiles/two-tabs", Name: "recached"})
	if err != nil {
		log.Print(err)
		return
	}
	defer found.Close()

	cache, err := found.One()
	if err != nil {
		log.Print(err)
		return
	}
	db, err := cache.Read(ctx)
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(cache.Origin, "in", cache.Format)
	for _, store := range db.Stores {
		fmt.Println(store.Name, len(store.Rows))
	}
	// Output:
	// https://app.example.test in Chromium SQLite
	// meta 0
	// outbox 5
	// wal 22
}
