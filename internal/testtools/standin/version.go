package standin

import (
	"slices"
	"strconv"
	"strings"
)

// rules are what differs between releases. Where the release that brought a change is not known, it is taken to be
// the first after 0.3.2.
type rules struct {
	refusalKeepsID      bool
	announcesRefusals   bool
	failedJSETIsUndone  bool
	snapshotsAreWhole   bool
	remembersRefusals   bool
	wrapsBinaryValues   bool
	runsWhileSubscribed bool
	hasClientSwitches   bool
	largestMessage      int64
}

func rulesOf(version string) rules {
	numbers := numbersOf(version)
	isFrom := func(release ...int) bool { return slices.Compare(numbers, release) >= 0 }
	// This is the older limit for one frame. A message of several frames may be larger, but not on the stand-in.
	largestMessage := int64(16 << 20)
	if isFrom(0, 3, 4) {
		largestMessage = 8 << 20
	}
	return rules{
		refusalKeepsID:      isFrom(0, 3, 3),
		announcesRefusals:   !isFrom(0, 3, 3),
		failedJSETIsUndone:  isFrom(0, 3, 3),
		snapshotsAreWhole:   isFrom(0, 3, 3),
		remembersRefusals:   isFrom(0, 5),
		wrapsBinaryValues:   isFrom(0, 5),
		runsWhileSubscribed: isFrom(0, 5),
		hasClientSwitches:   isFrom(0, 5),
		largestMessage:      largestMessage,
	}
}

func numbersOf(version string) []int {
	release, _, _ := strings.Cut(version, "-")
	numbers := make([]int, 0, 3)
	for part := range strings.SplitSeq(release, ".") {
		number, err := strconv.Atoi(part)
		if err != nil {
			panic("standin: not a version: " + version)
		}
		numbers = append(numbers, number)
	}
	return numbers
}
