package inspect_test

import (
	"strings"
	"testing"

	"recached/idbdump"
	"recached/inspect"
)

func TestAnInferenceIsAnErrorButNoUnreadablePart(t *testing.T) {
	missing := idbdump.Damage{File: "5.ldb", Problem: "it is missing"}
	cut := idbdump.Damage{File: "6.log", Offset: 7, Problem: "it is cut short"}
	inferred := idbdump.Damage{File: "store", Problem: "the version is lost", Inferred: true}
	for want, damage := range map[string][]idbdump.Damage{
		"1 part of the cache cannot be read: 5.ldb: it is missing.":          {inferred, missing},
		"2 parts of the cache cannot be read. The first: 6.log at offset 7:": {cut, inferred, missing},
		"were inferred: store: the version is lost.":                         {inferred},
	} {
		findings := inspect.Unreadable(&idbdump.Database{Damage: damage})
		if len(findings) != 1 || findings[0].Severity != inspect.Error || !strings.Contains(findings[0].Message, want) {
			t.Errorf("got %+v, want an error that says %q", findings, want)
		}
	}
}
