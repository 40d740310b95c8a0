//go:build unix

package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"recached/idbdump"
	"recached/internal/testtools/sim"
	"recached/replay"
)

const (
	triageRows = 1000
	// affectedEvery makes one dump in ten have its outbox out of order.
	affectedEvery = 10
)

// measureTriage runs triage on a folder of dumps, at the usual number and at a tenth of it.
func (b *bench) measureTriage(folder string) error {
	healthy := sim.Large(triageRows, triageRows/10)
	outbox := slices.Clone(healthy.Rows(replay.Outbox))
	outbox[0].Value, outbox[1].Value = outbox[1].Value, outbox[0].Value
	var healthyDump, affectedDump bytes.Buffer
	if err := idbdump.Write(&healthyDump, healthy); err != nil {
		return err
	}
	if err := idbdump.Write(&affectedDump, healthy.With(replay.Outbox, outbox)); err != nil {
		return err
	}
	if err := os.Mkdir(folder, 0o700); err != nil {
		return err
	}
	written := 0
	for _, count := range []int{100, 1000} {
		for ; written < count; written++ {
			dump := healthyDump.Bytes()
			if written%affectedEvery == 0 {
				dump = affectedDump.Bytes()
			}
			if err := os.WriteFile(filepath.Join(folder, fmt.Sprintf("%04d.json", written)), dump, 0o600); err != nil {
				return err
			}
		}
		check := func(output []byte) error { return checkTriage(output, count) }
		run, err := b.measureChecked(3, check, "triage", folder, "--json")
		if err != nil {
			return err
		}
		fmt.Printf("triage of %d dumps of %d rows: %v\n", count, triageRows, run)
	}
	return nil
}

func checkTriage(output []byte, dumps int) error {
	var got struct {
		Caches   []struct{}     `json:"caches"`
		Findings map[string]int `json:"findings"`
	}
	if err := json.Unmarshal(output, &got); err != nil {
		return err
	}
	if len(got.Caches) != dumps || got.Findings["outbox-id-order"] != dumps/affectedEvery {
		return fmt.Errorf("triage of %d dumps has %d caches, with the findings %v", dumps, len(got.Caches), got.Findings)
	}
	return nil
}
