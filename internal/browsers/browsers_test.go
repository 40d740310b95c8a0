package browsers

import (
	"path/filepath"
	"slices"
	"testing"
)

func TestEachSystemsPlaces(t *testing.T) {
	env := func(name string) string { return "/" + name }
	for system, places := range map[string][]string{
		"linux":   {"/XDG_CONFIG_HOME/google-chrome", "/HOME/snap/chromium/common/chromium", "/HOME/.var/app/com.microsoft.Edge/config/microsoft-edge"},
		"darwin":  {"/HOME/Library/Application Support/Google/Chrome", "/HOME/Library/Application Support/Firefox/Profiles"},
		"windows": {"/LOCALAPPDATA/Microsoft/Edge/User Data", "/LOCALAPPDATA/BraveSoftware/Brave-Browser/User Data", "/APPDATA/Mozilla/Firefox/Profiles"},
	} {
		for _, place := range places {
			if !slices.ContainsFunc(knownOn(system, env), func(i Install) bool { return filepath.ToSlash(i.Data) == place }) {
				t.Errorf("%s lacks %s", system, place)
			}
		}
	}
}
