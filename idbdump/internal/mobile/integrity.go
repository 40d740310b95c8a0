package mobile

import (
	"context"
	"regexp"
	"strconv"
	"strings"

	"recached/idbdump"
	"recached/idbdump/internal/sqlitecopy"
)

var pageNumber = regexp.MustCompile(`(?i)\bpage (\d+)`)

// checkIntegrity returns the damage that SQLite's own check finds.
// A query alone would silently miss the rows that a damaged page hides.
func checkIntegrity(ctx context.Context, path string, from sqlitecopy.Querier) (damage []idbdump.Damage) {
	var pageSize int64
	report := func(finding string) {
		problem := "the file contradicts itself, so rows may be missing or wrong. SQLite says: " + finding
		found := idbdump.Damage{File: path, Problem: problem}
		if match := pageNumber.FindStringSubmatch(finding); match != nil {
			page, _ := strconv.ParseInt(match[1], 10, 32) // the pattern matches only digits; a huge number is capped
			found.Offset = max(page-1, 0) * pageSize
		}
		damage = append(damage, found)
	}
	if err := sqlitecopy.Each(ctx, from, "PRAGMA page_size", nil, &pageSize); err != nil {
		report(err.Error())
		return damage
	}
	var findings string
	err := sqlitecopy.Each(ctx, from, "PRAGMA integrity_check(10)", func() error {
		for finding := range strings.SplitSeq(findings, "\n") {
			if finding != "ok" && !strings.HasPrefix(finding, "***") { // a line of stars is only a heading
				report(finding)
			}
		}
		return nil
	}, &findings)
	if err != nil {
		report(err.Error())
	}
	return damage
}
