package standin

// A Fault is a way to mishandle one command. The zero value behaves. Replies to earlier commands always arrive.
type Fault struct {
	// Reply is sent as it is, and the command does not run. A deferral here closes the barrier, if that is on.
	Reply string
	// CutBefore and CutAfter drop the connection with no reply, before or after the command has run.
	CutBefore, CutAfter bool
	// Stall leaves the connection open, but neither this command nor any later one runs, and nothing is sent again.
	Stall bool
}

// Intercept has decide called for each command that arrives on a socket, with its envelope. Nil removes it.
//
// It runs on the connection's goroutine with no lock held, so it may block or call the server's methods, and two
// connections may call it at once. It is not called for what follows a cut or a stall on the same connection.
func (s *Server) Intercept(decide func(command []string) Fault) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.intercept = decide
}

func (s *Server) faultFor(command []string) Fault {
	s.mutex.Lock()
	decide := s.intercept
	s.mutex.Unlock()
	if decide == nil || len(command) == 0 {
		return Fault{}
	}
	return decide(command)
}

func (c *session) handleWith(fault Fault, command []string) ending {
	queued := len(c.outgoing)
	switch {
	case fault.Stall:
		return endStalled
	case fault.CutBefore:
		return endCut
	case fault.Reply != "":
		parsed, _ := c.server.rules.parse(command)
		c.reply(parsed, fault.Reply)
	default:
		c.handle(command)
	}
	if fault.CutAfter {
		c.outgoing = c.outgoing[:queued]
	}
	if fault.CutAfter || c.mustEnd {
		return endCut
	}
	return notEnded
}
