package delivery_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"recached/idbdump/source"
	"recached/internal/testtools/standin"
	"recached/replay"
	"recached/replay/delivery"
	"recached/replay/server"
)

func ExampleLost() {
	ctx := context.Background()
	found, err := source.Find(ctx, source.Query{Path: "../../fixtures/lost-edit.json", Name: replay.Name})
	if err != nil {
		log.Panic(err)
	}
	defer found.Close()
	db, err := found.Caches[0].Read(ctx)
	if err != nil {
		log.Panic(err)
	}

	// This server stands in for yours. Somebody else has changed its draft.
	yours := standin.Start(standin.Options{})
	defer yours.Close()
	yours.Do("SET", "draft", "Launch is off")
	conn, err := server.Dial(ctx, server.Config{URL: yours.URL})
	if err != nil {
		log.Panic(err)
	}
	defer conn.Close()

	plan, err := delivery.Lost(db, time.Now(), delivery.Options{})
	if err != nil {
		log.Panic(err)
	}
	present, err := conn.Read(ctx, plan.KeyNames(), nil, time.Now())
	if err != nil {
		log.Panic(err)
	}
	plan.Judge(present)
	if err := plan.Deliver(ctx, conn, nil); err != nil {
		log.Panic(err)
	}
	for _, write := range plan.Writes {
		fmt.Println(write.Result, write.Command)
	}
	// Output:
	// held [SET draft Launch moves to Monday]
	// ran [INCRBY edits 1]
	// ran [JMERGE settings {"theme":"dark"}]
	// not-sent [DEL todo:1]
}
