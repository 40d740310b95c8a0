// Package browsers knows where browsers and their profiles are installed.
//
// Its functions read the environment through a getenv function, such as [os.Getenv].
package browsers

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"runtime"

	"recached/internal/files"
)

// An Install is one way in which a browser may be installed, such as Chromium from a Snap.
type Install struct {
	Name string
	// Data is the folder that holds the profiles.
	Data string
	// TempDir is a folder that a sandboxed browser (Snap or Flatpak) can see, for a temporary profile.
	// It is empty if the browser can see the system's temporary folder.
	TempDir string

	// programs are the names under which the browser may be started. Firefox has none, since it is never started.
	programs []string
	policies policyLocation
}

// Known returns every install that this system could have, whether or not it has it.
func Known(getenv func(string) string) []Install { return knownOn(runtime.GOOS, getenv) }

func knownOn(system string, getenv func(string) string) []Install {
	home := getenv("HOME")
	switch system {
	case "darwin":
		return macInstalls(home)
	case "windows":
		return windowsInstalls(getenv)
	}
	config := cmp.Or(getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
	return linuxInstalls(home, config)
}

func linuxInstalls(home, config string) (installs []Install) {
	for _, p := range chromiumFamily {
		data := filepath.Join(config, p.linuxData)
		installs = append(installs, Install{Name: p.name, Data: data, programs: p.linuxPrograms, policies: p.policies})
		if p.snap != "" {
			installs = append(installs, p.asSnap(home))
		}
		if p.flatpak != "" {
			installs = append(installs, p.asFlatpak(home))
		}
	}
	flatpak := filepath.Join(home, ".var/app/org.mozilla.firefox")
	return append(installs,
		Install{Name: "Opera", Data: filepath.Join(config, "opera")},
		Install{Name: "Firefox", Data: filepath.Join(home, ".mozilla/firefox")},
		Install{Name: "Firefox", Data: filepath.Join(config, "mozilla/firefox")},
		Install{Name: "Firefox (Snap)", Data: filepath.Join(home, "snap/firefox/common/.mozilla/firefox")},
		Install{Name: "Firefox (Flatpak)", Data: filepath.Join(flatpak, ".mozilla/firefox")},
		Install{Name: "Firefox (Flatpak)", Data: filepath.Join(flatpak, "config/mozilla/firefox")})
}

func (p product) asSnap(home string) Install {
	root := filepath.Join(home, "snap", p.snap)
	return Install{
		Name:     p.name + " (Snap)",
		Data:     filepath.Join(root, p.snapData),
		TempDir:  filepath.Join(root, "common"),
		programs: []string{"/snap/bin/" + p.snap},
		policies: p.policies,
	}
}

func (p product) asFlatpak(home string) Install {
	root := filepath.Join(home, ".var/app", p.flatpak)
	launcher := "flatpak/exports/bin/" + p.flatpak
	return Install{
		Name:     p.name + " (Flatpak)",
		Data:     filepath.Join(root, "config", p.linuxData),
		TempDir:  filepath.Join(root, "cache"),
		programs: []string{filepath.Join(home, ".local/share", launcher), "/var/lib/" + launcher},
		policies: p.policies,
	}
}

func macInstalls(home string) (installs []Install) {
	support := filepath.Join(home, "Library/Application Support")
	for _, p := range chromiumFamily {
		program := filepath.Join("/Applications", p.name+".app/Contents/MacOS", p.name)
		installs = append(installs, Install{
			Name:     p.name,
			Data:     filepath.Join(support, p.macData),
			programs: []string{program, filepath.Join(home, program)},
			policies: p.policies,
		})
	}
	return append(installs,
		Install{Name: "Arc", Data: filepath.Join(support, "Arc/User Data")},
		Install{Name: "Opera", Data: filepath.Join(support, "com.operasoftware.Opera")},
		Install{Name: "Firefox", Data: filepath.Join(support, "Firefox/Profiles")})
}

func windowsInstalls(getenv func(string) string) (installs []Install) {
	for _, p := range chromiumFamily {
		data := filepath.Join(getenv("LOCALAPPDATA"), p.windowsData, "User Data")
		install := Install{Name: p.name, Data: data, policies: p.policies}
		for _, root := range []string{"ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"} {
			program := filepath.Join(getenv(root), p.windowsData, "Application", p.windowsProgram)
			install.programs = append(install.programs, program)
		}
		installs = append(installs, install)
	}
	return append(installs,
		Install{Name: "Opera", Data: filepath.Join(getenv("APPDATA"), "Opera Software")},
		Install{Name: "Firefox", Data: filepath.Join(getenv("APPDATA"), "Mozilla/Firefox/Profiles")})
}

// TempDirs returns every [Install.TempDir], whether or not the folder exists.
func TempDirs(getenv func(string) string) (folders []string) {
	for _, install := range Known(getenv) {
		if install.TempDir != "" {
			folders = append(folders, install.TempDir)
		}
	}
	return folders
}

// Owner returns the install whose profiles include path, or the zero Install.
func Owner(getenv func(string) string, path string) Install {
	for _, install := range Known(getenv) {
		if files.Exists(install.Data) && files.Inside(path, install.Data) {
			return install
		}
	}
	return Install{}
}

// ProgramFor returns the program of the browser that owns a profile, or else that of any browser in the
// Chromium family. The program is "" if none is installed.
func ProgramFor(getenv func(string) string, profile string) (program string, install Install) {
	candidates := append([]Install{Owner(getenv, profile)}, Known(getenv)...)
	for _, install := range candidates {
		for _, name := range install.programs {
			if found, err := LookPath(getenv, name); err == nil {
				return found, install
			}
		}
	}
	return "", Install{}
}

// LookPath is [exec.LookPath] with the PATH that getenv gives. Like that, it takes no program from
// a relative folder in PATH.
func LookPath(getenv func(string) string, name string) (string, error) {
	if filepath.Base(name) != name {
		return exec.LookPath(name)
	}
	for _, folder := range filepath.SplitList(getenv("PATH")) {
		if found, err := exec.LookPath(filepath.Join(folder, name)); err == nil && filepath.IsAbs(found) {
			return found, nil
		}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}
