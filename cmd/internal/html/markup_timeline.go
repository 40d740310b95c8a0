package html

import (
	"fmt"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"recached/cmd/internal/story"
	"recached/internal/words"
)

// markHeight is how far down its lane a mark lies.
const markHeight = "60%"

func percent(attribute string, value float64) g.Node {
	return g.Attr(attribute, fmt.Sprintf("%.2f%%", value))
}

func (t *timeline) markup() g.Node {
	return h.Figure(h.Class("timeline"),
		h.Ul(h.Class("legend"), g.Map(t.Legend, legendItem)),
		g.If(t.HasTimes, h.Div(h.Class("track axis"), h.SVG(g.Map(t.Bursts, (*burst).onAxis)))),
		g.Map(t.Lanes, t.laneMarkup),
		g.Iff(t.Queue != nil, t.Queue.markup),
		h.FigCaption(
			h.P(h.Class("readout"), hidden, g.Text("Point at a mark to read it, or follow it to its row.")),
			paragraph(strings.Join(t.Notes, " ")),
		),
	)
}

func legendItem(c story.Count) g.Node {
	return h.Li(h.Class(c.Mark.String()), icon(c.Mark), h.B(g.Text(words.Number(c.Count))), space, g.Text(c.Status))
}

// box is the burst's stretch of a track, with a line at its start.
func (b *burst) box(content ...g.Node) g.Node {
	return h.SVG(percent("x", b.Left), percent("width", b.Width), g.Group(content), g.El("line", g.Attr("y2", "100%")))
}

func (b *burst) onAxis() g.Node {
	label := func(y string, content ...g.Node) g.Node {
		return g.El("text", g.Attr("x", "6"), g.Attr("y", y), g.Group(content))
	}
	clock := label("14", h.Class("clock"), g.Text(b.Clock))
	if b.Pause == "" {
		return b.box(clock, label("29", g.Text(b.Date)))
	}
	return b.box(clock, label("29", g.Text(b.Pause+" pause")), label("43", g.Text(b.Date)))
}

func (b *burst) inLane() g.Node {
	return b.box(g.If(b.IsAhead, g.El("rect", h.Width("100%"), h.Height("100%"), g.Attr("fill", "url(#hatch)"))))
}

func (t *timeline) laneMarkup(l *lane) g.Node {
	return h.Div(h.Class("track lane"),
		h.P(h.B(g.Text(l.Name)), space, h.Small(g.If(l.ID != "", g.Group{code(l.ID), g.Text(" · ")}), g.Text(l.Summary()))),
		h.SVG(h.Role("group"), h.Aria("label", l.Name),
			g.Map(t.Bursts, (*burst).inLane),
			g.El("line", h.Class("life"), percent("x1", l.Start()), percent("x2", l.End()),
				g.Attr("y1", markHeight), g.Attr("y2", markHeight)),
			g.Map(l.Drops, drop.markup),
			g.Map(l.Marks, (*mark).markup),
		),
	)
}

func (d drop) markup() g.Node {
	top := "0"
	if d.Starts {
		top = markHeight
	}
	return g.El("line", h.Class("thread "+d.Mark.String()), percent("x1", d.X), percent("x2", d.X),
		g.Attr("y1", top), g.Attr("y2", "100%"))
}

func (m *mark) markup() g.Node {
	return h.SVG(h.Class("spot "+m.Mark.String()), percent("x", m.X), g.Attr("y", markHeight),
		h.A(
			g.If(m.Link != "", g.Group{linkTo(m.Link), g.If(!m.NeedsAttention(), h.TabIndex("-1"))}),
			h.TitleEl(g.Text(m.Title)),
			g.El("circle", h.Class("target"), g.Attr("r", "11")),
			shapeOf(m.Mark),
		),
	)
}

func (q *queue) markup() g.Node {
	return g.Group{
		h.Div(h.Class("track threads"),
			h.SVG(g.Attr("viewBox", "0 0 100 100"), g.Attr("preserveAspectRatio", "none"), h.Aria("hidden", "true"),
				g.Map(q.Cards, card.thread)),
		),
		h.Div(h.Class("track queue"),
			h.P(h.B(g.Text(q.Title)), space, small(q.Note), g.If(q.Part != "", g.Group{space, small(q.Part)})),
			h.Ol(g.If(len(q.Cards) > maxCards/2, h.Class("crowded")), g.Map(q.Cards, card.inQueue)),
		),
	}
}

func (c card) thread() g.Node {
	return g.El("path", h.Class("thread "+c.Mark.String()), g.Attr("d", c.Path))
}

func (c card) inQueue() g.Node {
	return h.Li(h.Class(c.Mark.String()),
		h.A(g.If(c.Link != "", linkTo(c.Link)), h.Aria("label", c.Name+" "+c.Key+": "+c.Status),
			h.Span(h.Class("head"), icon(c.Mark), h.B(g.Text(c.Label))),
			h.Code(h.Class("what"), h.Span(h.Class("name"), g.Text(c.Name)), space, g.El("bdi", g.Text(c.Key))),
			h.Code(h.Class("arguments"), g.Text(c.Arguments)),
			h.Span(h.Class("fate"), g.Text(c.Status)),
		),
	)
}
