package server

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"recached/internal/words"
)

var (
	errRecordCut     = errors.New("the file ends inside a record")
	errRecordDamaged = errors.New("the record is damaged")
	// A server with other limits may have written such a record, but more often its length is damaged.
	errRecordTooLarge = fmt.Errorf("%w, or is past the limit of 64 MiB or a million parts", errRecordDamaged)
)

// readAppendOnly reads the commands that the server has run since its snapshot. The records before any damage count.
func (r *filesReader) readAppendOnly(path string, file *bufio.Reader) error {
	records := recordReader{file: file}
	for {
		start := records.offset
		r.current.startEntry()
		record, err := records.next()
		if err == nil {
			err = r.applyRecord(record)
		}
		switch {
		case err == nil:
			continue
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, errRecordCut):
			r.KeyNotes = append(r.KeyNotes, fmt.Sprintf("The last record of %s is cut short at byte %s, as after a crash "+
				"or in a copy of a file in use. It is left out, as the server would leave it out.",
				path, words.Number(start)))
			return nil
		case errors.Is(err, errRecordTooLarge) && start == 0:
			return err
		case errors.Is(err, errRecordDamaged) && start == 0:
			return errors.New("it does not start with a command as the server writes them")
		case errors.Is(err, errRecordDamaged):
			damage := fmt.Sprintf("%s is damaged at byte %s, so the writes and marks after that are not known",
				path, words.Number(start))
			if errors.Is(err, errRecordTooLarge) {
				damage += ": " + err.Error()
			}
			r.Damage = append(r.Damage, damage)
			r.keys.forgetAll("the append-only file is damaged")
			return nil
		}
		return err
	}
}

// applyRecord takes in one record. From 0.5 on, some are about the marks, and a write may have DEDUP in front of it.
func (r *filesReader) applyRecord(record []string) error {
	name, args := strings.ToUpper(record[0]), record[1:]
	switch name {
	case "RECACHED-CHECKPOINT":
		// A crash can keep the server from emptying the file, which then starts with writes that the snapshot has.
		if r.keys.hasSnapshot && len(args) == 1 && args[0] == strconv.FormatUint(r.checkpoint, 10) {
			r.keys.returnToSnapshot()
		}
		return nil
	case "DEDUP", "RECACHED-DEDUP", "RECACHED-DEDUP-REFUSED":
		return r.applyMarkRecord(name, args)
	}
	r.keys.apply(record)
	return nil
}

func (r *filesReader) applyMarkRecord(name string, args []string) error {
	if len(args) < 2 {
		return errRecordDamaged
	}
	client, rest := args[0], args[2:]
	wireID, err := strconv.ParseInt(args[1], 10, 64)
	switch {
	case err != nil || wireID < 0:
		return errRecordDamaged
	case name == "RECACHED-DEDUP-REFUSED" && len(rest) == 1:
		r.noteRefusal(client, wireID, rest[0])
	case name == "RECACHED-DEDUP" && len(rest) == 0: // a write that ran and changed nothing
		r.noteRun(client, wireID)
	case name == "DEDUP" && len(rest) > 0:
		r.noteRun(client, wireID)
		r.keys.apply(rest)
	default:
		return errRecordDamaged
	}
	return nil
}

// A recordReader splits an append-only file into records, each of which is an array of strings in RESP.
type recordReader struct {
	file *bufio.Reader
	// offset counts the bytes that have been read.
	offset int
}

// next returns [io.EOF] after the last record.
func (r *recordReader) next() (record []string, err error) {
	// These are the limits of the server's own parser.
	const maxElements, maxRecordBytes = 1_000_000, 64 << 20
	if _, err := r.file.Peek(1); err != nil {
		return nil, err
	}
	limit := r.offset + maxRecordBytes
	count, err := r.readLength(">*", maxElements)
	if err == nil && count == 0 {
		return nil, errRecordDamaged
	}
	for err == nil && len(record) < count {
		var element string
		element, err = r.readString(limit - r.offset)
		record = append(record, element)
	}
	return record, err
}

var cutLength = regexp.MustCompile(`^.?\d*\r?$`)

// readLength reads a line such as "$12", which must start with one of the given bytes.
func (r *recordReader) readLength(firstBytes string, limit int) (int, error) {
	line, err := r.file.ReadSlice('\n')
	r.offset += len(line)
	switch {
	case len(line) > 0 && strings.IndexByte(firstBytes, line[0]) < 0, errors.Is(err, bufio.ErrBufferFull):
		return 0, errRecordDamaged
	case errors.Is(err, io.EOF) && cutLength.Match(line):
		return 0, errRecordCut
	case errors.Is(err, io.EOF):
		return 0, errRecordDamaged
	case err != nil:
		return 0, err
	}
	length, err := strconv.Atoi(strings.TrimSuffix(string(line[1:]), "\r\n"))
	if err != nil || length < 0 {
		return 0, errRecordDamaged
	}
	if length > limit {
		return 0, errRecordTooLarge
	}
	return length, nil
}

var laterRecord = regexp.MustCompile(`\r\n>\d+\r\n\$`)

func (r *recordReader) readString(limit int) (string, error) {
	length, err := r.readLength("$", limit)
	if err != nil {
		return "", err
	}
	// The buffer grows with what arrives, so a false length costs no memory.
	var data bytes.Buffer
	_, err = io.CopyN(&data, r.file, int64(length+len("\r\n")))
	r.offset += data.Len()
	switch {
	case errors.Is(err, io.EOF) && laterRecord.Match(data.Bytes()):
		return "", errRecordDamaged // the file goes on, so it is the length that is wrong
	case errors.Is(err, io.EOF):
		return "", errRecordCut
	case err != nil:
		return "", err
	}
	text, isWhole := strings.CutSuffix(data.String(), "\r\n")
	if !isWhole {
		return "", errRecordDamaged
	}
	return text, nil
}
