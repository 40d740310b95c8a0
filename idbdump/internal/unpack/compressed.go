package unpack

import (
	"bufio"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/zstd"

	"recached/idbdump/internal/driver"
)

// maxZstdWindow is the most memory that a zstd stream may ask for. It is what zstd itself allows without a flag.
const maxZstdWindow = 128 << 20

// A decompressor opens a compressed stream.
type decompressor func(io.Reader) (io.ReadCloser, error)

func notCompressed(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(r), nil }
func openGzip(r io.Reader) (io.ReadCloser, error)      { return gzip.NewReader(r) }
func openBzip2(r io.Reader) (io.ReadCloser, error)     { return io.NopCloser(bzip2.NewReader(r)), nil }

func openZstd(r io.Reader) (io.ReadCloser, error) {
	decoder, err := zstd.NewReader(r, zstd.WithDecoderMaxWindow(maxZstdWindow))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

func isZstd(head string) bool { return new(zstd.Header).Decode([]byte(head)) == nil }

// statedZstdSize is the size that a zstd file says it unpacks to. It is 0 for any other file, or if none is stated.
func statedZstdSize(head string) int64 {
	var header zstd.Header
	if header.Decode([]byte(head)) != nil {
		return 0
	}
	return int64(min(header.FrameContentSize, maxWrittenBytes+1))
}

// isBzip2 looks past "BZh" and the block size, at the magic number of the first block.
func isBzip2(head string) bool {
	return strings.HasPrefix(head, "BZh") && strings.HasPrefix(head[min(len(head), 4):], "1AY&SY")
}

// compressedKind returns a kind of compressed file, which holds a tar or any single file.
func compressedKind(decompress decompressor, matches func(string) bool, extensions ...string) Kind {
	unpack := func(into *folder, file driver.Candidate) error { return unpackCompressed(into, file, decompress) }
	return Kind{extensions: extensions, matches: matches, unpack: unpack, decompress: decompress}
}

// Peek returns the path and the start that a compressed file has once it is unpacked. It writes nothing.
// It returns false for any other kind of archive, and for a file whose start cannot be read.
func (k Kind) Peek(file driver.Candidate) (content driver.Candidate, _ bool) {
	if k.decompress == nil {
		return content, false
	}
	stream, err := k.decompress(contentOf(file))
	if err != nil {
		return content, false
	}
	defer stream.Close()
	head, err := io.ReadAll(io.LimitReader(stream, driver.HeadSize))
	path, _ := cutExtension(file.Path)
	return driver.Candidate{Path: path, Head: string(head)}, err == nil
}

func unpackCompressed(into *folder, file driver.Candidate, decompress decompressor) error {
	stream, err := decompress(contentOf(file))
	if err != nil {
		return err
	}
	defer stream.Close()
	content := bufio.NewReader(stream)
	head, err := content.Peek(driver.HeadSize)
	if len(head) == 0 && !errors.Is(err, io.EOF) {
		return err
	}
	if isTar(string(head)) {
		unpackTar(into, content)
		return nil
	}
	var single io.Reader = content
	if !MayBeLarge(driver.Candidate{Head: string(head)}) {
		single = &meteredReader{into.ctx, content, new(int64(largeFile)), errLargeAndUnknown}
	}
	return unpackSingleFile(into, file, single)
}

var errLargeAndUnknown = fmt.Errorf("it passes the limit of %d MiB for a file that does not start as a dump, "+
	"a SQLite file or a zip does. Unpack it, and name the result", largeFile>>20)

// MayBeLarge reports whether a file is worth unpacking whatever its size. Others are refused early, to save time.
func MayBeLarge(file driver.Candidate) bool {
	return isZip(file.Head) || file.IsSQLite() || strings.HasPrefix(strings.TrimSpace(file.Text()), "{")
}
