package firefox

import (
	"bytes"
	"cmp"
	"slices"

	"recached/idbdump"
	"recached/idbdump/internal/btree"
)

const problemOutOfOrder = "this row and the one before it are out of order, " +
	"so one may be shown under the wrong key or store"

// An address says under which object store and stored key a row is. The table is sorted by these. Neither has a
// checksum, so a break in the order is the only sign that one of them is damaged.
type address struct {
	storeID int64
	key     []byte
}

func (a address) follows(previous address) bool {
	return cmp.Or(cmp.Compare(a.storeID, previous.storeID), bytes.Compare(a.key, previous.key)) > 0
}

// A fileUse says that a row has its value in a file.
type fileUse struct {
	name string
	// ifShared is the damage to report if an earlier row has the same file.
	ifShared idbdump.Damage
}

// A rowChecker finds damage by comparing each row of one chunk with the rows before it.
type rowChecker struct {
	hasRows     bool
	first, last address
	// ifFirstIsOutOfOrder is the damage to report if the first row does not follow the chunk before.
	ifFirstIsOutOfOrder idbdump.Damage
	outOfOrder          []idbdump.Damage
	files               []fileUse
}

func (c *rowChecker) see(r *btree.Record) {
	at := address{storeID: r.Int(rowStoreID), key: r.Blob(rowKey)}
	if !c.hasRows {
		c.hasRows = true
		c.first = address{storeID: at.storeID, key: slices.Clone(at.key)}
		c.ifFirstIsOutOfOrder = r.Damage(problemOutOfOrder)
	} else if !at.follows(c.last) {
		c.outOfOrder = append(c.outOfOrder, r.Damage(problemOutOfOrder))
	}
	c.last = address{storeID: at.storeID, key: append(c.last.key[:0], at.key...)}

	if name := valueFileName(r); name != "" {
		problem := "two rows both have their value in the file " + name + ", so one of them shows the other's value"
		c.files = append(c.files, fileUse{name: name, ifShared: r.Damage(problem)})
	}
}

// rowCheckers holds a checker for each chunk of the table.
type rowCheckers [btree.ChunkCount]rowChecker

// damage returns what was found within the chunks, and what shows only when they are compared.
func (checkers *rowCheckers) damage() (found []idbdump.Damage) {
	var last address
	usedFiles := map[string]bool{}
	for _, c := range checkers {
		if !c.hasRows {
			continue
		}
		if !c.first.follows(last) {
			found = append(found, c.ifFirstIsOutOfOrder)
		}
		last = c.last
		found = append(found, c.outOfOrder...)
		for _, use := range c.files {
			if usedFiles[use.name] {
				found = append(found, use.ifShared)
			}
			usedFiles[use.name] = true
		}
	}
	return found
}
