package unpack

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"strings"

	"recached/idbdump/internal/driver"
)

const (
	tarMagicOffset = 257
	tarBlockSize   = 512
)

// isTar knows the magic of POSIX and that of GNU. The oldest format has none, so only its checksum tells.
func isTar(head string) bool {
	magic := head[min(len(head), tarMagicOffset):]
	if strings.HasPrefix(magic, "ustar\x00") || strings.HasPrefix(magic, "ustar  \x00") {
		return true
	}
	_, err := tar.NewReader(strings.NewReader(head)).Next()
	return err == nil
}

func contentOf(file driver.Candidate) *bufio.Reader {
	return bufio.NewReader(io.NewSectionReader(file.Content, 0, file.Size))
}

func unpackPlainTar(into *folder, file driver.Candidate) error {
	unpackTar(into, contentOf(file))
	return nil
}

// unpackTar keeps the files that come before any damage. What came after it is unknown, and may have been
// a store's newest file, so the failure affects them all.
func unpackTar(into *folder, content io.Reader) {
	content = &meteredReader{into.ctx, content, &into.budget.surplusStream, errStreamsTooMuch}
	stream := &meteredReader{into.ctx, content, &into.budget.streamBytes, errTooLong}
	if err := unpackTarEntries(into, stream); err != nil {
		into.failAll(err)
		return
	}
	// A compressed stream has its checksum at the very end. If only that end is missing, or if padding follows it,
	// every file is whole.
	_, err := io.Copy(onlyZeros{}, stream)
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, gzip.ErrHeader) {
		into.failAll(err)
	}
}

// onlyZeros checks the padding after the end of a tar. A header that was overwritten with zeros looks like that end.
type onlyZeros struct{}

func (onlyZeros) Write(p []byte) (int, error) {
	if bytes.Count(p, []byte{0}) < len(p) {
		return 0, errors.New("more follows its end, so it is damaged, or is several tars joined. " +
			"Unpack it with tar's option to ignore zeros")
	}
	return len(p), nil
}

func unpackTarEntries(into *folder, stream io.Reader) error {
	budget := into.budget
	var zeros trailingZeros
	reader := tar.NewReader(io.TeeReader(stream, &zeros))
	for {
		zeros = 0
		header, err := reader.Next()
		switch {
		case errors.Is(err, io.EOF) && zeros < tarBlockSize:
			return io.ErrUnexpectedEOF // package tar does not mind if the empty blocks that end a tar are missing
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && !errors.Is(err, tar.ErrInsecurePath): // the folder makes each path safe
			return err
		case budget.entries == 0:
			return errTooMany
		case header.Size > budget.streamBytes:
			return errTooLong
		case header.Size > budget.surplusStream && header.Typeflag == tar.TypeReg:
			return errStreamsTooMuch
		}
		budget.entries--
		leftAtContent := budget.streamBytes
		addTarEntry(into, header, reader)
		if _, err := io.Copy(io.Discard, reader); err != nil {
			return err
		}
		// The holes of a sparse file take time to read, although they are not in the stream.
		budget.streamBytes = min(budget.streamBytes, leftAtContent-header.Size)
	}
}

// trailingZeros counts the zero bytes at the end of what has been written to it.
type trailingZeros int

func (z *trailingZeros) Write(p []byte) (int, error) {
	// More than a block is never needed, and counting all the zeros of a large file would be slow.
	tail := p[max(len(p)-tarBlockSize, 0):]
	count := trailingZeros(len(tail) - len(bytes.TrimRight(tail, "\x00")))
	if int(count) == len(p) {
		count += *z
	}
	*z = count
	return len(p), nil
}

func addTarEntry(into *folder, header *tar.Header, content io.Reader) {
	switch header.Typeflag {
	case tar.TypeReg, tar.TypeGNUSparse:
		open := func() (io.ReadCloser, error) { return notCompressed(content) }
		into.add(entry{name: header.Name, size: header.Size, open: open})
	case tar.TypeSymlink:
		into.leaveOutLink(header.Name)
	case tar.TypeLink:
		// A file that is named twice when the tar is made is stored as a link to itself.
		if cleaned(header.Linkname) != cleaned(header.Name) {
			open := func() (io.ReadCloser, error) { return into.reopen(header.Linkname) }
			into.add(entry{name: header.Name, open: open})
		}
	}
}

// reopen opens an entry that has been unpacked, for a hard link to it.
func (f *folder) reopen(name string) (io.ReadCloser, error) {
	target, err := f.pathOf(name)
	if err != nil {
		return nil, err
	}
	if f.result.Failures[target] != "" {
		return nil, errors.New("it is a link to a file that could not be unpacked")
	}
	return os.Open(target)
}
