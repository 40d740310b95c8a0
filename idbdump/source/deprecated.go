package source

import (
	"strings"

	"recached/idbdump"
)

// This file keeps the deprecated field idbdump.PageState.Leases filled in.

// leaseSuffix is how the name of a localStorage item must end for the item to go into PageState.Leases.
const leaseSuffix = ".holder"

// suffixesToRead returns the endings of the names of the localStorage items to read. The default is leaseSuffix, so
// that older callers still find PageState.Leases filled in.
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
