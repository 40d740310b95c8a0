package unpack

import (
	"archive/zip"
	"cmp"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"

	"recached/idbdump/internal/driver"
)

const (
	// zipEncryptedFlag is set in the flags of an entry that needs a password.
	zipEncryptedFlag = 1
	zipMethodBzip2   = 12
)

var errEncrypted = errors.New("it is encrypted. Unpack the zip, and name the folder")

// isZip knows the three ways for a zip to start: with an entry, with its end if it is empty, or with a mark
// that some programs put before the first entry.
func isZip(head string) bool {
	return slices.Contains([]string{"PK\x03\x04", "PK\x05\x06", "PK\x07\x08", "PK00"}, head[:min(len(head), 4)])
}

// firstNameOffset is where a zip has the name of its first entry.
const firstNameOffset = 30

// IsDocument recognises the zips that are office documents, e-books or Java programs, by their first entry.
func IsDocument(file driver.Candidate) bool {
	name := file.Head[min(len(file.Head), firstNameOffset):]
	isFirst := func(mark string) bool { return strings.HasPrefix(name, mark) }
	marks := []string{"[Content_Types].xml", "_rels/", "mimetype", "META-INF/"}
	return isZip(file.Head) && slices.ContainsFunc(marks, isFirst)
}

func unpackZip(into *folder, file driver.Candidate) error {
	reader, err := zip.NewReader(file.Content, file.Size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // the folder makes each path safe
		return fmt.Errorf("%w. It may be cut short, so have it sent again", err)
	}
	reader.RegisterDecompressor(zstd.ZipMethodWinZip, zstd.ZipDecompressor())
	reader.RegisterDecompressor(zipMethodBzip2, func(r io.Reader) io.ReadCloser {
		return io.NopCloser(bzip2.NewReader(r))
	})
	if len(reader.File) > into.budget.entries {
		return errTooMany
	}
	into.budget.entries -= len(reader.File)

	for _, file := range reader.File {
		if file.Mode()&fs.ModeSymlink != 0 {
			into.leaveOutLink(file.Name)
		}
	}
	zipped := filesIn(reader)
	if len(zipped) > 0 && !slices.ContainsFunc(zipped, func(file *zip.File) bool { return !isEncrypted(file) }) {
		return errEncrypted
	}
	var total int64
	for _, file := range zipped {
		total += statedSize(file)
	}
	fitsWhole := total <= into.budget.writtenBytes
	if fitsWhole { // it is known not to be refused in the end, so it may shrink as much as it likes
		into.budget.surplusWritten += total
	} else { // the small files of a store must not be crowded out
		slices.SortStableFunc(zipped, func(a, b *zip.File) int { return cmp.Compare(statedSize(a), statedSize(b)) })
	}
	for _, file := range zipped {
		if err := into.ctx.Err(); err != nil {
			return err
		}
		into.add(entry{name: file.Name, size: statedSize(file), open: func() (io.ReadCloser, error) {
			if !fitsWhole && statedSize(file) > largeFile { // writing gigabytes of these would take long
				return nil, errTooLarge
			}
			return openZipped(file)
		}})
	}
	return nil
}

// filesIn leaves out folders and symbolic links. What zip has read from a pipe is marked as one, and is a file too.
func filesIn(reader *zip.Reader) []*zip.File {
	return slices.DeleteFunc(slices.Clone(reader.File), func(file *zip.File) bool {
		return file.Mode()&(fs.ModeDir|fs.ModeSymlink) != 0 || strings.HasSuffix(withSlashes(file.Name), "/")
	})
}

func isEncrypted(file *zip.File) bool { return file.Flags&zipEncryptedFlag != 0 }

// statedSize is capped, so that a sum of sizes cannot overflow. Package zip fails an entry that turns out longer.
func statedSize(file *zip.File) int64 { return int64(min(file.UncompressedSize64, maxWrittenBytes+1)) }

func openZipped(file *zip.File) (io.ReadCloser, error) {
	if isEncrypted(file) {
		return nil, errEncrypted
	}
	content, err := file.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		return nil, fmt.Errorf("it is compressed with method %d. Unpack the zip with another program, "+
			"and name the folder", file.Method)
	}
	return content, err
}
