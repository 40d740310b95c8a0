package files

import (
	"errors"

	"golang.org/x/sys/windows"
)

// InUse reports whether another process has a file open.
func InUse(path string) bool {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return false
	}
	const shareNothing = 0
	handle, err := windows.CreateFile(name, windows.GENERIC_READ, shareNothing, nil,
		windows.OPEN_EXISTING, windows.FILE_ATTRIBUTE_NORMAL, 0)
	if err != nil {
		return errors.Is(err, windows.ERROR_SHARING_VIOLATION)
	}
	return windows.CloseHandle(handle) != nil
}
