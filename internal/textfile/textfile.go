// Package textfile reads text files that an editor or PowerShell may have saved as UTF-16.
package textfile

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns the text in r as UTF-8. A byte order mark gives its encoding, and is removed.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}
