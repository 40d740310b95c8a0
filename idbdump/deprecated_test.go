package idbdump_test

import (
	"strings"
	"testing"

	"recached/idbdump"
)

func TestDropLeasesActsAsRemoveItems(t *testing.T) {
	items := map[string]string{"a.holder": "1"}
	for _, edit := range []idbdump.Edit{{DropLeases: items}, {RemoveItems: items}} {
		text, err := edit.MarshalJSON()
		if err != nil || edit.Empty() || !strings.Contains(string(text), `"removeItems":{"a.holder":"1"}`) {
			t.Errorf("%+v: empty is %v, and the page gets %s, %v", edit, edit.Empty(), text, err)
		}
	}
}

func TestItemAlsoLooksInLeases(t *testing.T) {
	items := map[string]string{"a.holder": "1"}
	for _, page := range []*idbdump.PageState{{Leases: items}, {LocalStorage: items}} {
		if value, found := page.Item("a.holder"); value != "1" || !found {
			t.Errorf("%+v: got %q, %v", page, value, found)
		}
		if _, found := page.Item("b.holder"); found {
			t.Errorf("%+v has an item that was never set", page)
		}
	}
}
