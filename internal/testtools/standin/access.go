package standin

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"slices"
	"strconv"
	"strings"
)

const mostBadPasswords = 5

var tokenEncoding = base64.RawURLEncoding.Strict()

// Token returns a sync token that grants the patterns and never expires.
func (s *Server) Token(patterns ...string) string {
	payload := tokenEncoding.EncodeToString([]byte(strings.Join(patterns, ",")))
	return payload + "." + tokenEncoding.EncodeToString(s.sign(payload))
}

func (s *Server) sign(payload string) []byte {
	signer := hmac.New(sha256.New, []byte(s.options.SyncSecret))
	signer.Write([]byte(payload))
	return signer.Sum(nil)
}

func (s *Server) patternsOf(token string) ([]string, error) {
	payload, encodedSignature, hasSignature := strings.Cut(token, ".")
	signature, err := tokenEncoding.DecodeString(encodedSignature)
	switch {
	case !hasSignature:
		return nil, errors.New("malformed token")
	case err != nil:
		return nil, errors.New("malformed signature")
	case !hmac.Equal(signature, s.sign(payload)):
		return nil, errors.New("invalid signature")
	}
	grant, err := tokenEncoding.DecodeString(payload)
	if err != nil {
		return nil, errors.New("malformed payload")
	}
	list, expiry, expires := strings.Cut(string(grant), "|")
	seconds, err := strconv.ParseUint(expiry, 10, 64)
	if expires && err != nil {
		return nil, errors.New("malformed expiry")
	}
	if expires && uint64(s.now()/1000) >= seconds {
		return nil, errors.New("token expired")
	}
	patterns := strings.Split(list, ",")
	for i, pattern := range patterns {
		patterns[i] = strings.TrimSpace(pattern)
	}
	patterns = withoutEmpty(patterns)
	if len(patterns) == 0 {
		return nil, errors.New("token grants no patterns")
	}
	return patterns, nil
}

func withoutEmpty(texts []string) []string {
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == "" })
}

func (c *session) auth(arguments []string) string {
	switch c.server.options.Password {
	case "":
		return failure("ERR Client sent AUTH, but no password is set")
	case arguments[0]:
		c.isAuthenticated = true
		c.badPasswords = 0
		return replyOK
	}
	c.badPasswords++
	if c.badPasswords < mostBadPasswords {
		return failure("ERR invalid password")
	}
	c.mustEnd = true
	return failure("ERR too many authentication failures")
}

func (c *session) sync(arguments []string) string {
	patterns := withoutEmpty(arguments)
	switch {
	case len(arguments) == 0:
		return bulks(c.scopes...)
	case len(arguments) == 2 && strings.EqualFold(arguments[0], "TOKEN"):
		return c.syncToken(arguments[1])
	case c.server.options.SyncSecret != "":
		return failure("ERR this server requires signed scopes: use SYNC TOKEN <token>")
	case len(patterns) == 0:
		return failure("ERR SYNC requires at least one pattern")
	}
	c.scopes = patterns
	return bulks(patterns...)
}

func (c *session) syncToken(token string) string {
	if c.server.options.SyncSecret == "" {
		return failure("ERR SYNC TOKEN requires RECACHED_SYNC_SECRET to be configured on the server")
	}
	patterns, err := c.server.patternsOf(token)
	if err != nil {
		return failure("ERR invalid sync token: " + err.Error())
	}
	c.scopes = patterns
	return bulks(patterns...)
}

func (c *session) checkAccess(r request) (refusal string) {
	switch {
	case !c.isAuthenticated:
		return failure("NOAUTH Authentication required.")
	case !c.needsToken || r.reach == noKey:
		return ""
	case r.reach == wholeServer:
		return failure("NOSCOPE keyspace-wide and administrative commands " +
			"are not available on scoped WebSocket connections")
	case c.scopes == nil:
		return failure("NOSCOPE send SYNC TOKEN <token> before issuing commands")
	}
	for _, key := range r.keys() {
		if !c.isInScope(key) {
			return failure("NOSCOPE key '" + key + "' is outside this connection's sync scopes")
		}
	}
	return ""
}

func (c *session) isInScope(key string) bool {
	if c.scopes == nil {
		return !c.needsToken
	}
	return slices.ContainsFunc(c.scopes, func(scope string) bool { return matches(scope, key) })
}

func (s *Server) allowsOrigin(origin string) bool {
	isSame := func(allowed string) bool { return strings.EqualFold(allowed, strings.TrimRight(origin, "/")) }
	return origin == "" || len(s.options.AllowedOrigins) == 0 || slices.ContainsFunc(s.options.AllowedOrigins, isSame)
}
