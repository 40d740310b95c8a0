package source

import (
	"strings"

	"recached/idbdump"
)

// This file keeps the deprecated field idbdump.PageState.Leases filled in.

// leaseSuffix ends the names of the localStorage items that Leases holds.
const leaseSuffix = ".holder"

// suffixesToRead gives a query that names no localStorage items those that Leases needs.
func suffixesToRead(query Query) []string {
	if query.LocalStorageSuffixes == nil {
		return []string{leaseSuffix}
	}
	return query.LocalStorageSuffixes
}

func fillLeases(page *idbdump.PageState) {
	if page == nil || page.LocalStorage == nil {
		return
	}
	page.Leases = map[string]string{}
	for name, value := range page.LocalStorage {
		if strings.HasSuffix(name, leaseSuffix) {
			page.Leases[name] = value
		}
	}
}
