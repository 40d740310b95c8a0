package playwright

import (
	"fmt"
	"math"
	"slices"

	"recached/idbdump"
	"recached/idbdump/internal/clone"
	"recached/internal/words"
)

// omissions are the rows that a storage state cannot hold as they are.
type omissions struct {
	// rows has a sentence for each row that was left out.
	rows []string
	// withProto names the rows whose value has a property called __proto__.
	withProto []string
}

func nameRow(store string, row idbdump.Row) string { return fmt.Sprintf("%s row %s", store, row.Key) }

func hasProtoProperty(n *clone.Node) bool {
	return slices.Contains(n.Names, "__proto__") || slices.ContainsFunc(n.Items, hasProtoProperty)
}

// describe returns a sentence for each thing that db has, and that a page will lack once it has loaded the state.
func (o omissions) describe(db *idbdump.Database) []string {
	sentences := slices.Clone(o.rows)
	if len(o.withProto) > 0 {
		sentences = append(sentences, fmt.Sprintf("Playwright does not load a property named __proto__, "+
			"which is in %s, starting with %s.", words.Count(len(o.withProto), "row"), o.withProto[0]))
	}
	wideRows := 0
	for _, store := range db.Stores {
		for _, row := range store.Rows {
			if row.Value.Buffer > 0 {
				wideRows++
			}
		}
		if next := nextKeyAfterLoading(store); store.AutoIncrement && next < float64(store.NextKey) {
			sentences = append(sentences, fmt.Sprintf("The object store %s will generate keys from %.0f, not from %d.",
				store.Name, next, store.NextKey))
		}
	}
	if wideRows > 0 {
		sentences = append(sentences, "The larger buffer that an old SDK stored with "+words.Count(wideRows, "row")+
			" is left out, with any lost writes in it. The rows' own bytes are kept.")
	}
	if len(db.Leftovers) > 0 {
		sentences = append(sentences,
			"The list of "+words.Count(len(db.Leftovers), "write")+" that lay outside the outbox is left out.")
	}
	if deleted, _ := (&idbdump.Database{Stores: db.LeftOut}).Size(); deleted > 0 {
		sentences = append(sentences,
			"The list of "+words.Count(deleted, "recovered row")+" that the dump has only for reading is left out.")
	}
	return sentences
}

// nextKeyAfterLoading returns the key that an autoIncrement store generates once its rows have been added to it.
func nextKeyAfterLoading(store idbdump.Store) float64 {
	next := 1.0
	for _, row := range store.Rows {
		if number, isNumber := row.Key.Number(); isNumber {
			next = max(next, math.Floor(number)+1)
		}
	}
	return next
}
