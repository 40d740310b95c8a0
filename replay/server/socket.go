package server

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// chunkBytes is how much is written to the network at once.
const chunkBytes = 16 << 10

// A socket is a network connection that can gather many small writes into one, which saves most of their cost.
type socket struct {
	net.Conn
	// plain is the connection below any TLS. Closing it never waits for the server.
	plain net.Conn

	// expectsMany is set while so many replies are owed that the server will not run out of work during a pause.
	expectsMany atomic.Bool
	// hadLittle is set if the last read found few bytes. Only the goroutine that reads uses it.
	hadLittle bool

	// lock guards the rest, because the WebSocket library answers pings from the goroutine that reads.
	lock   sync.Mutex
	buffer *bufio.Writer
	// onProgress is set only while writes are being gathered.
	onProgress func()
}

func openSocket(ctx context.Context, target endpoint) (*socket, error) {
	plain, err := new(net.Dialer).DialContext(ctx, target.network, target.address)
	if err != nil {
		return nil, err
	}
	opened := &socket{Conn: plain, plain: plain}
	if target.tls != nil {
		encrypted := tls.Client(plain, target.tls)
		if err := encrypted.HandshakeContext(ctx); err != nil {
			plain.Close()
			return nil, explainTLS(err)
		}
		opened.Conn = encrypted
	}
	opened.buffer = bufio.NewWriterSize(opened.Conn, chunkBytes)
	return opened, nil
}

func explainTLS(err error) error {
	if _, isPlain := errors.AsType[tls.RecordHeaderError](err); isPlain || isHangUp(err) {
		return errors.New("it does not seem to use TLS on this port; if so, the URL starts with ws:// or redis://")
	}
	return err
}

// Close ends any read or write at once.
func (s *socket) Close() error { return s.plain.Close() }

// Read lets the replies to a long queue gather for a moment. Waking up for each one costs this side and a server
// on the same computer more time than the replies themselves.
func (s *socket) Read(data []byte) (int, error) {
	const pause = time.Millisecond
	if s.hadLittle && s.expectsMany.Load() {
		time.Sleep(pause)
	}
	size, err := s.Conn.Read(data)
	s.hadLittle = size < len(data)/2
	return size, err
}

// gather holds writes back until flush. It calls onProgress as they go out, so that a slow upload is not a stall.
func (s *socket) gather(onProgress func()) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.onProgress = onProgress
}

func (s *socket) flush() error {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.onProgress = nil
	return s.buffer.Flush()
}

func (s *socket) Write(data []byte) (written int, err error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.onProgress == nil {
		return s.Conn.Write(data)
	}
	for written < len(data) && err == nil {
		size := min(len(data)-written, s.buffer.Available())
		size, err = s.buffer.Write(data[written : written+size])
		written += size
		if err == nil && s.buffer.Available() == 0 {
			err = s.buffer.Flush()
			s.onProgress()
		}
	}
	return written, err
}
