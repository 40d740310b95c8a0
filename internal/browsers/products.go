package browsers

// A product says what a browser's folders and programs are called on each system.
type product struct {
	// name is also that of the macOS application.
	name string
	// linuxData is the folder of the profiles, inside ~/.config.
	linuxData     string
	linuxPrograms []string
	// flatpak and snap are the ids of the packages, if there are any.
	flatpak, snap string
	// snapData is the folder of the profiles, inside the Snap's own folder.
	snapData string
	// macData is the folder of the profiles, inside ~/Library/Application Support.
	macData string
	// windowsData is the browser's folder, both in %LOCALAPPDATA% and in Program Files.
	windowsData    string
	windowsProgram string
	policies       policyLocation
}

// chromiumFamily lists the browsers that can change a Chromium store, in the order in which they are tried.
var chromiumFamily = []product{
	{
		name:           "Chromium",
		linuxData:      "chromium",
		linuxPrograms:  []string{"chromium", "chromium-browser"},
		flatpak:        "org.chromium.Chromium",
		snap:           "chromium",
		snapData:       "common/chromium",
		macData:        "Chromium",
		windowsData:    "Chromium",
		windowsProgram: "chrome.exe",
		policies:       chromiumPolicies,
	},
	{
		name:           "Google Chrome",
		linuxData:      "google-chrome",
		linuxPrograms:  []string{"google-chrome-stable", "google-chrome"},
		flatpak:        "com.google.Chrome",
		macData:        "Google/Chrome",
		windowsData:    "Google/Chrome",
		windowsProgram: "chrome.exe",
		policies:       chromePolicies,
	},
	{
		name:           "Google Chrome Beta",
		linuxData:      "google-chrome-beta",
		linuxPrograms:  []string{"google-chrome-beta"},
		macData:        "Google/Chrome Beta",
		windowsData:    "Google/Chrome Beta",
		windowsProgram: "chrome.exe",
		policies:       chromePolicies,
	},
	{
		name:           "Google Chrome Dev",
		linuxData:      "google-chrome-unstable",
		linuxPrograms:  []string{"google-chrome-unstable"},
		flatpak:        "com.google.ChromeDev",
		macData:        "Google/Chrome Dev",
		windowsData:    "Google/Chrome Dev",
		windowsProgram: "chrome.exe",
		policies:       chromePolicies,
	},
	{
		name:           "Google Chrome Canary",
		linuxData:      "google-chrome-canary",
		linuxPrograms:  []string{"google-chrome-canary"},
		macData:        "Google/Chrome Canary",
		windowsData:    "Google/Chrome SxS",
		windowsProgram: "chrome.exe",
		policies:       chromePolicies,
	},
	{
		name:           "Microsoft Edge",
		linuxData:      "microsoft-edge",
		linuxPrograms:  []string{"microsoft-edge-stable", "microsoft-edge"},
		flatpak:        "com.microsoft.Edge",
		macData:        "Microsoft Edge",
		windowsData:    "Microsoft/Edge",
		windowsProgram: "msedge.exe",
		policies:       edgePolicies,
	},
	{
		name:           "Microsoft Edge Beta",
		linuxData:      "microsoft-edge-beta",
		linuxPrograms:  []string{"microsoft-edge-beta"},
		macData:        "Microsoft Edge Beta",
		windowsData:    "Microsoft/Edge Beta",
		windowsProgram: "msedge.exe",
		policies:       edgePolicies,
	},
	{
		name:           "Microsoft Edge Dev",
		linuxData:      "microsoft-edge-dev",
		linuxPrograms:  []string{"microsoft-edge-dev"},
		macData:        "Microsoft Edge Dev",
		windowsData:    "Microsoft/Edge Dev",
		windowsProgram: "msedge.exe",
		policies:       edgePolicies,
	},
	{
		name:           "Brave Browser",
		linuxData:      "BraveSoftware/Brave-Browser",
		linuxPrograms:  []string{"brave-browser", "brave"},
		flatpak:        "com.brave.Browser",
		snap:           "brave",
		snapData:       "current/.config/BraveSoftware/Brave-Browser",
		macData:        "BraveSoftware/Brave-Browser",
		windowsData:    "BraveSoftware/Brave-Browser",
		windowsProgram: "brave.exe",
		policies:       bravePolicies,
	},
	{
		name:           "Vivaldi",
		linuxData:      "vivaldi",
		linuxPrograms:  []string{"vivaldi-stable", "vivaldi"},
		flatpak:        "com.vivaldi.Vivaldi",
		snap:           "vivaldi",
		snapData:       "current/.config/vivaldi",
		macData:        "Vivaldi",
		windowsData:    "Vivaldi",
		windowsProgram: "vivaldi.exe",
		policies:       vivaldiPolicies,
	},
}
