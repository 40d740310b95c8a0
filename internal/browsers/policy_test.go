package browsers

import (
	"os"
	"path/filepath"
	"testing"

	"howett.net/plist"
)

func TestAManagedPreferenceIsFound(t *testing.T) {
	for _, c := range []struct {
		file, policy string
		format       int
		found        bool
	}{
		{"com.google.Chrome.plist", "UserDataDir", plist.BinaryFormat, true},
		{"kim/com.google.Chrome.beta.plist", "UserDataDir", plist.XMLFormat, true},
		{"someone-else/com.google.Chrome.plist", "UserDataDir", plist.BinaryFormat, false},
		{"com.microsoft.Edge.plist", "UserDataDir", plist.BinaryFormat, false},
		{"com.google.Chrome.plist", "DiskCacheDir", plist.BinaryFormat, false},
	} {
		root := t.TempDir()
		path := filepath.Join(root, c.file)
		data, err := plist.Marshal(map[string]string{c.policy: "${users}/${user_name}/Chrome"}, c.format)
		if err != nil || os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, data, 0o600) != nil {
			t.Fatal("cannot write", path, err)
		}
		if got := managedPreference(root, "kim", chromePolicies.macBundle); (got == path) != c.found {
			t.Errorf("%s with %s: got %q", c.file, c.policy, got)
		}
	}
}
