package idbdump

import "maps"

// This file keeps PageState.Leases and Edit.DropLeases working for the programs that use them.

// deprecatedItem looks for a localStorage item in Leases, for older programs that set only that field.
func (p *PageState) deprecatedItem(name string) (string, bool) {
	value, found := p.Leases[name]
	return value, found
}

// itemsToRemove returns RemoveItems together with DropLeases.
func (e Edit) itemsToRemove() map[string]string {
	items := map[string]string{}
	maps.Copy(items, e.DropLeases)
	maps.Copy(items, e.RemoveItems)
	return items
}
