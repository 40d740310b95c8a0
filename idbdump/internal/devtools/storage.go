// Package devtools reads and changes IndexedDB in a running browser, over the DevTools protocol.
//
// The work is done by page.js in an isolated world, where the app's code cannot interfere: in an
// open tab of the origin if there is one, else in a hidden tab whose document is blank. The
// protocol's own IndexedDB domain is no use, since it returns previews and no bytes.
package devtools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/chromedp/cdproto/target"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"recached/idbdump"
	"recached/idbdump/internal/driver"
	"recached/idbdump/internal/jstext"
	"recached/internal/fault"
)

// A Storage is one origin's storage in a running browser.
type Storage struct {
	browser *Browser
	id      storageID
	// host is an open frame or worker to work in. Without one, a blank tab is made.
	host   *frame
	remote *remote
	ownTab target.ID
}

// StorageOf returns an origin's first-party storage in the last used profile, reached without any tab of the user's.
func (b *Browser) StorageOf(origin string) *Storage {
	return &Storage{browser: b, id: storageID{origin: origin}}
}

// Close closes the blank tab, if one was made.
func (s *Storage) Close() {
	if s.ownTab != "" {
		s.browser.closeTab(s.ownTab)
		s.ownTab = ""
	}
}

// Info describes the storage.
func (s *Storage) Info() driver.Info {
	site := driver.Info{Origin: s.id.origin, Partition: s.id.partition, Format: "running browser"}
	if s.id.context != "" {
		site.Partition += windowOf(s.id.context)
		return site
	}
	site.Profile = s.browser.profile
	if s.browser.LabelEveryWindow {
		site.Partition += s.browser.LastUsedWindow()
	}
	return site
}

func (s *Storage) run(ctx context.Context, job string, input []byte, w io.Writer) error {
	if err := s.ensureRemote(ctx); err != nil {
		return err
	}
	err := s.remote.run(ctx, job, input, w)
	if err != nil {
		s.remote = nil // the job may still be running there
	}
	return err
}

func ask[T any](ctx context.Context, s *Storage, job string) (answer T, err error) {
	var text bytes.Buffer
	if err = s.run(ctx, job, nil, &text); err == nil {
		err = json.Unmarshal(text.Bytes(), &answer, jsontext.AllowInvalidUTF8(true))
	}
	return answer, err
}

// readRequest returns the input of a job that reads a database.
func (s *Storage) readRequest(database string) []byte {
	var suffixes [][]byte
	for _, suffix := range s.browser.LocalStorageSuffixes {
		suffixes = append(suffixes, jstext.AppendQuoted(nil, suffix))
	}
	name := jstext.AppendQuoted(nil, database)
	return fmt.Appendf(nil, `{"database":%s,"suffixes":[%s]}`, name, bytes.Join(suffixes, []byte(",")))
}

// dump decodes a job's output while the page is still producing it.
func (s *Storage) dump(ctx context.Context, job, database string) (*idbdump.Database, error) {
	r, w := io.Pipe()
	ran := make(chan error, 1)
	go func() {
		err := s.run(ctx, job, s.readRequest(database), w)
		w.CloseWithError(err)
		ran <- err
	}()
	db, err := idbdump.Read(r)
	r.Close()
	if failure := <-ran; failure != nil && !errors.Is(failure, io.ErrClosedPipe) {
		return nil, failure
	}
	if err != nil {
		return nil, err
	}
	db.Origin, db.CapturedAt = s.id.origin, time.Time{}
	return db, nil
}

// Catalog lists the origin's databases.
func (s *Storage) Catalog(ctx context.Context) (databases []*idbdump.Database, failure error) {
	names, failure := ask[[]string](ctx, s, "names")
	for _, name := range names {
		if db, err := s.dump(ctx, "describe", name); err == nil {
			databases = append(databases, db)
		} else if !errors.Is(err, idbdump.ErrMissing) {
			failure = err
		}
	}
	return databases, failure
}

// Read reads all stores of a database in one transaction.
func (s *Storage) Read(ctx context.Context, database string) (*idbdump.Database, error) {
	db, err := s.dump(ctx, "read", database)
	if err != nil {
		return nil, err
	}
	if db.Page, err = ask[*idbdump.PageState](ctx, s, "state"); err != nil {
		return nil, err
	}
	return db, s.readNextKeys(ctx, db)
}

// DeleteDatabase deletes a database. It is not atomic with what follows, so it is for scratch profiles only.
func (s *Storage) DeleteDatabase(ctx context.Context, database string) error {
	return s.run(ctx, "erase", jstext.AppendQuoted(nil, database), io.Discard)
}

// Prepare counts the origin's open tabs, and finds the profile's folder for [Storage.Info].
func (s *Storage) Prepare(ctx context.Context, _ driver.Options) (driver.Status, error) {
	if s.id.context == "" {
		s.browser.Profile(ctx)
	}
	frames, err := s.browser.openFrames(ctx)
	traits := driver.Status{Shared: true}
	for _, f := range frames {
		if f.id == s.id && f.target != s.ownTab && !f.background {
			traits.OpenTabs++
		}
	}
	return traits, err
}

// Apply makes an edit in one transaction.
func (s *Storage) Apply(ctx context.Context, _ *idbdump.Database, edit idbdump.Edit, options driver.Options) error {
	if edit.Alone != "" {
		traits, err := s.Prepare(ctx, options)
		if err == nil {
			err = traits.Allow(edit)
		}
		if err != nil {
			return err
		}
	}
	input, err := edit.MarshalJSON()
	if err != nil {
		return err
	}
	if err = s.run(ctx, "apply", input, io.Discard); errors.Is(err, errLost) {
		return fault.Errorf(idbdump.ErrUnconfirmed, "%w; a transaction is applied whole or not at all", err)
	}
	return err
}
