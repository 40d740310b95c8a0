//go:build linux

package cmd_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"recached/idbdump"
	"recached/internal/files"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
	"recached/replay"
)

// twoProfiles has another cache in each of the profiles Default and Work, and starts a browser on the first.
func (u *user) twoProfiles() (b *browser, personal, work *idbdump.Database) {
	personal, work = sim.Parse("wal 0,A,0 SET k personal\nwal 1,A,1 DEL gone"), sim.Parse("wal 0,B,0 SET k work\nwal 1,B,1 DEL gone")
	userData := files.Resolve(u.profileWith(rig.LevelDB, personal))
	u.ok(files.Copy(filepath.Join(u.profileWith(rig.LevelDB, work), "Default/IndexedDB"), filepath.Join(userData, "Work/IndexedDB")))
	return u.startBrowser(userData, rig.LevelDB, rig.WithWindows), personal, work
}

func (b *browser) useProfile(name string) { b.u.ok(b.UseProfile(b.u.Context(), name)) }

func TestAChangeAndItsUndoHitTheSameProfile(t *testing.T) {
	u := newUser(t)
	b, personal, work := u.twoProfiles()
	plan := u.run(0, "clear", b.cdp(), appOrigin, "--yes").says("in " + filepath.Join(b.userData, "Default")).out
	_, undo, _ := strings.Cut(plan, "\nUndo")
	undo = strings.TrimSpace(undo) + " --yes --discard-newer"

	b.useProfile("Work")
	if r := u.shell(undo).says("Work", "Default", "click on a window"); r.code != 2 {
		t.Errorf("with the other profile in front, the undo exited %d", r.code)
	}
	u.run(2, "clear", b.cdp(), appOrigin, "--yes").says("several profiles", "--cdp-profile", filepath.Join(b.userData, "Work"))
	u.run(2, "inspect", b.cdp(), appOrigin).says("several profiles")
	u.sameRows(u.export(b.cdp(), appOrigin, "--cdp-profile=Work"), work)

	b.useProfile("Default")
	u.shell(undo).says("Done.")
	u.sameRows(u.export(filepath.Join(b.userData, "Default")), personal)
	u.sameRows(u.export(filepath.Join(b.userData, "Work")), work)
	u.run(2, "inspect", b.userData, "--cdp-profile=Work").says("goes with --cdp")
}

func TestTabsInTwoProfilesAreToldApart(t *testing.T) {
	u := newUser(t)
	b, personal, work := u.twoProfiles()
	inDefault := b.open(sim.Origin)
	b.useProfile("Work")
	u.sameRows(u.export(b.cdp(), appOrigin), personal) // the one tab of the app says which is meant

	b.open(sim.Origin)
	listing := u.run(2, "compact", b.cdp(), appOrigin, "--yes").says("there are 2 caches", filepath.Join(b.userData, "Work")).err
	labels := regexp.MustCompile(`https://\S+\^window-\w+`).FindAllString(listing, -1)
	if len(labels) != 2 {
		t.Fatalf("got the labels %v", labels)
	}
	u.sameRows(u.export(b.cdp(), "--origin", labels[1]), work)
	undo := u.change("compact", b.cdp(), "--origin", labels[0]).Undo
	if rows := len(inDefault.rows(replay.Name).Rows(replay.WAL)); rows != 1 {
		t.Errorf("the chosen profile has %d rows", rows)
	}

	b.useProfile("Default")
	u.shell(undo + " --yes").says("Done.")
	u.sameRows(inDefault.rows(replay.Name), personal)
	u.sameRows(u.export(b.cdp(), "--origin", labels[1]), work)
}
