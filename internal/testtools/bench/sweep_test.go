//go:build unix

package main

import (
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"recached/internal/testtools/sim"
)

func TestTheSweepsChecksPassOnRecachedAndFailOnAProgramThatDoesNothing(t *testing.T) {
	s := &sweep{program: filepath.Join(t.TempDir(), "recached"), root: "../../.."}
	if output, err := exec.Command("go", "build", "-o", s.program, "recached").CombinedOutput(); err != nil {
		t.Fatalf("build: %v: %s", err, output)
	}
	// Only a legacy cache has something for both repair and migrate to do.
	wanted := regexp.MustCompile("^(legacy|holdsend)$")
	for _, shape := range sim.Shapes {
		if !wanted.MatchString(shape.Name) {
			continue
		}
		cache, err := s.newSweptCache(shape.Make(100), t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		idle := *cache
		idle.program = "true"
		for _, command := range sweptCommands() {
			if !command.appliesTo(cache) {
				continue
			}
			if spent, err := cache.measure(command); err != nil || spent.peakBytes < 1e6 {
				t.Errorf("%s, %s: cost %v, error %v", shape.Name, command.name, spent, err)
			}
			if _, err := idle.measure(command); err == nil {
				t.Errorf("%s, %s: no output and no effect pass the check", shape.Name, command.name)
			}
		}
	}
}

func TestAGrowthOverALimitFails(t *testing.T) {
	small := cost{time: time.Second, peakBytes: 20e6}
	for _, c := range []struct {
		large                cost
		isExempt, hasFewRows bool
		want                 string
	}{
		{large: cost{12 * time.Second, 240e6}},
		{large: cost{13 * time.Second, 20e6}, want: "13.0 times the time"},
		{large: cost{13 * time.Second, 20e6}, isExempt: true},
		{large: cost{time.Second, 260e6}, isExempt: true, want: "13.0 times the memory"},
		{large: cost{time.Second, 201e6}, hasFewRows: true, want: "201 MB is too much"},
	} {
		g := growth{command: sweptCommand{mayBeQuadratic: c.isExempt}, small: small, large: c.large}
		err := g.verdict(c.hasFewRows)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got the error %v", c, err)
		}
	}
}

func TestASweepOfNothingFails(t *testing.T) {
	s := &sweep{size: 1000, shapes: "no such shape", out: io.Discard}
	if err := s.run(); err == nil {
		t.Error("got no error")
	}
}
