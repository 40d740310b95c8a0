package replay

import (
	"fmt"

	"recached/idbdump"
)

// A StartUp is a forecast of what the next reload of the app does to the cache.
type StartUp struct {
	// SDK is the [SDK.Name] of the releases that the forecast is for.
	SDK string `json:"sdk"`
	// Dangers say, in whole sentences, what the reload would destroy.
	Dangers []string `json:"dangers"`
	Steps   []Step   `json:"steps"`
	// Dropped holds the keys of the outbox rows whose writes the reload would delete from disk.
	Dropped []idbdump.Key `json:"dropped"`
	// DependsOnSDK is set if a danger holds for only some of the releases that may have written the rows.
	// The app's exact SDK version would settle it.
	DependsOnSDK bool `json:"-"`
}

// A Step is one stage of a reload.
type Step struct {
	// Name identifies the step. It never changes, so programs can match it.
	Name string `json:"name"`
	// Rows counts the rows that the step works on.
	Rows int `json:"rows"`
	// Detail says what the step does to this cache.
	Detail string `json:"detail"`
}

// The values of [Step.Name].
const (
	stepOpen               = "open"
	stepRestoreOutbox      = "restore the outbox"
	stepReplay             = "replay"
	stepCompact            = "compact"
	stepPersistEarlyWrites = "persist early writes"
	stepLoad               = "load"
)

// StartUp forecasts what a reload with the given SDK does to the cache. [Cache.SDK] gives a guess at the SDK.
func (c *Cache) StartUp(sdk SDK) StartUp { return c.Platform().rules().forecastReload(c, sdk) }

func (s *StartUp) addStep(name string, rows int, format string, args ...any) {
	s.Steps = append(s.Steps, Step{Name: name, Rows: rows, Detail: fmt.Sprintf(format, args...)})
}

func (s *StartUp) addDanger(format string, args ...any) {
	s.Dangers = append(s.Dangers, fmt.Sprintf(format, args...))
}
