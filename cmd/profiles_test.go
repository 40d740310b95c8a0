//go:build linux

package cmd_test

import (
	"path/filepath"
	"regexp"
	"testing"

	"recached/idbdump"
	"recached/internal/files"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
	"recached/replay"
)

// browserWithTwoProfiles starts a browser on its profile Default, which holds personal. Its profile Work holds work.
func (u *user) browserWithTwoProfiles() (b *browser, personal, work *idbdump.Database) {
	personal = sim.Parse("wal 0,A,0 SET k personal\nwal 1,A,1 DEL gone")
	work = sim.Parse("wal 0,B,0 SET k work\nwal 1,B,1 DEL gone")
	userData := files.Resolve(u.profileWith(rig.LevelDB, personal))
	u.ok(files.Copy(indexedDBOf(u.profileWith(rig.LevelDB, work)), filepath.Join(userData, "Work/IndexedDB")))
	return u.startBrowser(userData, rig.LevelDB, rig.WithWindows), personal, work
}

func (b *browser) useProfile(name string) { b.user.ok(b.UseProfile(b.user.Context(), name)) }

func TestAnUndoReachesOnlyTheProfileThatWasChanged(t *testing.T) {
	u := newUser(t)
	b, personal, work := u.browserWithTwoProfiles()
	defaultFolder := filepath.Join(b.userData, "Default")
	workFolder := filepath.Join(b.userData, "Work")
	cleared := u.run(0, "clear", b.cdp(), appOrigin, "--yes").says("in " + defaultFolder)
	undo := cleared.suggested("recached restore") + " --discard-newer"

	b.useProfile("Work")
	u.shell(undo+" --yes").exits(2).says("Work", "Default", "a window")
	u.run(2, "clear", b.cdp(), appOrigin, "--yes").says("several profiles", "--cdp-profile", workFolder)
	u.run(2, "inspect", b.cdp(), appOrigin).says("several profiles")
	u.sameRows(u.export(b.cdp(), appOrigin, "--cdp-profile=Work"), work)

	b.useProfile("Default")
	u.runSuggested(undo)
	u.sameRows(u.export(defaultFolder), personal)
	u.sameRows(u.export(workFolder), work)
	u.run(2, "inspect", b.userData, "--cdp-profile=Work").says("with --cdp")
}

func TestTabsInTwoProfilesAreToldApart(t *testing.T) {
	u := newUser(t)
	b, personal, work := u.browserWithTwoProfiles()
	personalTab := b.open(sim.Origin)
	b.useProfile("Work")
	// The app has only one tab, so the profile of that tab is the one that is meant.
	u.sameRows(u.export(b.cdp(), appOrigin), personal)

	b.open(sim.Origin)
	refusal := u.run(2, "compact", b.cdp(), appOrigin, "--yes").says("2 caches", filepath.Join(b.userData, "Work"))
	labels := regexp.MustCompile(`https://\S+\^window-\w+`).FindAllString(refusal.err, -1)
	if len(labels) != 2 {
		t.Fatalf("the caches have the labels %v", labels)
	}
	personalLabel, workLabel := labels[0], labels[1]
	u.sameRows(u.export(b.cdp(), "--origin", workLabel), work)
	undo := u.change("compact", b.cdp(), "--origin", personalLabel).Undo
	rows := len(personalTab.rows(replay.Name).Rows(replay.WAL))
	if rows != 1 {
		t.Errorf("the compacted profile has %d log rows", rows)
	}

	b.useProfile("Default")
	u.runSuggested(undo)
	u.sameRows(personalTab.rows(replay.Name), personal)
	u.sameRows(u.export(b.cdp(), "--origin", workLabel), work)
}
