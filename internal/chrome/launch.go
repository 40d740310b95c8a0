package chrome

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"recached/internal/files"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
)

const startTime = 30 * time.Second

// A Browser is a headless browser that this process started.
type Browser struct {
	*Conn
	// Port is its DevTools port.
	Port    string
	process *os.Process
	exited  chan struct{}
	temp    string
}

// quiet keeps a browser from contacting anything or touching the user's keyring.
var quiet = []string{
	"--disable-gpu", "--no-first-run", "--no-default-browser-check", "--disable-background-networking",
	"--disable-component-update", "--disable-sync", "--disable-quic", "--disable-breakpad", "--disable-default-apps",
	"--disable-component-extensions-with-background-pages", "--password-store=basic", "--use-mock-keychain",
	"--no-proxy-server", "--remote-debugging-port=0",
}

// NoDisplay is a flag for [Launch] that gives a browser its usual windows, shown nowhere, in place of headless mode.
const NoDisplay = "--ozone-platform=headless"

// Launch starts program on a user-data directory, and connects to it.
// The browser keeps its temporary files in temp, which the caller removes, since a killed browser leaves some.
func Launch(ctx context.Context, program, userData, temp string, flags ...string) (_ *Browser, err error) {
	if program, err = exec.LookPath(program); err != nil {
		return nil, err
	}
	// Links are kept, since a Snap's program knows itself by the link's name.
	program, userData = files.Absolute(program), files.Absolute(userData)
	portFile := filepath.Join(userData, "DevToolsActivePort")
	if err := errors.Join(os.MkdirAll(userData, 0o700), os.MkdirAll(temp, 0o700), os.RemoveAll(portFile)); err != nil {
		return nil, err
	}
	flags = append(append([]string{"--user-data-dir=" + userData}, quiet...), flags...)
	if !slices.Contains(flags, NoDisplay) {
		flags = append(flags, "--headless")
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // Chromium refuses to sandbox itself as root
	}
	b := &Browser{exited: make(chan struct{}), temp: temp}
	defer func() {
		if err != nil {
			b.Kill()
		}
	}()
	if err := b.start(program, append(flags, "about:blank")); err != nil {
		return nil, err
	}
	address, err := b.awaitPort(ctx, portFile)
	if err == nil {
		b.Conn, err = Dial(ctx, address)
	}
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", program, err)
	}
	return b, nil
}

func (b *Browser) start(program string, args []string) error {
	log, err := os.Create(filepath.Join(b.temp, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	command := exec.Command(program, args...)
	// The browser aborts if the path of its socket in TMPDIR is over about 100 bytes, so that is relative.
	command.Dir, command.Env = b.temp, append(os.Environ(), "TMPDIR=.")
	command.Stderr, command.SysProcAttr = log, ownGroup()
	if err := command.Start(); err != nil {
		return err
	}
	b.process = command.Process
	go func() {
		_ = command.Wait() // what counts is the files that it leaves
		close(b.exited)
	}()
	return nil
}

func (b *Browser) awaitPort(ctx context.Context, portFile string) (string, error) {
	for deadline := time.After(startTime); ; {
		text, _ := os.ReadFile(portFile) // it appears once the browser listens
		if port, path, whole := strings.Cut(string(text), "\n"); whole && path != "" {
			b.Port = port
			return "ws://127.0.0.1:" + port + strings.TrimSpace(path), nil
		}
		select {
		case <-b.exited:
			log, _ := os.ReadFile(filepath.Join(b.temp, "log"))
			lines := strings.Split(strings.TrimSpace(string(log)), "\n")
			fatal := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "FATAL") })
			return "", errors.New(strings.TrimSuffix("it exited at once: "+lines[(fatal+len(lines))%len(lines)], ": "))
		case <-deadline:
			return "", fmt.Errorf("it opened no debugging port in %v", startTime)
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// Quit lets the browser close its files and exit.
func (b *Browser) Quit(ctx context.Context) error {
	defer b.Kill()
	_, _ = cdp.Call(ctx, b, browser.Close, cdp.Empty{}) // it may exit before it replies
	select {
	case <-b.exited:
		return nil
	case <-time.After(startTime):
		return fmt.Errorf("%w: it did not exit", ErrGone)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Pid returns the id of the browser's main process.
func (b *Browser) Pid() int { return b.process.Pid }

// Kill ends the browser and its helpers at once. It may be called again.
func (b *Browser) Kill() {
	if b.Conn != nil {
		b.Close()
	}
	if b.process != nil {
		killGroup(b.process)
		<-b.exited
		b.process = nil
	}
}
