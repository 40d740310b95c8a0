// Package standin is a stand-in for a Recached server, of which no package exists for tests to install.
//
// It shares no code with the product, so that it can serve as an oracle. As 0.3.2 it is held to conversations that
// were recorded with the real server. What it does as a later version comes from reading that version's source, and
// the wording of errors that only later versions have is its own.
//
// It differs from the real server in these known ways:
//   - It knows only the commands in commands.go. SET has no NX, XX, GET or EXAT, ZADD has no options, and INFO has
//     only its server section.
//   - The reason that follows "ERR Protocol error:" or "ERR invalid JSON …:" is not the real one.
//   - A snapshot lists its keys in sorted order, where the real order is arbitrary.
//   - Subscribing to a channel twice does not deliver its messages twice.
//   - A deadline stops at the largest signed number, and not the largest unsigned one.
//   - A mark belongs to a client id alone, even on 0.6, where a token's subject has marks of its own.
package standin

import (
	"cmp"
	"slices"
	"sync"
	"time"
)

// Options are the server's settings. The zero value is an open 0.3.2 server.
type Options struct {
	// Version is the release to behave as, and "" means "0.3.2". The differences are listed in version.go.
	Version              string
	Password, SyncSecret string
	AllowedOrigins       []string
	MaxKeys              int
	// TLS serves the sync port as wss://, with a self-signed certificate. The RESP port stays plain.
	TLS bool
	// Now is the clock for expiry, and nil means time.Now.
	Now func() time.Time
}

// A Server holds keys and marks in memory. Its methods may be called from any goroutine.
type Server struct {
	// URL is the sync port's address and RedisURL the RESP port's. Only Start sets them.
	URL, RedisURL string
	// CertificatePEM is the certificate that a client must trust when Options.TLS is set.
	CertificatePEM []byte

	options Options
	rules   rules
	ports   *ports

	// mutex guards the fields below, and every session.
	mutex     sync.Mutex
	entries   map[string]*entry
	marks     map[string]*mark
	ran       []Ran
	sessions  []*session
	intercept func(command []string) Fault
}

// Ran is a write that the server carried out.
type Ran struct {
	// Client is "" for a write with no DEDUP envelope.
	Client string
	WireID int64
	// Command is the write as it was sent, without its envelope.
	Command []string
}

// New returns a server with no sockets. It panics if the version is not of the form 1.2.3.
func New(options Options) *Server {
	options.Version = cmp.Or(options.Version, "0.3.2")
	if options.Now == nil {
		options.Now = time.Now
	}
	return &Server{
		options: options,
		rules:   rulesOf(options.Version),
		entries: map[string]*entry{},
		marks:   map[string]*mark{},
	}
}

// Do runs a command as another client of the sync port, who may do anything, and returns the raw reply.
func (s *Server) Do(command ...string) string {
	visitor := &session{server: s, isAuthenticated: true, protocol: 3}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	visitor.handle(command)
	return joined(visitor.outgoing)
}

// DoFrame is Do for an encoded command.
func (s *Server) DoFrame(frame string) string {
	command, err := decodeFrame(frame)
	if err != nil {
		return protocolError(err)
	}
	return s.Do(command...)
}

// Values returns the text of every string key and JSON key.
func (s *Server) Values() map[string]string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	values := map[string]string{}
	for key := range s.entries {
		switch found := s.find(key); {
		case found == nil:
		case found.kind == kindString:
			values[key] = found.text
		case found.kind == kindJSON:
			values[key] = found.document.String()
		}
	}
	return values
}

// ForgetMarks drops every client's mark and refusals, as the loss of the server's files would. The keys stay.
func (s *Server) ForgetMarks() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	clear(s.marks)
}

// Ran returns every write that was neither skipped nor refused, in order. That includes a DEL that found no key.
func (s *Server) Ran() []Ran {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.ran)
}

func (s *Server) now() int64 { return s.options.Now().UnixMilli() }
