package inspect

import (
	"fmt"

	"recached/replay"
)

var newerSchema = &entry{
	Definition: Definition{
		ID:       "newer-schema",
		Severity: Warning,
		Remedy:   NoRemedy,
		Title:    "The database is newer than this tool",
		Explanation: `The database's version is above 3, the newest that this tool knows. A newer SDK may
have written it. Its rows are read as if the version were 3, so the reports may be wrong or
incomplete.

The app's user notices nothing while the app has the newer SDK. An older SDK cannot open the cache,
because a browser never opens a database at a lower version than it has.`,
		Example: `A team tries a new SDK that raises the version to 4, and then rolls the release back. For
everyone who had opened the new release, the app fails to start with a VersionError.`,
		Repair: `There is no repair, and this tool never changes such a cache. Use a newer release of the
tool, and keep the app on the newer SDK. Never lower the version, since the rows may be in a format
that an older SDK misreads.`,
	},
	platforms: browserOnly,
	check: func(c *checker) {
		if replay.HasNewerSchema(c.DB) {
			c.reportWithoutRows(newerSchemaFinding(c))
		}
	},
}

func newerSchemaFinding(c *checker) Finding {
	return Finding{
		Certain: true,
		Message: fmt.Sprintf("The schema version is %d, and the newest that this tool knows is %d.",
			c.DB.Version, c.Platform().Schema()),
		Symptom: "An app with an older SDK fails to open the cache.",
		Advice:  "Use a newer release of this tool. Never lower the version.",
	}
}
