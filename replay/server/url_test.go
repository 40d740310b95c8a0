package server

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestTheFormsOfAURL(t *testing.T) {
	for url, want := range map[string]string{
		"host":                              "tcp host:6379",
		":7000":                             "tcp localhost:7000",
		"[::1]:7000":                        "tcp [::1]:7000",
		"redis://":                          "tcp localhost:6379",
		"redis://host/3/":                   "tcp host:6379 db=3",
		"redis://host/3?db=4":               "tcp host:6379 db=4",
		"me:p%40ss@host:1":                  "tcp host:1 me:p@ss",
		"redis://:p@ss@host":                "tcp host:6379 :p@ss",
		"redis://host?dial_timeout=3s&x=y":  "tcp host:6379",
		"rediss://host":                     "tcp host:6379 tls",
		"rediss://host?skip_verify=true":    "tcp host:6379 tls unverified",
		"unix://me:pw@/run/redis.sock?db=2": "unix /run/redis.sock db=2 me:pw",
		"ws://host":                         "tcp host:80 ws://host",
		"WS://host:6380/@team":              "tcp host:6380 ws://host:6380/@team",
		"wss://:pw@host/a/b?skip_verify=1":  "tcp host:443 :pw tls wss://host/a/b?skip_verify=1",
		"wss://host/?email=a@b":             "tcp host:443 tls wss://host/?email=a@b",
	} {
		target, err := parseEndpoint(url)
		got := target.network + " " + target.address
		if target.database != 0 {
			got += fmt.Sprint(" db=", target.database)
		}
		if target.password != "" {
			got += " " + target.user + ":" + target.password
		}
		if target.tls != nil {
			got += " tls"
		}
		if target.tls != nil && target.tls.InsecureSkipVerify {
			got += " unverified"
		}
		got = strings.TrimSpace(got + " " + target.syncURL)
		if err != nil || got != want || IsSyncURL(url) != (target.syncURL != "") {
			t.Errorf("%s: got %q and the error %v, want %q", url, got, err, want)
		}
	}
}

func TestABadURLIsExplainedWithoutBeingQuoted(t *testing.T) {
	for url, want := range map[string]string{
		"http://:s3cret@host":       "write ws:// in place of http://",
		"https://host":              "write wss:// in place of https://",
		"ftp://host":                "expected ws://",
		"ws://":                     "expected ws://",
		"unix://":                   "expected ws://",
		"redis://host/s3cret":       "database's number",
		"redis://host?db=-1":        "database's number",
		"redis://:s3cret/x@host":    "percent-encoded",
		"redis://:s3cret%@host":     "percent-encoded",
		"ws://me:12/s3cret@host":    "percent-encoded",
		"redis://me:12?s3cret@host": "percent-encoded",
		"redis://me:12#s3cret@host": "percent-encoded",
	} {
		_, err := parseEndpoint(url)
		if !errors.Is(err, ErrURL) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: got the error %v, want %q", url, err, want)
		}
	}
}

func TestAnAddressHasNoUserPasswordOrQuery(t *testing.T) {
	for url, want := range map[string]string{
		"host:1":                         "host:1",
		"me:pw@host:1":                   "host:1",
		"redis://me:pw@host/2?x=pw":      "redis://host/2",
		"wss://:pw@host/sync?token=t#pw": "wss://host/sync",
		"unix://me:pw@/run/redis.sock":   "unix:///run/redis.sock",
		"redis://me:12/pw@host":          "(invalid URL)",
		"redis://me:p w@host":            "(invalid URL)",
	} {
		if got := Address(url); got != want {
			t.Errorf("%s: got %q, want %q", url, got, want)
		}
	}
}
