package playwright

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"recached/idbdump"
	"recached/idbdump/internal/clone"
	"recached/idbdump/internal/page"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
)

func readDump(t *testing.T, path string) *idbdump.Database {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	db, err := idbdump.Read(bytes.NewReader(text))
	check(t, err)
	return db
}

// deepestValue returns a row that is nested as deeply as a dump allows, and that needs Playwright's encoding.
func deepestValue() string {
	value := strings.Repeat(`{"a":`, clone.MaxDepth-1) + `{"$undefined":""}` + strings.Repeat("}", clone.MaxDepth-1)
	return `{"key": 0, "value": {"tagged": ` + value + `}}`
}

func TestTheRealPlaywrightLoadsAState(t *testing.T) {
	rig.RequireChromium(t)
	site := rig.NewSite()
	t.Cleanup(site.Close)

	outbox := sim.HoldSend()
	outbox.Redacted = true // so that the state has a field that Playwright does not know
	outbox.Page = &idbdump.PageState{LocalStorage: map[string]string{"outbox.holder": `"tab é"`}}
	const checkLease = `if (localStorage["outbox.holder"] !== '"tab é"') throw new Error("the lease is missing");`
	databases := []*idbdump.Database{
		outbox,
		readDump(t, "../../../fixtures/lost-edit.json"),
		readDump(t, "../../../fixtures/recorded/profiles/sdk-0.2.1.dump.json"),
		databaseOf(t, deepestValue(), ""),
		{Name: "no object stores", Version: 2},
		newGenerator(1).database(),
		newGenerator(2).database(),
		newGenerator(3).database(),
	}

	folder := t.TempDir()
	visits := make([]rig.PlaywrightVisit, len(databases))
	for i, db := range databases {
		visits[i] = rig.PlaywrightVisit{
			State:    filepath.Join(folder, fmt.Sprint("state", i)),
			Script:   page.ExportScript(db.Name),
			Download: filepath.Join(folder, fmt.Sprint("dump", i)),
		}
		export, err := Write(db, site.LoopbackOrigin())
		check(t, err)
		check(t, os.WriteFile(visits[i].State, export.JSON, 0o600))
	}
	visits[0].Script = checkLease + visits[0].Script

	rig.Require(t, rig.VisitWithPlaywright(t.Context(), site, visits))
	for i, db := range databases {
		checkSame(t, readDump(t, visits[i].Download), db)
	}
}
