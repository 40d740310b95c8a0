package main

import (
	"os/exec"
	"path/filepath"
	"testing"

	"recached/internal/testtools/rig"
)

// With an arena for each thread, about one run in fifteen fails.
func TestABuildThatIsLinkedToGlibcRunsInAGigabyteOfAddressSpace(t *testing.T) {
	rig.RequireProgram(t, "gcc")
	rig.RequireProgram(t, "prlimit")
	program := filepath.Join(t.TempDir(), "recached")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", program, ".")
	build.Env = append(build.Environ(), "CGO_ENABLED=1")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for range 100 {
		inspect := exec.Command("prlimit", "--as=1073741824", program, "inspect", "fixtures/lost-edit.json")
		// Each thread has a stack, so a machine with many cores would need more room.
		inspect.Env = append(inspect.Environ(), "GOMAXPROCS=2")
		if output, err := inspect.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%.500s", err, output)
		}
	}
}
