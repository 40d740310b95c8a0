// Package page assembles the JavaScript that runs in a browser, from the sections of page.js.
package page

import (
	_ "embed"
	"fmt"
	"regexp"
	"strings"

	"recached/idbdump"
	"recached/idbdump/internal/jstext"
)

//go:embed page.js
var source string

// sections returns the named parts of page.js, without the comments that only give types.
func sections(names ...string) string {
	var code strings.Builder
	for _, name := range names {
		_, rest, _ := strings.Cut(source, "// == "+name+" ==")
		section, _, _ := strings.Cut(rest, "// == ")
		code.WriteString(strings.TrimSpace(section) + "\n\n")
	}
	return regexp.MustCompile(`(?m)^ */\*\* .*\*/\r?\n|/\*\* .*? \*/ `).ReplaceAllString(code.String(), "")
}

// Remote returns an expression whose value is the object that the DevTools path drives.
func Remote() string {
	return "(() => {\n" + sections("reading", "changing", "devtools") + "return remote();\n})()"
}

// ExportScript returns a script for a browser's console that downloads a dump of a database.
func ExportScript(database string) string {
	return consoleScript(
		"// Paste this into the console of a page of the app. It downloads a dump of one IndexedDB\n"+
			"// database. It only reads, and it sends nothing anywhere.\n",
		sections("reading", "console"),
		fmt.Sprintf(`"saved " + await downloadDump(%s, "dump")`, jstext.AppendQuoted(nil, database)))
}

// PatchScript returns a script for a browser's console that applies an edit.
func PatchScript(edit idbdump.Edit) (string, error) {
	data, err := edit.MarshalJSON()
	if err != nil {
		return "", err
	}
	// The edit is parsed and never evaluated. These are all that could end a raw template, and in
	// JSON they occur only inside strings, where an escape means the same.
	inert := strings.NewReplacer("`", `\u0060`, "${", `\u0024{`).Replace(string(data))
	heading := ""
	if edit.Alone != "" {
		heading = "// FIRST close every tab of the app, and open an address of its origin that does not run it,\n// such as /robots.txt. An open tab could lose writes. The script stops if one has the database open.\n"
	}
	return consoleScript(heading+
		"// Paste this into the console of a page of the app. It downloads a backup, and then changes one\n"+
		"// IndexedDB database in one transaction. It changes nothing if the rows are not as expected,\n"+
		"// and it sends nothing anywhere. The change is the data at the end.\n",
		sections("reading", "console", "changing", "patch"),
		"await patch(JSON.parse(String.raw`"+inert+"`))"), nil
}

func consoleScript(heading, code, outcome string) string {
	return heading + "(async () => {\n" + code + "return " + outcome + ";\n" +
		`})().then((outcome) => (console.log("recached:", outcome), outcome), (error) => {
  console.error("recached: nothing was changed:", error.message);
  throw error;
});
`
}
