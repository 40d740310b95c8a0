package server

import (
	"context"
	"strings"
)

// Version returns the version of a Recached server, as in "0.3.2". It returns "" and no error if the server
// does not tell: Redis has no such version, and a server that uses tokens refuses the question.
func (c *Conn) Version(ctx context.Context) (string, error) {
	info, err := c.askOne(ctx, shortReply, "INFO", "server")
	if err == nil && info.kind != stringKind && info.kind != errorKind {
		err = c.unexpected(info)
	}
	if err != nil {
		return "", c.failedTo("ask the version of", err)
	}
	for line := range strings.Lines(info.text) {
		if version, found := strings.CutPrefix(line, "recached_version:"); found {
			return c.showVersion(strings.TrimSpace(version)), nil
		}
	}
	return "", nil
}

// showVersion leaves a plain number alone, which a password as short as "3" would otherwise spoil.
func (c *Conn) showVersion(version string) string {
	if strings.Count(version, ".") == 2 && strings.Trim(version, "0123456789.") == "" && len(version) < tellingBytes {
		return version
	}
	return c.secrets.hide(version)
}
