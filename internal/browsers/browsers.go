// Package browsers knows where browsers and their profiles are installed.
package browsers

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"recached/internal/files"
)

// An Install is one place where a browser may keep its profiles.
type Install struct {
	Name string
	// Data is the directory that holds the profiles.
	Data string
	// programs may start it headless. Firefox has none, since its files are never changed.
	programs []string
	// Scratch is where a confined browser may keep a scratch profile, or "" for anywhere.
	Scratch  string
	policies policyHome
}

// A product gives a browser's folders and programs on each system.
type product struct {
	name                                 string
	linuxData, linuxPrograms             string
	flatpak, snap, snapData              string
	macData, windowsData, windowsProgram string
	policies                             policyHome
}

// The name of each product is also that of its macOS application.
var chromiumFamily = []product{
	{"Chromium", "chromium", "chromium chromium-browser", "org.chromium.Chromium", "chromium", "common/chromium", "Chromium", "Chromium", "chrome.exe", chromiumPolicies},
	{"Google Chrome", "google-chrome", "google-chrome-stable google-chrome", "com.google.Chrome", "", "", "Google/Chrome", "Google/Chrome", "chrome.exe", chromePolicies},
	{"Google Chrome Beta", "google-chrome-beta", "google-chrome-beta", "", "", "", "Google/Chrome Beta", "Google/Chrome Beta", "chrome.exe", chromePolicies},
	{"Google Chrome Dev", "google-chrome-unstable", "google-chrome-unstable", "com.google.ChromeDev", "", "", "Google/Chrome Dev", "Google/Chrome Dev", "chrome.exe", chromePolicies},
	{"Google Chrome Canary", "google-chrome-canary", "google-chrome-canary", "", "", "", "Google/Chrome Canary", "Google/Chrome SxS", "chrome.exe", chromePolicies},
	{"Microsoft Edge", "microsoft-edge", "microsoft-edge-stable microsoft-edge", "com.microsoft.Edge", "", "", "Microsoft Edge", "Microsoft/Edge", "msedge.exe", edgePolicies},
	{"Microsoft Edge Beta", "microsoft-edge-beta", "microsoft-edge-beta", "", "", "", "Microsoft Edge Beta", "Microsoft/Edge Beta", "msedge.exe", edgePolicies},
	{"Microsoft Edge Dev", "microsoft-edge-dev", "microsoft-edge-dev", "", "", "", "Microsoft Edge Dev", "Microsoft/Edge Dev", "msedge.exe", edgePolicies},
	{"Brave Browser", "BraveSoftware/Brave-Browser", "brave-browser brave", "com.brave.Browser", "brave", "current/.config/BraveSoftware/Brave-Browser", "BraveSoftware/Brave-Browser", "BraveSoftware/Brave-Browser", "brave.exe", bravePolicies},
	{"Vivaldi", "vivaldi", "vivaldi-stable vivaldi", "com.vivaldi.Vivaldi", "vivaldi", "current/.config/vivaldi", "Vivaldi", "Vivaldi", "vivaldi.exe", vivaldiPolicies},
}

// Known returns every place where this system's browsers keep profiles, present or not.
func Known() []Install { return known(runtime.GOOS, os.Getenv) }

func known(system string, env func(string) string) []Install {
	switch system {
	case "darwin":
		return onMac(env("HOME"))
	case "windows":
		return onWindows(env)
	}
	return onLinux(env("HOME"), cmp.Or(env("XDG_CONFIG_HOME"), filepath.Join(env("HOME"), ".config")))
}

func onLinux(home, config string) (installs []Install) {
	for _, p := range chromiumFamily {
		installs = append(installs, Install{Name: p.name, Data: filepath.Join(config, p.linuxData), programs: strings.Fields(p.linuxPrograms), policies: p.policies})
		if p.snap != "" {
			root := filepath.Join(home, "snap", p.snap)
			installs = append(installs, Install{p.name + " (Snap)", filepath.Join(root, p.snapData), []string{"/snap/bin/" + p.snap}, filepath.Join(root, "common"), p.policies})
		}
		if p.flatpak != "" {
			root, launcher := filepath.Join(home, ".var/app", p.flatpak), "flatpak/exports/bin/"+p.flatpak
			programs := []string{filepath.Join(home, ".local/share", launcher), "/var/lib/" + launcher}
			installs = append(installs, Install{p.name + " (Flatpak)", filepath.Join(root, "config", p.linuxData), programs, filepath.Join(root, "cache"), p.policies})
		}
	}
	return append(installs,
		Install{Name: "Opera", Data: filepath.Join(config, "opera")},
		Install{Name: "Firefox", Data: filepath.Join(home, ".mozilla/firefox")},
		Install{Name: "Firefox", Data: filepath.Join(config, "mozilla/firefox")},
		Install{Name: "Firefox (Snap)", Data: filepath.Join(home, "snap/firefox/common/.mozilla/firefox")},
		Install{Name: "Firefox (Flatpak)", Data: filepath.Join(home, ".var/app/org.mozilla.firefox/.mozilla/firefox")},
		Install{Name: "Firefox (Flatpak)", Data: filepath.Join(home, ".var/app/org.mozilla.firefox/config/mozilla/firefox")})
}

func onMac(home string) (installs []Install) {
	support := filepath.Join(home, "Library/Application Support")
	for _, p := range chromiumFamily {
		program := filepath.Join("/Applications", p.name+".app/Contents/MacOS", p.name)
		installs = append(installs, Install{Name: p.name, Data: filepath.Join(support, p.macData), programs: []string{program, filepath.Join(home, program)}, policies: p.policies})
	}
	return append(installs,
		Install{Name: "Arc", Data: filepath.Join(support, "Arc/User Data")},
		Install{Name: "Opera", Data: filepath.Join(support, "com.operasoftware.Opera")},
		Install{Name: "Firefox", Data: filepath.Join(support, "Firefox/Profiles")})
}

func onWindows(env func(string) string) (installs []Install) {
	for _, p := range chromiumFamily {
		install := Install{Name: p.name, Data: filepath.Join(env("LOCALAPPDATA"), p.windowsData, "User Data"), policies: p.policies}
		for _, root := range []string{"ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"} {
			install.programs = append(install.programs, filepath.Join(env(root), p.windowsData, "Application", p.windowsProgram))
		}
		installs = append(installs, install)
	}
	return append(installs,
		Install{Name: "Opera", Data: filepath.Join(env("APPDATA"), "Opera Software")},
		Install{Name: "Firefox", Data: filepath.Join(env("APPDATA"), "Mozilla/Firefox/Profiles")})
}

// ScratchFolders returns where confined browsers keep scratch profiles, present or not.
func ScratchFolders() (folders []string) {
	for _, install := range Known() {
		if install.Scratch != "" {
			folders = append(folders, install.Scratch)
		}
	}
	return folders
}

// Owner returns the install that a path lies in, or the zero Install.
func Owner(path string) Install {
	for _, install := range Known() {
		if files.Exists(install.Data) && files.Inside(path, install.Data) {
			return install
		}
	}
	return Install{}
}

// For returns the program of the browser that owns path, or else of any in the Chromium family.
// The program is "" if none is installed.
func For(path string) (program string, install Install) {
	for _, install := range append([]Install{Owner(path)}, Known()...) {
		for _, name := range install.programs {
			if found, err := exec.LookPath(name); err == nil {
				return found, install
			}
		}
	}
	return "", Install{}
}
