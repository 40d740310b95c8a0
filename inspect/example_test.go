package inspect_test

import (
	"fmt"
	"log"
	"os"
	"time"

	"recached/idbdump"
	"recached/inspect"
	"recached/replay"
)

// This lists the findings on a dump.
func ExampleCheck() {
	file, err := os.Open("../fixtures/recorded/findings/outbox-id-order.json")
	if err != nil {
		log.Fatal(err)
	}
	db, err := idbdump.Read(file)
	file.Close()
	if err != nil {
		log.Fatal(err)
	}

	// The time decides which keys have expired. Use time.Now() for a cache that was just captured.
	cache := replay.Load(db, time.Date(2027, 1, 15, 8, 0, 0, 0, time.UTC))
	for _, f := range inspect.Check(cache, inspect.Options{}) {
		fmt.Printf("%s %s, in %d rows\n", f.Severity, f.ID, len(f.Rows))
		fmt.Println(f.Symptom)
		fmt.Println(f.Advice)
	}
	// Output:
	// error outbox-id-order, in 2 rows
	// Edits vanish with no error.
	// The repair sorts each client's writes by wire id. Run it before the app reconnects.
}
