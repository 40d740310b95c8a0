package standin

import (
	"bufio"
	"errors"
	"io"
	"strconv"
	"strings"
)

const (
	replyOK      = "+OK\r\n"
	replyNil     = "$-1\r\n"
	notAnInteger = "-ERR value is not an integer or out of range\r\n"
	syntaxError  = "-ERR syntax error\r\n"
	wrongType    = "-WRONGTYPE Operation against a key holding the wrong kind of value\r\n"

	largestLength = 64 << 20
)

var errNotACommand = errors.New("not an array of bulk strings")

func failure(message string) string { return "-" + message + "\r\n" }

func isFailure(reply string) bool { return strings.HasPrefix(reply, "-") }

func protocolError(err error) string { return failure("ERR Protocol error: " + err.Error()) }

func integer[T int | int64](n T) string { return ":" + strconv.FormatInt(int64(n), 10) + "\r\n" }

func bulk(text string) string { return "$" + strconv.Itoa(len(text)) + "\r\n" + text + "\r\n" }

func joined(frames []string) string { return strings.Join(frames, "") }

// array holds values that are already encoded.
func array(values ...string) string { return "*" + strconv.Itoa(len(values)) + "\r\n" + joined(values) }

func bulks(texts ...string) string {
	values := make([]string, len(texts))
	for i, text := range texts {
		values[i] = bulk(text)
	}
	return array(values...)
}

// asPush turns an array into a push frame, which differs only in its first byte.
func asPush(array string) string { return ">" + array[1:] }

// decodeFrame ignores whatever follows the first command, as the real server does.
func decodeFrame(frame string) ([]string, error) {
	return readCommand(bufio.NewReaderSize(strings.NewReader(frame), 64))
}

func readCommand(reader *bufio.Reader) ([]string, error) {
	count, err := readLength(reader, '*')
	if err != nil {
		return nil, err
	}
	command := make([]string, 0, min(count, 8))
	for range count {
		length, err := readLength(reader, '$')
		if err != nil {
			return nil, err
		}
		// 0.3.2 skips the two bytes after a string without looking at them.
		text := make([]byte, length+2)
		if _, err := io.ReadFull(reader, text); err != nil {
			return nil, err
		}
		command = append(command, string(text[:length]))
	}
	return command, nil
}

func readLength(reader *bufio.Reader, marker byte) (int, error) {
	line, err := reader.ReadSlice('\n')
	if err != nil {
		return 0, err
	}
	if line[0] != marker {
		return 0, errNotACommand
	}
	length, err := strconv.Atoi(strings.TrimSuffix(string(line[1:]), "\r\n"))
	if err != nil || length < 0 || length > largestLength {
		return 0, errNotACommand
	}
	return length, nil
}
