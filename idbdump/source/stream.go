package source

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"recached/idbdump/internal/driver"
	"recached/idbdump/internal/unpack"
)

// maxUnknownStream is the limit for a stream that starts as no large source does. Such a stream is usually the wrong
// program's output, and may never end.
const maxUnknownStream = 256 << 20

var (
	errStreamTooLong = fmt.Errorf("it is longer than the limit of %d GiB", driver.MaxTextSize>>30)

	errUnknownStreamTooLong = fmt.Errorf("it is longer than the limit of %d MiB for input that does not start as a "+
		"dump, a SQLite file or an archive does. Save it to a file, and name that", maxUnknownStream>>20)
)

// openStream saves a stream in a temporary file and opens that, because each format reads from the start.
func (f *Found) openStream(ctx context.Context, r io.Reader, name string) error {
	copied, err := f.copies.add(name, "what was read from "+name+" cannot be changed in place")
	if err != nil {
		return err
	}
	copied.file = filepath.Join(copied.dir, "stream")
	saved, err := os.Create(copied.file)
	if err != nil {
		return err
	}
	defer saved.Close()
	// A read from a terminal cannot be cancelled, so it is left behind in a goroutine if ctx ends.
	done := make(chan error, 1)
	go func() { done <- copyStream(saved, r) }()
	select {
	case err = <-done:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", name, err)
	}
	f.isStream = true
	return f.openFile(ctx, copied.file, opening{})
}

// copyStream copies a stream, and fails once it passes the limit for what it starts as.
func copyStream(to io.Writer, from io.Reader) error {
	content := bufio.NewReader(from)
	head, err := content.Peek(driver.HeadSize)
	if errors.Is(err, io.EOF) { // a terminal would wait for more if it were read again
		_, err = to.Write(head)
		return err
	}
	if err != nil {
		return err
	}
	limit, pastLimit := limitOfStream(driver.Candidate{Head: string(head)})
	size, err := io.Copy(to, io.LimitReader(content, limit+1))
	if size > limit {
		return pastLimit
	}
	return err
}

func limitOfStream(start driver.Candidate) (limit int64, pastLimit error) {
	if _, isArchive := unpack.KindOf(start); isArchive || unpack.MayBeLarge(start) {
		return driver.MaxTextSize, errStreamTooLong
	}
	return maxUnknownStream, errUnknownStreamTooLong
}
