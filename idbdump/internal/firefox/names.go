package firefox

import (
	"fmt"
	"math/bits"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"recached/idbdump/internal/btree"
	"recached/idbdump/internal/driver"
	"recached/idbdump/internal/jstext"
)

// ownFileName matches the name that Firefox gives a file: a hash of the database's name, and up to 21 characters of it.
var ownFileName = regexp.MustCompile(`^[0-9]{6,10}.{0,21}\.sqlite$`)

// nameHash returns how the file of a database with that name starts.
func nameHash(name string) string {
	const goldenRatio = 0x9E3779B9
	var hash uint32
	for unit := range jstext.Units(name) {
		hash = goldenRatio * (bits.RotateLeft32(hash, 5) ^ uint32(unit))
	}
	return strconv.FormatUint(uint64(hash), 10)
}

// loadName takes the database's name, and fails if the file's name shows it to be damaged beyond repair.
func (f *file) loadName(r *btree.Record) error {
	f.DB.Name = string(r.Blob(0))
	fileName := filepath.Base(f.Path)
	fits := func(name []byte) bool { return strings.HasPrefix(fileName, nameHash(string(name))) }
	// Firefox stores U+FFFD for a lone surrogate, which it hashes as it was.
	if !ownFileName.MatchString(fileName) || fits(r.Blob(0)) || strings.Contains(f.DB.Name, "\uFFFD") {
		return nil
	}
	damage := r.Damage(fmt.Sprintf("the database's name reads %q, which does not match the file's name", f.DB.Name))
	if mended := driver.RepairName(r.Blob(0), fits); mended != nil {
		f.DB.Name = string(mended)
		f.Report(damage)
		return nil
	}
	if filepath.Base(filepath.Dir(f.Path)) != storesFolder {
		return nil // someone may have renamed it
	}
	return fmt.Errorf("it is too damaged to tell which database it holds: %s; copy it again, whole", damage)
}

// loadOrigin takes the origin, which also names the folder above the file's, with a plus for each
// character that a file's name cannot have.
func (f *file) loadOrigin(r *btree.Record) {
	stored := string(r.Blob(1))
	folder := filepath.Base(filepath.Dir(filepath.Dir(f.Path)))
	// Damage changes no length, so a folder of another length is one that the file was moved to.
	if strings.Contains(folder, "+++") && len(folder) == len(stored) && !namesFolder(stored, folder) {
		f.Report(r.Damage(fmt.Sprintf("the database's origin reads %q, which does not match its folder's name", stored)))
		stored = strings.NewReplacer("+++", "://", "+", ":").Replace(folder)
	}
	f.DB.Origin, f.partition = driver.SplitStorageKey(stored)
}

func namesFolder(origin, folder string) bool {
	const forbidden = `/\:*?"<>|`
	for i := range len(origin) {
		if origin[i] != folder[i] && (folder[i] != '+' || strings.IndexByte(forbidden, origin[i]) < 0) {
			return false
		}
	}
	return true
}
