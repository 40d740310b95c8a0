package server

import (
	"context"
	"errors"
	"fmt"
	"strconv"
)

// probeKey is asked for its type to see whether keys can be used at all. It need not exist.
const probeKey = "recached:probe"

var (
	// ErrPassword means that the server wants a password, and got none or a wrong one.
	ErrPassword = errors.New("the password is missing or wrong")
	// ErrToken means that the server wants a sync token, and got none or refused it.
	ErrToken = errors.New("the sync token is missing or was refused")
)

// logIn offers whatever it has, and then lets the server's behaviour show whether that was enough.
func (c *Conn) logIn(ctx context.Context, target endpoint, token string) error {
	// This comes first so that a program of another kind is found out before it is given the password.
	if err := c.ping(ctx); err != nil {
		return explainHangUp(err, target)
	}
	toPassword, err := c.sendPassword(ctx, target)
	if err != nil {
		return err
	}
	var toToken, toSelect answer
	if target.syncURL != "" && token != "" {
		toToken, err = c.askOne(ctx, shortReply, "SYNC", "TOKEN", token)
	}
	if target.database != 0 {
		toSelect, err = c.askOne(ctx, shortReply, "SELECT", strconv.FormatUint(target.database, 10))
	}
	if err != nil {
		return err
	}
	if err := c.probe(ctx, target, toPassword, toToken); err != nil {
		return err
	}
	if toSelect.kind == errorKind {
		return fmt.Errorf("database %d: %w", target.database, c.unexpected(toSelect))
	}
	return nil
}

func (c *Conn) ping(ctx context.Context) error {
	pong, err := c.askOne(ctx, shortReply, "PING")
	if err == nil && pong.kind != errorKind && pong.raw().Text != "+PONG" {
		return c.unexpected(pong)
	}
	return err
}

// explainHangUp covers the WebSocket port, which drops a client that does not speak HTTP without a word.
func explainHangUp(err error, target endpoint) error {
	if !errors.Is(err, errHungUp) || target.syncURL != "" {
		return err
	}
	return fmt.Errorf("%w. This may be its WebSocket port, whose URL starts with ws:// or wss://, "+
		"or it may need rediss://", err)
}

func (c *Conn) sendPassword(ctx context.Context, target endpoint) (answer, error) {
	if target.password == "" {
		return answer{}, nil
	}
	if target.user != "" && target.user != "default" && target.syncURL == "" {
		// Only Redis has users, and it refuses one with WRONGPASS. Recached takes the user for the password.
		toUser, err := c.askOne(ctx, shortReply, "AUTH", target.user, target.password)
		if err != nil || toUser.raw().code() != "ERR" {
			return toUser, err
		}
	}
	return c.askOne(ctx, shortReply, "AUTH", target.password)
}

// probe asks about a key, because a server that wants a token answers PING without one.
func (c *Conn) probe(ctx context.Context, target endpoint, toPassword, toToken answer) error {
	frames := []string{command("PING"), command("TYPE", probeKey)}
	if target.syncURL != "" {
		// After deferring one write, the server then defers the client's later ones, which would otherwise move
		// the mark past it. Older servers answer with an error.
		frames = append(frames, command("CLIENT", "DEDUPBARRIER", "ON"))
	}
	answers, err := c.ask(ctx, shortReply, frames)
	if err != nil {
		return err
	}
	pong, keyType := answers[0], answers[1]
	for _, given := range []answer{pong, keyType} {
		switch reply := given.raw(); {
		case reply.code() == "NOAUTH":
			return c.refusedLogin(ErrPassword, toPassword)
		case reply.demandsToken():
			return c.refusedLogin(ErrToken, toToken)
		case reply.IsDeferral():
			return fmt.Errorf("it is not ready: %w", c.unexpected(given))
		case given.kind != statusKind && given.kind != errorKind:
			return c.unexpected(given)
		}
	}
	if pong.kind == errorKind && !pong.raw().isForbidden() {
		return c.unexpected(pong)
	}
	if keyType.raw().Text == "+PONG" {
		return errSurplus
	}
	return nil
}

// refusedLogin adds the server's answer to the password or token, if it was given one.
func (c *Conn) refusedLogin(reason error, given answer) error {
	if given.kind == 0 {
		return fmt.Errorf("%w: it wants one, and none was given", reason)
	}
	return fmt.Errorf("%w: %w", reason, c.unexpected(given))
}
