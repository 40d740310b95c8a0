package memory

import (
	"os"
	"strings"
	"testing"
)

func TestTheBlockForHugePagesIsMarkedAndLeftFree(t *testing.T) {
	UseHugePages(48 * mib)
	if free := measure().free; free < 40*mib {
		t.Errorf("only %d bytes of the heap are free", free)
	}
	mappings, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		t.Fatal(err)
	}
	isMarked := strings.Contains(string(mappings), " hg")
	_, err = os.Stat("/sys/kernel/mm/transparent_hugepage")
	kernelHasThem := err == nil
	if isMarked != kernelHasThem {
		t.Errorf("a mapping is marked: %t; the kernel has huge pages: %t", isMarked, kernelHasThem)
	}
}
