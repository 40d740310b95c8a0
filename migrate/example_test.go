package migrate_test

import (
	"fmt"
	"log"
	"os"
	"time"

	"recached/idbdump"
	"recached/migrate"
)

// This plans the automatic repairs for a dump. Nothing is written: package source applies a plan's Edit.
func ExampleRepair() {
	file, err := os.Open("../fixtures/recorded/findings/outbox-id-order.json")
	if err != nil {
		log.Fatal(err)
	}
	db, err := idbdump.Read(file)
	file.Close()
	if err != nil {
		log.Fatal(err)
	}

	options := migrate.Options{At: time.Date(2027, 1, 15, 8, 0, 0, 0, time.UTC)}
	plan, err := migrate.Repair(db, options, migrate.Choice{})
	if err != nil {
		log.Fatal(err)
	}
	for _, step := range plan.Steps {
		fmt.Println(step)
	}
	fmt.Println(plan.Verified)
	// Output:
	// Put each client's pending writes in the order in which they were made.
	// A reload would show the same 3 keys. A server that has seen none of the writes would run 3 (1 before the change).
}
