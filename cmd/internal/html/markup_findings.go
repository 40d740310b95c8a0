package html

import (
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"recached/cmd/internal/view"
	"recached/internal/words"
)

func (c *findingCard) markup() g.Node {
	return h.Article(h.Class("finding "+string(c.Severity)), h.ID(c.Anchor),
		h.P(h.Class("badge"), g.Text(c.Label)), space, h.Code(h.Class("faint"), g.Text(c.ID)),
		h.H3(g.Text(c.Title)),
		g.If(c.Rest != "", paragraph(c.Rest)),
		h.Dl(h.Class("facts"),
			g.If(c.Symptom != "", fact("The user sees", view.Escape(c.Symptom))),
			h.Dt(g.Text("What to do")), h.Dd(c.advice()),
		),
		table(c.FirstRows),
		g.If(len(c.MoreRows) > 0,
			h.Details(h.Summary(g.Text(words.Count(len(c.MoreRows), "more row"))), table(c.MoreRows))),
		g.If(c.Unlisted > 0, remark(g.Textf("This page leaves out %s.", words.Count(c.Unlisted, "other row")))),
		h.Details(h.Class("background"),
			h.Summary(g.Text("How this can happen")),
			paragraphs(c.Definition.Explanation),
			h.H4(g.Text("An example, not from this device")),
			paragraphs(c.Definition.Example),
			h.H4(g.Text("What can be done")),
			paragraphs(c.Definition.Repair),
		),
	)
}

func (c *findingCard) advice() g.Node {
	return g.Group{
		h.P(prose(view.Escape(c.Advice))),
		g.If(c.Command != "", g.Group{
			g.If(c.Caution != "", h.P(h.Class("caution"), g.Text(c.Caution))),
			h.Div(h.Class("command"), commandLine(c.Command)),
		}),
	}
}
