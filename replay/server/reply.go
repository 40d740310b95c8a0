package server

import (
	"slices"
	"strconv"
	"strings"
)

// tokenDemand is what tells a missing token from a key outside the token's scope. Both start with NOSCOPE.
const tokenDemand = "send SYNC TOKEN"

// deferralCodes start the refusals after which the SDKs keep a write and try it again.
var deferralCodes = []string{"NOAUTH", "READONLY", "MISCONF", "OOM", "LOADING", "BUSY", "TRYAGAIN", "MASTERDOWN"}

// A Reply is the server's answer to a frame.
type Reply struct {
	// Text is one line, as in "+OK", ":7", "+DUP" or "-ERR …". It never holds the password or the token.
	Text string
}

// IsError reports whether the server refused the frame.
func (r Reply) IsError() bool { return strings.HasPrefix(r.Text, "-") }

// IsDuplicate reports whether the server skipped the write, because it has seen this or a later one from its client.
func (r Reply) IsDuplicate() bool { return r.Text == "+DUP" }

// IsDeferral reports whether the server refused for a reason that is not about the write itself, such as a missing
// password or a server that is loading. The same write may succeed later.
func (r Reply) IsDeferral() bool { return slices.Contains(deferralCodes, r.code()) || r.demandsToken() }

func (r Reply) demandsToken() bool {
	return r.code() == "NOSCOPE" && strings.Contains(r.Text, tokenDemand)
}

// isForbidden reports whether a token's scope, or the rights of a Redis user, do not reach this far.
func (r Reply) isForbidden() bool {
	return r.code() == "NOPERM" || r.code() == "NOSCOPE" && !r.demandsToken()
}

// isSuccess reports whether this is one of the replies that the SDKs' writes get when they are not refused.
func (r Reply) isSuccess() bool {
	return r.Text == "+OK" || r.IsDuplicate() || strings.HasPrefix(r.Text, ":")
}

// code returns the first word of an error, and "" for any other reply.
func (r Reply) code() string {
	if !r.IsError() {
		return ""
	}
	code, _, _ := strings.Cut(r.Text[1:], " ")
	return code
}

// raw returns the answer as the server worded it. It is for deciding, not for showing: it may hold a secret.
func (a answer) raw() Reply {
	switch a.kind {
	case nullKind:
		return Reply{Text: "(nil)"}
	case arrayKind:
		words := []string{"*" + strconv.Itoa(len(a.items))}
		for _, item := range a.items[:min(len(a.items), 8)] {
			words = append(words, item.raw().Text)
		}
		return Reply{Text: strings.Join(words, " ")}
	}
	return Reply{Text: string(a.kind) + a.text}
}
