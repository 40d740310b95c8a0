package standin

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

func (c *session) ping(arguments []string) string {
	if len(arguments) > 0 {
		return bulk(arguments[0])
	}
	return "+PONG\r\n"
}

// hello ignores a password among its arguments, as the real server does.
func (c *session) hello(arguments []string) string {
	switch {
	case len(arguments) == 0:
	case arguments[0] == "3":
		c.protocol = 3
	case arguments[0] != "2":
		return failure("NOPROTO unsupported protocol version")
	case c.isRESPPort:
		c.protocol = 2
	default:
		return failure("NOPROTO the WebSocket transport requires RESP3")
	}
	if !c.isAuthenticated {
		return failure("NOAUTH HELLO must be called with authentication")
	}
	facts := []string{
		bulk("server"), bulk("recached"),
		bulk("version"), bulk(c.server.options.Version),
		bulk("proto"), integer(c.protocol),
		bulk("mode"), bulk("standalone"),
		bulk("role"), bulk("master"),
		bulk("modules"), emptyArray,
	}
	if c.protocol == 2 {
		return array(facts...)
	}
	return fmt.Sprintf("%%%d\r\n", len(facts)/2) + joined(facts)
}

// client accepts DELTA and sends whole values all the same, which a client must be ready for anyway.
func (c *session) client(arguments []string) string {
	name := strings.ToUpper(arguments[0])
	isSwitch := slices.Contains([]string{"DELTA", "EXPIRY", "PUSHFRAMES", "DEDUPBARRIER"}, name)
	setting := strings.ToUpper(strings.Join(arguments[1:], " "))
	switch {
	case name == "SETNAME" && len(arguments) == 2, name == "SETINFO" && len(arguments) == 3:
		return replyOK
	case isSwitch && c.server.rules.hasClientSwitches && (setting == "ON" || setting == "OFF"):
		if c.switches == nil {
			c.switches = map[string]bool{}
		}
		c.switches[name] = setting == "ON"
		return replyOK
	}
	return failure("ERR Unknown subcommand or wrong number of arguments for '" + strings.Join(arguments, " ") +
		"'. Try CLIENT HELP.")
}

// info knows only the server section.
func (c *session) info(sections []string) string {
	hasServer := func(section string) bool {
		return slices.Contains([]string{"server", "default", "all", "everything"}, strings.ToLower(section))
	}
	if len(sections) > 0 && !slices.ContainsFunc(sections, hasServer) {
		return bulk("")
	}
	s := c.server
	lines := []string{
		"# Server",
		"redis_version:6.2.0",
		"recached_version:" + s.options.Version,
		"redis_mode:standalone",
		"os:linux",
		"arch_bits:64",
		fmt.Sprint("process_id:", os.Getpid()),
		"run_id:" + strings.Repeat("0", 40),
		"tcp_port:" + portOf(s.RedisURL),
		"recached_ws_port:" + portOf(s.URL),
		"recached_tls_enabled:" + digitOf(s.options.TLS),
		"recached_auth_enabled:" + digitOf(s.options.Password != ""),
		"uptime_in_seconds:0",
		"uptime_in_days:0",
	}
	return bulk(strings.Join(lines, "\r\n") + "\r\n\r\n")
}

func portOf(url string) string {
	if url == "" {
		return "0"
	}
	return url[strings.LastIndex(url, ":")+1:]
}

func digitOf(isOn bool) string {
	if isOn {
		return "1"
	}
	return "0"
}
