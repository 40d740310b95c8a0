package cmd_test

import (
	"strings"
	"testing"

	"recached/idbdump"
	"recached/internal/testtools/sim"
	"recached/replay"
)

func TestRedactionHasALinearCost(t *testing.T) {
	caches := map[string]func(n int) *idbdump.Database{
		"many keys":            func(n int) *idbdump.Database { return sim.Large(n, n/10) },
		"one DEL of every key": func(n int) *idbdump.Database { return logOf(n, hotKeys["one DEL of every key"]) },
		"a row of many booleans": func(n int) *idbdump.Database {
			flags := idbdump.Value{Kind: idbdump.JSON, Data: "[" + strings.Repeat("true,", 10*n) + "false]"}
			return logOf(1, hotKeys["list"]).With(replay.Meta, []idbdump.Row{{Key: idbdump.StringKey("flags"), Value: flags}})
		},
	}
	for name, cache := range caches {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.allocatesLinearly(400, func(n int) []string { return []string{"export", u.dump(cache(n)), "--redact"} })
		})
	}
}
