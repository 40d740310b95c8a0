package html

import (
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"recached/cmd/internal/view"
	"recached/internal/words"
)

// opening is the page's first screen: what happened, and what to do.
func (p *page) opening() g.Node {
	return h.Section(h.Class("opening "+p.Tone),
		h.Div(h.Class("happened"),
			h.P(h.Class("badge"), g.Text(p.Verdict)),
			h.H1(g.Text(view.Escape(p.Headline()))),
			g.Map(p.Opening(), func(text string) g.Node { return paragraph(view.Escape(text)) }),
			p.otherProblems(),
			g.If(p.Until != nil, notice(paragraph(p.PastNotice()))),
			g.If(!p.Complete, notice(
				h.P(h.B(g.Text("This report is incomplete,")), g.Text(" so writes may be missing from it.")),
				h.Ul(g.Map(p.FirstUnknown(), func(reason string) g.Node { return h.Li(prose(sentence(reason))) })),
			)),
			remark(g.Text("Not checked: "), prose(view.Escape(p.NotChecked))),
		),
		h.Div(h.Class("to-do"), h.H2(g.Text("What to do")), p.toDo()),
	)
}

// otherProblems lists the problems after the first, which the headline has told.
func (p *page) otherProblems() g.Node {
	problems := len(p.Problems())
	if problems < 2 {
		return nil
	}
	others := p.Cards[1:problems]
	return g.Group{
		paragraph(words.Pick(len(others), "There is also this problem:", "There are also these problems:")),
		h.Ul(g.Map(others, func(card *findingCard) g.Node { return h.Li(linked(card.Anchor, g.Text(card.Title))) })),
	}
}

func (p *page) toDo() g.Node {
	if len(p.Steps) == 0 {
		return paragraph(words.JoinNonEmpty(" ", "Nothing that was read needs a repair.", p.adviceWithoutRepair()))
	}
	return g.Group{
		h.Ol(
			g.If(p.IsUrgent(), h.Li(
				h.B(h.Class("for"), g.Text("Keep the device offline, and do not reload the app.")),
				g.Text(" A reconnect or a reload can delete a write for good."),
			)),
			g.Map(p.Steps, p.step),
		),
		g.If(p.HasMoreSteps,
			h.P(g.Text("Then go through the other "), linked("findings", g.Text("findings")), g.Text("."))),
		g.If(p.Privacy.Redacted, remark(g.Text("In a command, put the cache's path in place of SOURCE."))),
	}
}

func (p *page) adviceWithoutRepair() string {
	switch {
	case !p.Complete:
		return "Get a new copy of the cache if you can, since this one was not all understood."
	case len(p.Outbox) > 0:
		return "Let the app go online, and it will send what waits."
	}
	return ""
}

func (p *page) step(card *findingCard) g.Node {
	needsTitle := len(p.Steps) > 1 || !card.IsProblem()
	return h.Li(g.If(needsTitle, h.A(h.Class("for"), linkTo(card.Anchor), g.Text(card.Title))), card.advice())
}
