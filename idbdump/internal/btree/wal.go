package btree

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"recached/idbdump/internal/driver"
	"recached/internal/files"
)

// A -wal file is a header and frames. A frame is a page number (4 bytes), the size of the database
// if the frame ends a transaction (4), the header's salt (8), a running checksum (8) and the page.
// SQLite restarts the file with a new salt, so frames with another salt are left from earlier.
const (
	walHeaderSize   = 32
	frameHeaderSize = 24
	walMagic        = 0x377f0682 // its lowest bit picks the checksum's byte order
)

type frame struct {
	page    uint32
	commits bool
	salt    uint64
	// current is false for a frame that is left from before the last restart.
	current bool
}

func (f *File) frameSpot(i int) spot {
	return spot{f.wal, walHeaderSize + int64(i)*int64(frameHeaderSize+f.pageSize) + frameHeaderSize}
}

func (f *File) readWAL(path string) error {
	wal, size, err := files.OpenRegular(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if f.wal = wal; err != nil || size == 0 {
		return err
	}
	in := bufio.NewReaderSize(io.NewSectionReader(wal, 0, size), 256<<10)
	header := make([]byte, walHeaderSize)
	read, _ := io.ReadFull(in, header) // a short header is damage
	sum := checksum{bigEndian: header[3]&1 == 1}
	if sum.add(header[:24]); read < walHeaderSize || binary.BigEndian.Uint32(header)&^1 != walMagic || !sum.matches(header[24:]) {
		f.Damage = append(f.Damage, spot{wal, 0}.damage(errors.New("the header is damaged, so the newest writes are lost")))
		return nil
	}
	if pageSize := int(binary.BigEndian.Uint32(header[8:])); pageSize != f.pageSize {
		return fmt.Errorf("its header gives the page size %d, and its -wal file %d", f.pageSize, pageSize)
	}
	f.readFrames(in, binary.BigEndian.Uint64(header[16:]), sum)
	return nil
}

// readFrames lists all frames, and takes in those up to the last commit that the checksums vouch for.
func (f *File) readFrames(in io.Reader, salt uint64, sum checksum) {
	data := make([]byte, frameHeaderSize+f.pageSize)
	var end walEnd
	uncommitted := 0
	for i := 0; ; i++ {
		size, err := io.ReadFull(in, data)
		next := parseFrame(data, salt)
		if err != nil {
			end.partial(i, data[:size], next)
			break
		}
		f.frames = append(f.frames, next)
		if end.found {
			end.follow(next)
			continue
		}
		before := sum
		sum.addFrame(data)
		if !next.current || !sum.matches(data[16:]) {
			end.start(i, data, next, before)
			continue
		}
		if next.commits {
			f.committedPages = binary.BigEndian.Uint32(data[4:])
			for ; uncommitted <= i; uncommitted++ {
				f.committed[f.frames[uncommitted].page] = uncommitted
			}
		}
	}
	if problem := end.problem(); problem != "" {
		f.reportFrame(end.frame, problem)
	} else if end.midWrite {
		f.Caveats = append(f.Caveats, driver.UnfinishedWriteCaveat(f.wal.Name()))
	}
}

func parseFrame(data []byte, salt uint64) frame {
	parsed := frame{page: binary.BigEndian.Uint32(data), commits: binary.BigEndian.Uint32(data[4:]) != 0, salt: binary.BigEndian.Uint64(data[8:])}
	parsed.current = parsed.salt == salt
	return parsed
}

func (f *File) reportFrame(i int, problem string) {
	f.Damage = append(f.Damage, f.frameSpot(i).damage(errors.New(problem)))
}

type checksum struct {
	a, b      uint32
	bigEndian bool
}

func (c *checksum) add(data []byte) {
	a, b := c.a, c.b
	for ; len(data) >= 8; data = data[8:] {
		x, y := binary.LittleEndian.Uint32(data), binary.LittleEndian.Uint32(data[4:])
		if c.bigEndian {
			x, y = binary.BigEndian.Uint32(data), binary.BigEndian.Uint32(data[4:])
		}
		a += x + b
		b += y + a
	}
	c.a, c.b = a, b
}

func (c *checksum) addFrame(frame []byte) {
	c.add(frame[:8])
	c.add(frame[frameHeaderSize:])
}

func (c *checksum) matches(stored []byte) bool {
	return c.a == binary.BigEndian.Uint32(stored) && c.b == binary.BigEndian.Uint32(stored[4:])
}

// Superseded reports whether SQLite has moved pages into the main file, or restarted its -wal
// file, since f was opened. Frames that are merely appended leave a read consistent.
func (f *File) Superseded() bool { return checkpointStamp(f.main.Name()) != f.opened }

func checkpointStamp(path string) string {
	header := make([]byte, walHeaderSize)
	if wal, _, err := files.OpenRegular(path + "-wal"); err == nil {
		defer wal.Close()
		if _, err := wal.ReadAt(header, 0); err != nil {
			header = nil
		}
	}
	return fmt.Sprint(files.StampOf(path), string(header))
}
