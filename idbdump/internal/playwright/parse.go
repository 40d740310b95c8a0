package playwright

import (
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/clone"
	"recached/idbdump/internal/driver"
	"recached/idbdump/internal/jsonstream"
	"recached/internal/memory"
	"recached/internal/textfile"
)

// maxSavedText is the length of the largest value in base64, with room for Playwright's encoding around it.
const maxSavedText = jsonstream.MaxBase64 + 1<<10

// A savedText is the JSON of a key or a value.
type savedText struct {
	isSaved bool
	// text is nil if it is not saved, or is past the limit for one value.
	text jsontext.Value
}

// parseState reads the JSON of a storage state. It fails with [driver.ErrOtherFormat] if r holds something else.
func parseState(path string, r io.Reader) (*state, error) {
	in := jsonstream.NewDecoder(textfile.Decode(r), loneSurrogates)
	readText := json.UnmarshalFromFunc(func(_ *jsontext.Decoder, saved *savedText) error { return saved.readFrom(in) })
	var saved state
	err := json.UnmarshalDecode(in.Decoder, &saved, json.WithUnmarshalers(readText))
	if errors.Is(err, jsonstream.ErrTokenTooLong) {
		return nil, fmt.Errorf("%s: %w", path, jsonstream.ErrTokenTooLong)
	}
	if err != nil || saved.Origins == nil {
		return nil, driver.ErrOtherFormat
	}
	if _, err := in.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, driver.ErrOtherFormat
	}
	return &saved, nil
}

func (s *savedText) readFrom(in *jsonstream.Decoder) error {
	s.isSaved = true
	limit := maxSavedText
	if in.PeekKind() == '"' {
		limit = arena.MaxValue
	}
	text, err := in.ReadLimited(limit)
	if jsonstream.IsPassedOver(err) {
		return nil
	}
	s.text = append(memory.Grow(s.text, len(text)), text...)
	return err
}

// decodeSaved is [decode] for texts that may be past the limit.
func decodeSaved(plain, encoded savedText) (*clone.Node, error) {
	if plain.isSaved && plain.text == nil || encoded.isSaved && encoded.text == nil {
		return nil, arena.ErrValueTooLarge
	}
	return decode(plain.text, encoded.text)
}
