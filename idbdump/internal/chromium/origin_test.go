package chromium

import "testing"

func TestOriginsAreNamedAsChromiumNamesTheirFolders(t *testing.T) {
	for id, origin := range map[string]string{
		"https_app.example.test_0": "https://app.example.test",
		"http_localhost_5173":      "http://localhost:5173",
		"http_my_host_81":          "http://my_host:81",
		"http_[__1]_8080":          "http://[::1]:8080",
	} {
		if originOfID(id) != origin || idOfOrigin(origin) != id {
			t.Errorf("got %s for %s, and %s for %s", originOfID(id), id, idOfOrigin(origin), origin)
		}
	}
	for _, name := range []string{"", "copy", "my_old_copy", "http_host_65536"} {
		if origin := originOfID(name); origin != "" {
			t.Errorf("%q is taken for %s", name, origin)
		}
	}
}
