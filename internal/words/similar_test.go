package words

import "testing"

func TestDidYouMean(t *testing.T) {
	keys := []string{"draft", "todo:1", "todo:2", "todo:10", "stats:edits", "café", "k"}
	for typed, want := range map[string]string{
		"darft":    ` Did you mean "draft"?`,
		"DRAFT":    ` Did you mean "draft"?`,
		"todo:3":   ` Did you mean "todo:1" or "todo:2"?`,
		"edits":    ` Did you mean "stats:edits"?`,
		"cafe":     ` Did you mean "café"?`,
		"K":        ` Did you mean "k"?`,
		"j":        "",
		"":         "",
		"settings": "",
	} {
		if got := DidYouMean(typed, keys); got != want {
			t.Errorf("for %q, got %q, want %q", typed, got, want)
		}
	}
}
