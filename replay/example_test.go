package replay_test

import (
	"fmt"
	"log"
	"os"

	"recached/idbdump"
	"recached/replay"
)

// This reads a dump of a cache that two tabs shared. The device shows the new draft, but the server will skip it.
func ExampleLoad() {
	file, err := os.Open("../fixtures/lost-edit.json")
	if err != nil {
		log.Fatal(err)
	}
	db, err := idbdump.Read(file)
	file.Close()
	if err != nil {
		log.Fatal(err)
	}

	cache := replay.Load(db, db.CapturedAt)
	fmt.Println("After a reload, draft is:", cache.Lookup("draft").Text)

	forecast := cache.Reconnect(nil) // nil, because what the server holds is not known
	for i, write := range cache.Pending {
		fmt.Println(write.Name, write.Keys[0], forecast.Fates[i])
	}
	// Output:
	// After a reload, draft is: Launch moves to Monday
	// DEL todo:1 runs
	// SET draft skipped
	// INCRBY edits skipped
	// JMERGE settings runs
}
