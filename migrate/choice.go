package migrate

import (
	"slices"
	"strings"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/fault"
)

// A Choice says what a repair should do. If it is empty, all automatic repairs run.
// Otherwise only what it names is done.
type Choice struct {
	// Fix holds the ids of the findings to repair. This is the only way to run a repair that is not automatic.
	Fix []string
	// Drop names pending writes to remove. Each is a wire id, CLIENT:WIRE_ID, or a row's key in JSON.
	// The start of the client id is enough.
	Drop []string
}

// Wants reports whether a finding is to be repaired.
func (c Choice) Wants(f inspect.Finding) bool {
	if len(c.Fix)+len(c.Drop) == 0 {
		return f.Remedy == inspect.Automatic
	}
	return f.Remedy != inspect.NoRemedy && slices.Contains(c.Fix, f.ID)
}

// Validate fails if c.Fix has an id that is not among those of the findings that have a repair.
func (c Choice) Validate(repairable []string) error {
	for _, id := range c.Fix {
		if !slices.Contains(repairable, id) {
			return fault.Errorf(idbdump.ErrUsage, "there is no repair for %q. These findings have one: %s",
				id, strings.Join(slices.Sorted(slices.Values(repairable)), ", "))
		}
	}
	return nil
}
