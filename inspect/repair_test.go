package inspect_test

import (
	"slices"
	"strings"
	"testing"

	"recached/inspect"
	"recached/internal/testtools/sim"
	"recached/replay"
)

func TestAProposalLeavesTheCacheItselfUnchanged(t *testing.T) {
	for _, hazard := range sim.Hazards() {
		c := replay.Load(hazard.Has, sim.At)
		digest := c.DB.Digest()
		_, size := c.DB.Size()
		for _, f := range inspect.Check(c, inspect.Options{}) {
			proposal := inspect.ProposeRepair(c, f, inspect.RepairOptions{})
			proposesChange := proposal.After != c.DB && len(proposal.Steps) > 0
			if proposesChange != (f.Remedy != inspect.NoRemedy) {
				t.Errorf("%s: %s has the remedy %q and the steps %q", hazard.Name, f.ID, f.Remedy, proposal.Steps)
			}
			// Moving rows to earlier times loses those times, but no write.
			losesData := len(proposal.Losses) > 0 && f.ID != "clock-ahead"
			if f.Discards != losesData {
				t.Errorf("%s: %s has Discards %t, and its repair loses %q", hazard.Name, f.ID, f.Discards, proposal.Losses)
			}
			if f.Remedy == inspect.Automatic && len(proposal.Losses)+len(proposal.DroppedFrames) > 0 {
				t.Errorf("%s: the automatic repair of %s loses %q", hazard.Name, f.ID, proposal.Losses)
			}
		}
		_, sizeAfter := c.DB.Size()
		if c.DB.Digest() != digest || sizeAfter != size {
			t.Errorf("%s: proposing its repairs changed the database", hazard.Name)
		}
	}
}

func TestProposeDropDeclaresTheWriteThatItRemoves(t *testing.T) {
	c := replay.Load(sim.Parse("out A,0 A:0 SET a 1\nout A,1 A:1 SET b 2"), sim.At)
	proposal := inspect.ProposeDrop(c, []inspect.Evidence{{Store: replay.Outbox, Key: sim.OutboxKey("A", 1)}})
	if proposal.After.Digest() != sim.Parse("out A,0 A:0 SET a 1").Digest() {
		t.Errorf("the outbox is %v", proposal.After.Rows(replay.Outbox))
	}
	if !slices.Equal(proposal.DroppedFrames, []string{sim.Envelope("A", 1, "SET", "b", "2").Data}) {
		t.Errorf("it declares %q", proposal.DroppedFrames)
	}
	if len(proposal.Losses) != 1 || !strings.Contains(proposal.Losses[0], "SET b 2") {
		t.Errorf("the losses are %q", proposal.Losses)
	}
}
