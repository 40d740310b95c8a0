package memory

import (
	"bufio"
	"cmp"
	"fmt"
	"math"
	"os"
	"reflect"
	"slices"

	"golang.org/x/sys/unix"
)

// systemLimit returns the tightest of ulimit -v, ulimit -d and a container's limit, or nil if none is set.
func systemLimit() *limit {
	var limits []*limit
	addressSpace, resident, data := processSize()
	taken := measure().taken
	if stated, isSet := resourceLimit(unix.RLIMIT_AS); isSet {
		limits = append(limits, &limit{stated, taken + heapRoom(stated-addressSpace)})
	}
	if stated, isSet := resourceLimit(unix.RLIMIT_DATA); isSet {
		limits = append(limits, &limit{stated, stated - data + taken})
	}
	var stated int64
	if scanFile("/sys/fs/cgroup/memory.max", &stated) == nil { // it holds "max" if there is no limit
		limits = append(limits, &limit{stated, stated - resident})
	}
	if len(limits) == 0 {
		return nil
	}
	return slices.MinFunc(limits, func(a, b *limit) int { return cmp.Compare(a.room, b.room) })
}

// heapRoom returns how far the heap can grow, given the address space that is left. Go has already reserved hundreds
// of megabytes for its bookkeeping, and one unit of heap, in which it starts at a random place.
func heapRoom(addressSpace int64) int64 {
	const laterBookkeeping = 16 << 20
	units := max(addressSpace-laterBookkeeping, 0) / heapGrowth
	top := int64(reflect.ValueOf(make([]byte, small/2)).Pointer() % heapGrowth)
	return (units+1)*heapGrowth - top
}

func resourceLimit(resource int) (bytes int64, isSet bool) {
	var value unix.Rlimit
	err := unix.Getrlimit(resource, &value)
	return int64(value.Cur), err == nil && value.Cur < math.MaxInt64
}

// processSize returns three sizes in bytes. They are 0 if /proc is not mounted.
func processSize() (addressSpace, resident, data int64) {
	var other int64
	_ = scanFile("/proc/self/statm", &addressSpace, &resident, &other, &other, &other, &data)
	page := int64(os.Getpagesize())
	return addressSpace * page, resident * page, data * page
}

// scanFile reads the numbers at the start of a file.
func scanFile(path string, numbers ...*int64) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	content := bufio.NewReader(file)
	for _, number := range numbers {
		if _, err := fmt.Fscan(content, number); err != nil {
			return err
		}
	}
	return nil
}
