// Package carve finds Recached's writes in a copy of the SDK's memory.
//
// SDK 0.2.2 to 0.4 saves each row as a view on its whole WebAssembly memory, and that memory holds its queue of
// pending writes. So a write that was dropped from the outbox can still lie beside a row. The memory is too large to
// keep, and it also holds passwords. That is why it is searched here, while a row is decoded, although the packages
// around this one know nothing else of what rows mean.
//
// Only a whole frame of this form is taken, in which every length is right:
//
//	DEDUP client-id wire-id SET|DEL|INCRBY|JSET|JMERGE arguments...
//
// leftovers.js in package page does the same in a browser.
package carve

import (
	"bytes"
	"slices"
	"strconv"
)

const (
	// marker follows the array's header, which is * and one digit.
	marker       = "\r\n$5\r\nDEDUP\r\n"
	headerLength = len("*6")
	lineEnd      = "\r\n"

	maxClientIDLength = 64
	// maxLengthLine is the longest line that can give the length of a string.
	maxLengthLine = len("$999999999\r\n")
)

// elementCounts gives the possible lengths of the array for each command that an SDK queues with a wire id.
var elementCounts = map[string][]int{"SET": {6, 8}, "DEL": {5}, "INCRBY": {6}, "JSET": {7}, "JMERGE": {6}}

// A Frame is one write, as it would be sent to the server.
type Frame struct {
	Data   string
	Client string
	WireID int64
}

// A Table holds each frame once, however many buffers it lies in. Only one goroutine may use it at a time.
type Table struct {
	byData map[string]Frame
	// Bytes is the size of all the frames.
	Bytes int
}

// Search adds the frames in a buffer to the table. It returns nil if the buffer has none.
func (t *Table) Search(buffer []byte) *Memory {
	var frames []Frame
	for start := 0; ; {
		found := bytes.Index(buffer[start:], []byte(marker))
		if found < 0 {
			return newMemory(t, frames)
		}
		found += start
		start = found + len(lineEnd)
		if found < headerLength {
			continue
		}
		frame, isWhole := t.frameAt(buffer[found-headerLength:])
		if isWhole {
			frames = append(frames, frame)
			// A value may itself look like a frame, so the search goes on behind this one.
			start = found - headerLength + len(frame.Data)
		}
	}
}

// frameAt returns the frame at the start of data, and adds it to the table.
func (t *Table) frameAt(data []byte) (_ Frame, isWhole bool) {
	length, client, wireID := parse(data)
	if length == 0 {
		return Frame{}, false
	}
	frame, isKnown := t.byData[string(data[:length])]
	if !isKnown {
		frame = Frame{Data: string(data[:length]), Client: string(client), WireID: wireID}
		if t.byData == nil {
			t.byData = map[string]Frame{}
		}
		t.byData[frame.Data] = frame
		t.Bytes += length
	}
	return frame, true
}

// ClientOf returns the client id of a pending write, or "" if it has none.
func ClientOf(frame string) string {
	_, client, _ := parse([]byte(frame))
	return string(client)
}

// parse returns the length and the two ids of the frame at the start of data. The length is 0 if there is none.
func parse(data []byte) (length int, client []byte, wireID int64) {
	if len(data) < headerLength || data[0] != '*' || !bytes.HasPrefix(data[headerLength:], []byte(marker)) {
		return 0, nil, 0
	}
	count := int(data[1] - '0')
	client, rest := cutString(data[headerLength+len(marker):])
	digits, rest := cutString(rest)
	name, rest := cutString(rest)
	id, err := strconv.ParseUint(string(digits), 10, 63)
	hasIDs := err == nil && len(client) > 0 && len(client) <= maxClientIDLength
	if !hasIDs || !slices.Contains(elementCounts[string(name)], count) {
		return 0, nil, 0
	}
	const elementsRead = 4
	for range count - elementsRead {
		_, rest = cutString(rest)
	}
	if rest == nil {
		return 0, nil, 0
	}
	return len(data) - len(rest), client, int64(id)
}

// cutString splits a RESP bulk string off the start of data. rest is nil if there is no whole string there.
func cutString(data []byte) (text, rest []byte) {
	lineLength := bytes.Index(data[:min(len(data), maxLengthLine)], []byte(lineEnd))
	if lineLength < 0 || data[0] != '$' {
		return nil, nil
	}
	size, err := strconv.ParseUint(string(data[1:lineLength]), 10, 31)
	data = data[lineLength+len(lineEnd):]
	if err != nil || int(size) > len(data) || !bytes.HasPrefix(data[size:], []byte(lineEnd)) {
		return nil, nil
	}
	return data[:size], data[int(size)+len(lineEnd):]
}
