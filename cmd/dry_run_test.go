package cmd_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCheckSuggestsACommandThatWorksForAnyScheme(t *testing.T) {
	for id, origin := range map[string]string{
		"app_myapp_0":                  "app://myapp",
		"capacitor_localhost_0":        "capacitor://localhost",
		"chrome-extension_abcdefghi_0": "chrome-extension://abcdefghi",
		"file__0":                      "file://",
	} {
		t.Run(id, func(t *testing.T) {
			u := newUser(t)
			profile := u.copyOf("../fixtures/lost-edit")
			store := filepath.Join(indexedDBOf(profile), id+".indexeddb.leveldb")
			u.ok(os.Rename(filepath.Join(profile, appLevelDB), store))
			defer u.staysUnchanged(profile)()

			dryRun := u.run(2, "repair", profile, "--dry-run").says(origin, "--script")
			realRun := u.run(2, "repair", profile, "--yes")
			if realRun.err != dryRun.err {
				t.Errorf("the dry run said %q, and the real run %q", dryRun.err, realRun.err)
			}
			fix := u.run(3, "check", profile, simAt).suggested("recached repair " + profile)
			patch := u.shell(fix).exits(0).out
			if !strings.Contains(patch, `"origin":"`+origin+`"`) {
				t.Errorf("%s printed no patch for %s", fix, origin)
			}
		})
	}
}
