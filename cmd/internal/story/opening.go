package story

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"recached/internal/words"
)

// Problems returns the errors, the possible losses and the warnings.
func (s *Story) Problems() []*Finding {
	return slices.DeleteFunc(slices.Clone(s.Findings), func(f *Finding) bool { return !f.IsProblem() })
}

// Headline says in one sentence what matters most.
func (s *Story) Headline() string {
	problems := s.Problems()
	switch {
	case s.headline != "":
		return s.headline
	case len(problems) > 0:
		headline, _ := problems[0].Heading()
		return headline
	case !s.Complete:
		return "No problems were found in the part that could be read."
	case len(s.Events) == 0 && len(s.Keys) == 0:
		return "This cache is empty."
	}
	return "No problems were found."
}

// Opening returns the paragraphs that follow the headline.
func (s *Story) Opening() []string {
	var paragraphs []string
	if problems := s.Problems(); len(problems) > 0 {
		paragraph := describeWorst(problems[0])
		if s.headline != "" {
			heading, _ := problems[0].Heading()
			paragraph = heading + " " + paragraph
		}
		paragraphs = append(paragraphs, paragraph)
	}
	return append(paragraphs, s.describeOutbox()+s.describeLost())
}

func describeWorst(finding *Finding) string {
	_, rest := finding.Heading()
	sentences := []string{rest}
	if keys := keysInTrouble(finding); len(keys) > 0 && !strings.Contains(finding.Message, `"`) {
		sentences = append(sentences, "This affects the "+words.Pick(len(keys), "key", "")+" "+words.Some(keys)+".")
	}
	if finding.Symptom != "" {
		sentences = append(sentences, "What the user sees: "+lowerFirst(finding.Symptom))
	}
	if !finding.Certain {
		sentences = append(sentences, "This is not certain: the evidence only suggests it.")
	}
	return strings.TrimSpace(strings.Join(sentences, " "))
}

// keysInTrouble returns the keys of those of a finding's writes that are lost, or would not run.
func keysInTrouble(finding *Finding) (names []string) {
	isListed := map[*Key]bool{}
	for _, event := range finding.Events {
		if event.Mark >= Refused && event.Key != nil && !isListed[event.Key] {
			isListed[event.Key] = true
			names = append(names, event.Key.Name)
		}
	}
	return names
}

func (s *Story) describeOutbox() string {
	if len(s.Outbox) == 0 && !s.Complete {
		return s.introduction + " Nothing was found in that outbox."
	}
	if len(s.Outbox) == 0 {
		return s.introduction + " That outbox is empty."
	}
	var forecasts, facts []string
	for _, tally := range Tally(s.Outbox) {
		phrase := words.Number(tally.Count) + " " + tally.Status
		if tally.Mark < Pending {
			facts = append(facts, ", of which "+words.Number(tally.Count)+words.Pick(tally.Count, " is ", " are ")+tally.Status)
		} else {
			forecasts = append(forecasts, phrase)
		}
	}
	text := s.introduction + " That outbox holds " + words.Count(len(s.Outbox), s.Noun) + strings.Join(facts, "") + "."
	if len(forecasts) > 0 {
		text += fmt.Sprintf(" At the next %s, %s.", s.Occasion, english.WordSeries(forecasts, "and"))
	}
	return text
}

func (s *Story) describeLost() string {
	var phrases []string
	for _, tally := range Tally(s.Lost) {
		phrases = append(phrases, words.Number(tally.Count)+words.Pick(tally.Count, " is ", " are ")+tally.Status)
	}
	if len(phrases) == 0 {
		return ""
	}
	return " Of the writes that have left it, " + english.WordSeries(phrases, "and") + "."
}

// A Count says how many events have one status.
type Count struct {
	Mark   Mark
	Status string
	Count  int
}

// Tally counts the events by their status, gravest first.
func Tally(events []*Event) []Count {
	var counts []Count
	for _, event := range events {
		i := slices.IndexFunc(counts, func(c Count) bool { return c.Status == event.Status })
		if i < 0 {
			i = len(counts)
			counts = append(counts, Count{Mark: event.Mark, Status: event.Status})
		}
		counts[i].Count++
	}
	slices.SortStableFunc(counts, func(a, b Count) int { return cmp.Compare(b.Mark, a.Mark) })
	return counts
}

// IsUrgent reports whether a reconnect or a reload would lose a write, so that the device should be left alone.
func (s *Story) IsUrgent() bool {
	isHarmed := func(e *Event) bool {
		return e.Mark == Skipped || e.Status == wouldBeRefused || e.Status == wouldRunOutOfOrder
	}
	return slices.ContainsFunc(s.Problems(), func(problem *Finding) bool {
		return problem.ID == "reload-drops-writes" || slices.ContainsFunc(problem.Events, isHarmed)
	})
}

// ToDo returns the findings that call for action, in the order in which to act. Lost writes come first,
// because a repair can erase them.
func (s *Story) ToDo() []*Finding {
	var first, rest []*Finding
	for _, finding := range s.Findings {
		switch {
		case finding.ID == "write-lost":
			first = append(first, finding)
		case finding.IsProblem():
			rest = append(rest, finding)
		}
	}
	return append(first, rest...)
}
