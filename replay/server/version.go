package server

import (
	"context"
	"strings"
)

// Version returns the version of a Recached server, as in "0.3.2". It returns "" and no error if the server
// does not tell, as Redis does not.
func (c *Conn) Version(ctx context.Context) (string, error) {
	info, err := c.askOne(ctx, shortReply, "INFO", "server")
	if err == nil && info.kind != stringKind && info.kind != errorKind {
		err = c.unexpected(info)
	}
	if err != nil {
		return "", c.failedTo("ask the version of", err)
	}
	if info.kind == errorKind {
		return c.versionFromHello(ctx)
	}
	for line := range strings.Lines(info.text) {
		if version, found := strings.CutPrefix(line, "recached_version:"); found {
			return c.showVersion(strings.TrimSpace(version)), nil
		}
	}
	return "", nil
}

// versionFromHello is for a server that uses tokens. It refuses INFO, but answers HELLO with names and their values.
func (c *Conn) versionFromHello(ctx context.Context) (string, error) {
	hello, err := c.askOne(ctx, shortReply, "HELLO")
	if err != nil {
		return "", c.failedTo("ask the version of", err)
	}
	fields := map[string]string{}
	for i := 1; i < len(hello.items); i += 2 {
		fields[hello.items[i-1].text] = hello.items[i].text
	}
	if fields["server"] != "recached" {
		return "", nil
	}
	return c.showVersion(fields["version"]), nil
}

// showVersion leaves a plain number alone, which a password as short as "3" would otherwise spoil.
func (c *Conn) showVersion(version string) string {
	if strings.Count(version, ".") == 2 && strings.Trim(version, "0123456789.") == "" && len(version) < tellingBytes {
		return version
	}
	return c.secrets.hide(version)
}
