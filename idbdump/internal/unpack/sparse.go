package unpack

import (
	"bytes"
	"io"
	"os"
)

// A sparseWriter leaves a hole in a file where there are only zeros, and charges the other bytes to the budget's
// surplus. A store of wide rows is mostly zeros, so it shrinks a thousand times and must still be unpacked.
type sparseWriter struct {
	file   *os.File
	budget *Budget
}

func (w sparseWriter) Write(p []byte) (int, error) {
	notZero := int64(len(p) - bytes.Count(p, []byte{0}))
	if notZero == 0 {
		_, err := w.file.Seek(int64(len(p)), io.SeekCurrent)
		return len(p), err
	}
	if notZero > w.budget.surplusWritten {
		return 0, errUnpacksTooMuch
	}
	w.budget.surplusWritten -= notZero
	return w.file.Write(p)
}
