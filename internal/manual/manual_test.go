package manual

import (
	"reflect"
	"testing"
)

func TestBlocksReflowsParagraphsAndKeepsIndentedLines(t *testing.T) {
	got := Blocks("\nOne\nparagraph:\n    SET  a 1\n      then\nAnother.\n \n\nA third.\n\n\tDEL a\n")
	want := []Block{
		{Paragraph: "One paragraph:"},
		{Verbatim: []string{"SET  a 1", "  then"}},
		{Paragraph: "Another."},
		{Paragraph: "A third."},
		{Verbatim: []string{"DEL a"}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
