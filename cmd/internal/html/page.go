package html

import (
	"fmt"
	"slices"
	"strings"

	"recached/cmd/internal/report"
	"recached/cmd/internal/story"
	"recached/inspect"
	"recached/internal/manual"
	"recached/internal/words"
	"recached/replay"
)

// These limits keep the page of a large cache small, and quick to open.
const (
	maxUnknown     = 8
	maxSteps       = 2
	maxFindingRows = 50
	// shownFindingRows is how many of those are shown before the reader asks for more.
	shownFindingRows = 5
	maxListed        = 200
	// maxIndexed is how many entries of a list the search can find, beyond those that are listed.
	maxIndexed = 20_000
)

// A page is a story in the form that the markup shows.
type page struct {
	*story.Story
	// Tone is the gravest severity, or else "healthy" or "incomplete".
	Tone, Verdict string
	Cards         []*findingCard
	Steps         []*findingCard
	// HasMoreSteps is set if more findings call for action than there are steps.
	HasMoreSteps         bool
	Timeline             *timeline
	OutboxList, LostList eventList
	KeyList              keyList
	Details              []manual.Entry
	LeftOut              []string

	tabNames map[string]string
	// anchors and keyAnchors have the id of each event and each key that the page lists.
	anchors    map[*story.Event]string
	keyAnchors map[*story.Key]string
}

func newPage(s *story.Story) *page {
	p := &page{
		Story:      s,
		tabNames:   nameTabs(s.Events),
		anchors:    map[*story.Event]string{},
		keyAnchors: map[*story.Key]string{},
	}
	outbox := p.chooseListed(s.Outbox)
	lost := p.chooseListed(s.Lost)
	p.anchorKeys()
	p.OutboxList = p.newEventList(s.Outbox, outbox, "in the outbox")
	p.LostList = p.newEventList(s.Lost, lost, "that may be lost")
	p.KeyList = p.newKeyList()
	p.addFindings()
	p.Timeline = p.newTimeline()
	p.Tone, p.Verdict = verdictOf(s)
	p.Details = detailsOf(s)
	return p
}

func (p *page) leaveOut(format string, args ...any) {
	p.LeftOut = append(p.LeftOut, fmt.Sprintf(format, args...))
}

// CheckedAt returns the time being checked.
func (p *page) CheckedAt() string { return moment(p.At) + " UTC" }

// PastNotice says that the page shows an earlier time. It is empty if the page shows the whole cache.
func (p *page) PastNotice() string {
	if p.Until == nil {
		return ""
	}
	leftOut, limits := report.DescribePast(p.Until)
	return leftOut + " " + limits
}

// FirstUnknown returns the first few reasons why the story is incomplete, and counts the rest.
func (p *page) FirstUnknown() []string {
	if len(p.Unknown) <= maxUnknown {
		return p.Unknown
	}
	more := words.Counted(len(p.Unknown)-maxUnknown, "more reason", "is", "are") + " left out"
	return append(slices.Clone(p.Unknown[:maxUnknown]), more)
}

func verdictOf(s *story.Story) (tone, verdict string) {
	problems := s.Problems()
	switch {
	case len(problems) > 0 && problems[0].IsPossibleLoss():
		return string(inspect.Warning), labelOf(problems[0])
	case len(problems) > 0:
		return string(problems[0].Severity), labelOf(problems[0])
	case !s.Complete:
		return "incomplete", "Incomplete"
	}
	return "healthy", "Nothing to repair"
}

func labelOf(finding *story.Finding) string {
	label := map[inspect.Severity]string{inspect.Error: "Error", inspect.Warning: "Warning", inspect.Info: "Note"}
	if finding.IsPossibleLoss() {
		return "Possible loss · not certain"
	}
	if !finding.Certain {
		return label[finding.Severity] + " · not certain"
	}
	return label[finding.Severity]
}

// detailsOf says what was read, and what it was compared with.
func detailsOf(s *story.Story) []manual.Entry {
	storage := s.Storage
	if s.DiskBytes > 0 {
		storage += ", " + words.Size(s.DiskBytes) + " on disk"
	}
	details := []manual.Entry{
		{Term: "Origin", Meaning: s.Origin + s.Partition},
		{Term: "Kind", Meaning: strings.TrimSuffix(sentence(s.Subject), ".")},
		{Term: "Storage", Meaning: storage},
	}
	if s.Database != replay.Name {
		details = append(details, manual.Entry{Term: "Database", Meaning: s.Database})
	}
	details = append(details, s.Facts...)
	if server := s.Server; server != nil {
		keysFrom := map[string]string{
			"server": "Read from the running server",
			"files":  "Read from the server's files",
			"state":  "Read from a saved copy",
			"":       "Not known",
		}
		details = append(details,
			manual.Entry{Term: "Server", Meaning: server.Address},
			manual.Entry{Term: "Server's version", Meaning: server.Version},
			manual.Entry{Term: "Server's files", Meaning: strings.Join(server.Files, ", ")},
			manual.Entry{Term: "Server's values", Meaning: keysFrom[server.KeysFrom]},
			manual.Entry{Term: "About the server", Meaning: strings.Join(server.Notes, " ")})
	}
	return slices.DeleteFunc(details, func(entry manual.Entry) bool { return entry.Meaning == "" })
}
