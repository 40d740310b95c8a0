package mobile

import (
	"bytes"
	"context"
	"io"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"recached/idbdump"
	"recached/idbdump/internal/btree"
	"recached/idbdump/internal/sqlitecopy"
	"recached/internal/files"
)

// fileName is what the SDKs call their file.
const fileName = "recached.db"

// isDamaged reports whether a file without both tables still shows itself to be an SDK's, so that
// it is refused as damaged and not passed over as some other file.
func isDamaged(path string) bool {
	if pages, err := btree.OpenDatabase(path); err == nil {
		pages.Close()
		if len(pages.DB.Damage) == 0 && len(pages.Roots) > 0 {
			return false
		}
	}
	file, _, err := files.OpenRegular(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 4096))
	if err != nil {
		return false
	}
	return filepath.Base(path) == fileName || bytes.Contains(start, []byte("CREATE TABLE kv")) && bytes.Contains(start, []byte("outbox"))
}

var pageNumber = regexp.MustCompile(`(?i)\bpage (\d+)`)

// checkIntegrity returns what SQLite's own check finds. A query alone passes over rows that a damaged page hides.
func checkIntegrity(ctx context.Context, path string, from sqlitecopy.Querier) (damage []idbdump.Damage) {
	var pageSize int64
	report := func(finding string) {
		found := idbdump.Damage{File: path, Problem: "the file contradicts itself, so rows may be missing or wrong; SQLite says: " + finding}
		if match := pageNumber.FindStringSubmatch(finding); match != nil {
			page, _ := strconv.ParseInt(match[1], 10, 32) // a number too large gives the largest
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
			if finding != "ok" && !strings.HasPrefix(finding, "***") { // that line names the database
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
