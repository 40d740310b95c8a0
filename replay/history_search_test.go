package replay_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"recached/replay"
)

func TestRowsThatGiveAgreesWithComparingEveryValue(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	unusual := []string{
		"JSET k $.a 1.0", "JSET k $.a 9007199254740993", "JSET k $.a 9007199254740992", "JSET k $.a -0.0", "JSET k $.a 0",
		`JSET k $.a "1"`, `JSET k $.a "\u00e9\n"`, "JSET k $..a 1", "JSET k $.a {", "JSET k $.a 0.1234567890123456789e-5",
		"JSET k $.x.y[0] 1", "JSET k", "LPOP k",
	}
	for range 1500 {
		choices := slices.Concat(commandFamilies[random.IntN(len(commandFamilies))],
			commandFamilies[random.IntN(len(commandFamilies))], unusual[:random.IntN(2)*len(unusual)])
		rows := ""
		for i := range 8 {
			rows += fmt.Sprintf("wal %d %s\n", i, choices[random.IntN(len(choices))])
		}
		cache := loadRows(rows)
		var values []*replay.Value
		for _, value := range cache.Trace("k") {
			values = append(values, value())
		}
		for _, wanted := range values {
			var want []int
			for n, value := range values {
				if value.Agrees(wanted) {
					want = append(want, int(cache.History("k")[n]))
				}
			}
			if got := slices.Collect(cache.RowsThatGive("k", wanted)); !slices.Equal(got, want) {
				t.Fatalf("for %v: got the rows %v, want %v, in\n%s", wanted, got, want, rows)
			}
		}
	}
}

func TestNoRowGivesADocumentThatIsNotJSON(t *testing.T) {
	cache := loadRows("wal 0 JSET k $ null")
	if got := slices.Collect(cache.RowsThatGive("k", &replay.Value{Type: "json", Text: "{"})); got != nil {
		t.Errorf("got the rows %v", got)
	}
}
