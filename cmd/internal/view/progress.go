package view

import (
	"fmt"
	"io"
	"time"

	"github.com/charmbracelet/x/ansi"
)

// quickWork is how long work may take before it shows as progress.
const quickWork = 300 * time.Millisecond

// Progress shows the current step of long work on a terminal, and nothing elsewhere.
type Progress struct {
	w     io.Writer
	steps chan string
	done  chan struct{}
}

// NewProgress returns progress that is not running.
func NewProgress(w io.Writer) *Progress { return &Progress{w: w} }

// Step starts the display, or changes its text.
func (p *Progress) Step(text string) {
	if !IsTerminal(p.w) {
		return
	}
	if p.steps == nil {
		p.steps, p.done = make(chan string), make(chan struct{})
		go p.spin(p.steps, p.done)
	}
	p.steps <- Escape(text)
}

// Stop erases the display.
func (p *Progress) Stop() {
	if p.steps != nil {
		close(p.steps)
		<-p.done
		p.steps = nil
	}
}

func (p *Progress) spin(steps <-chan string, done chan<- struct{}) {
	defer close(done)
	frames, ticker := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"), time.NewTicker(100*time.Millisecond)
	defer ticker.Stop()
	for text, start, drawn := "", time.Now(), 0; ; {
		select {
		case next, running := <-steps:
			if text = next; running {
				continue
			}
			if drawn > 0 {
				fmt.Fprint(p.w, "\r"+ansi.EraseEntireLine)
			}
			return
		case <-ticker.C:
			if elapsed := time.Since(start); elapsed >= quickWork {
				fmt.Fprintf(p.w, "\r%s%c %s… %.1fs", ansi.EraseEntireLine, frames[drawn%len(frames)], text, elapsed.Seconds())
				drawn++
			}
		}
	}
}
