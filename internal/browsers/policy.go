package browsers

import (
	"bytes"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"

	"howett.net/plist"

	"recached/internal/files"
)

// A policyLocation says where an administrator's policies for one browser lie on each system.
type policyLocation struct{ linux, macBundle, windowsKey string }

var (
	chromiumPolicies = policyLocation{"/etc/chromium*", "org.chromium.Chromium", "Chromium"}
	chromePolicies   = policyLocation{"/etc/opt/chrome*", "com.google.Chrome*", `Google\Chrome`}
	edgePolicies     = policyLocation{"/etc/opt/edge", "com.microsoft.Edge*", `Microsoft\Edge`}
	bravePolicies    = policyLocation{"/etc/brave", "com.brave.Browser*", `BraveSoftware\Brave`}
	vivaldiPolicies  = policyLocation{"/etc/vivaldi", "com.vivaldi.Vivaldi*", "Vivaldi"}
)

// userDataPolicy is the policy that overrides --user-data-dir.
const userDataPolicy = "UserDataDir"

// UserDataPolicy looks for an administrator's policy that forces a browser to use one user-data folder.
// It returns the file or registry key that sets it, or "". If the program is not a known browser's,
// the policies of all browsers are checked.
func UserDataPolicy(getenv func(string) string, program string) string {
	for _, location := range policyLocationsOf(getenv, program) {
		var where string
		switch runtime.GOOS {
		case "windows":
			where = registryPolicy(location.windowsKey)
		case "darwin":
			where = managedPreference("/Library/Managed Preferences", userName(), location.macBundle)
		default:
			where = policyFile(location.linux)
		}
		if where != "" {
			return where
		}
	}
	return ""
}

func policyLocationsOf(getenv func(string) string, program string) []policyLocation {
	program, _ = LookPath(getenv, program) // a program that is not found will fail later, when it is started
	for _, install := range Known(getenv) {
		isProgram := func(name string) bool {
			found, err := LookPath(getenv, name)
			return err == nil && files.Absolute(found) == files.Absolute(program)
		}
		if slices.ContainsFunc(install.programs, isProgram) {
			return []policyLocation{install.policies}
		}
	}
	return []policyLocation{chromiumPolicies, chromePolicies, edgePolicies, bravePolicies, vivaldiPolicies}
}

// userName returns the name of the current user, or else a pattern that matches every user.
func userName() string {
	current, err := user.Current()
	if err != nil {
		return "*"
	}
	return current.Username
}

// managedPreference looks in macOS's managed preferences, both the computer's and the user's.
func managedPreference(root, user, bundle string) string {
	for _, folder := range []string{root, filepath.Join(root, user)} {
		paths, _ := filepath.Glob(filepath.Join(folder, bundle+".plist")) // the pattern is well formed
		for _, path := range paths {
			data, _ := os.ReadFile(path) // what cannot be read here, the browser cannot read either
			var policies struct{ UserDataDir string }
			_, err := plist.Unmarshal(data, &policies)
			if err == nil && policies.UserDataDir != "" {
				return path
			}
		}
	}
	return ""
}

// policyFile looks in Linux's policy files. Chromium ignores this policy on Linux, but another browser
// may not. It is better to refuse a change than to start a browser on the user's real profile.
func policyFile(root string) string {
	paths, _ := filepath.Glob(filepath.Join(root, "policies", "managed", "*")) // the pattern is well formed
	for _, path := range paths {
		data, _ := os.ReadFile(path) // what cannot be read here, the browser cannot read either
		// Chromium allows comments and trailing commas in these files, so a JSON parser would miss some.
		if bytes.Contains(data, []byte(`"`+userDataPolicy+`"`)) {
			return path
		}
	}
	return ""
}
