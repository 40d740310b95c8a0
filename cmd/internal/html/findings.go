package html

import (
	"fmt"

	"recached/cmd/internal/story"
	"recached/cmd/internal/view"
	"recached/inspect"
	"recached/internal/words"
)

// A findingCard is a finding as the page shows it.
type findingCard struct {
	*story.Finding
	Anchor, Label string
	Title, Rest   string
	// Command is the one that deals with the finding, or "". Caution says what the reader must know before running it.
	Command, Caution string
	// FirstRows are shown at once, and MoreRows on request. Unlisted counts the rest.
	FirstRows, MoreRows []row
	Unlisted            int
}

func (p *page) addFindings() {
	cards := map[*story.Finding]*findingCard{}
	for i, finding := range p.Findings {
		card := p.newFindingCard(finding)
		card.Anchor = fmt.Sprint("finding-", i+1)
		cards[finding] = card
		p.Cards = append(p.Cards, card)
	}
	toDo := p.ToDo()
	for _, finding := range toDo[:min(len(toDo), maxSteps)] {
		p.Steps = append(p.Steps, cards[finding])
	}
	p.HasMoreSteps = len(toDo) > len(p.Steps)
}

func (p *page) newFindingCard(finding *story.Finding) *findingCard {
	title, rest := finding.Heading()
	card := &findingCard{
		Finding: finding,
		Label:   labelOf(finding),
		Title:   view.Escape(title),
		Rest:    view.Escape(rest),
		Command: view.Escape(finding.Fix),
		Caution: p.cautionOf(finding),
	}
	var rows []row
	for i, event := range finding.Events[:min(len(finding.Events), maxFindingRows)] {
		r := p.newRow(event)
		if event.Command == nil && event.Key == nil {
			r.Arguments = shortenMessage(finding.RowContents[i], maxValue)
		}
		rows = append(rows, r)
	}
	card.FirstRows = rows
	if len(rows) > shownFindingRows+1 { // a single row would take no more room than the button for it
		card.FirstRows, card.MoreRows = rows[:shownFindingRows], rows[shownFindingRows:]
	}
	card.Unlisted = len(finding.Events) - len(rows)
	if card.Unlisted > 0 {
		p.leaveOut("%s of the %s that show %s", words.Number(card.Unlisted), words.Count(len(finding.Events), "row"),
			finding.ID)
	}
	return card
}

func (p *page) cautionOf(finding *story.Finding) string {
	switch {
	case finding.ID == "wide-rows" && len(p.Lost) > 0:
		return "Take care: deal with the writes that may be lost first"
	case finding.Discards:
		return "Take care: this command throws data away"
	case finding.Remedy == inspect.ByName:
		return "Run this only if you have decided to"
	}
	return ""
}
