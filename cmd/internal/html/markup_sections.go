package html

import (
	"cmp"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"recached/cmd/internal/view"
	"recached/internal/manual"
	"recached/internal/words"
)

func (p *page) header() g.Node {
	return h.Header(h.Class("top"),
		h.P(h.Class("brand"),
			h.B(g.Text("Sync report")), space,
			g.If(p.Origin != "", g.Group{g.El("bdi", g.Text(shorten(p.Origin, maxName))), space}),
			h.Span(g.Text("as of "+p.CheckedAt())),
		),
		h.Nav(h.Aria("label", "Sections"),
			linked("timeline", g.Text("Timeline")),
			linked("findings", g.Text("Findings")),
			g.If(len(p.Lost) > 0, linked("lost", g.Text("Lost writes"))),
			linked("outbox", g.Text("Outbox")),
			linked("keys", g.Text("Keys")),
			linked("about", g.Text("About")),
		),
	)
}

func (p *page) sections() g.Node {
	privacy := "privacy"
	if p.Privacy.CustomerData {
		privacy += " private"
	}
	return h.Main(
		h.P(h.Class(privacy), g.Text(view.Escape(p.Privacy.Notice))),
		p.opening(),
		h.Section(h.ID("timeline"), h.H2(g.Text("Timeline")), p.drawing()),
		p.findingsSection(),
		p.lostSection(),
		p.outboxSection(),
		p.keysSection(),
		p.aboutSection(),
	)
}

// heading is the title of a section, and the number of things in it.
func heading(title string, total int) g.Node {
	return h.H2(g.Text(title), space, h.Span(h.Class("total"), g.Text(words.Number(total))))
}

func lead(content ...g.Node) g.Node { return h.P(h.Class("lead"), g.Group(content)) }

func (p *page) drawing() g.Node {
	if p.Timeline == nil {
		return nothing("There is nothing to draw. " + cmp.Or(p.WhyNoHistory, "No write is stored."))
	}
	return p.Timeline.markup()
}

func (p *page) findingsSection() g.Node {
	return h.Section(h.ID("findings"),
		heading("Findings", len(p.Cards)),
		g.Map(p.Cards, (*findingCard).markup),
		g.If(len(p.Cards) == 0, nothing("The checks found nothing.")),
		g.If(len(p.ReloadDangers) > 0, notice(
			h.P(h.B(g.Text("Before the app is reloaded"))),
			h.Ul(g.Map(p.ReloadDangers, func(danger string) g.Node { return item(view.Escape(danger)) })),
		)),
	)
}

func (p *page) lostSection() g.Node {
	if len(p.Lost) == 0 {
		return nil
	}
	return h.Section(h.ID("lost"), searchable,
		heading("Writes that may be lost", p.LostList.Total),
		lead(g.Text("These have left the outbox, so the app will not send them again.")),
		searchBox("Search these writes"),
		p.LostList.markup(),
	)
}

func (p *page) outboxSection() g.Node {
	title := heading("Outbox", p.OutboxList.Total)
	switch {
	case len(p.Outbox) == 0 && p.Complete:
		return h.Section(h.ID("outbox"), title, nothing("No "+p.Noun+" waits for the server."))
	case len(p.Outbox) == 0:
		return h.Section(h.ID("outbox"), title, nothing("No "+p.Noun+" was found."))
	}
	return h.Section(h.ID("outbox"), searchable,
		title,
		lead(
			g.Textf("The %ss in the order of sending, with a forecast for the next %s. ", p.Noun, p.Occasion),
			prose(view.Escape(p.Assumption)),
		),
		searchBox("Search the outbox"),
		p.OutboxList.markup(),
	)
}

func (p *page) keysSection() g.Node {
	title := heading("Keys", p.KeyList.Total)
	if p.WhyNoKeys != "" {
		title = h.H2(g.Text("Keys"))
	}
	if len(p.Keys) == 0 {
		return h.Section(h.ID("keys"), title, nothing(cmp.Or(p.WhyNoKeys, "The cache has no keys.")))
	}
	return h.Section(h.ID("keys"), searchable,
		title,
		lead(g.Text("What the app would show after a reload with no network. Open a key to see its history. "+
			p.WhyNoHistory)),
		searchBox("Search the keys"),
		h.Div(h.Class("keys"), g.Map(p.KeyList.Cards, keyCard.markup)),
		searchIndex(p.KeyList.Index, p.KeyList.Total),
	)
}

func (p *page) aboutSection() g.Node {
	return h.Section(h.ID("about"),
		h.H2(g.Text("About this report")),
		h.Div(h.Class("columns"),
			h.Div(p.provenance(), p.omissions()),
			h.Div(
				h.H3(g.Text("Words")),
				h.Dl(h.Class("terms"), g.Map(p.Terms, func(e manual.Entry) g.Node { return fact(e.Term, e.Meaning) })),
			),
		),
	)
}

func (p *page) provenance() g.Node {
	return g.Group{
		h.P(g.Text("The command-line tool "), h.B(g.Text("recached")),
			g.Text(" made this page from what the app has stored on one device. "+
				"Making it changed nothing there, and opening it sends nothing anywhere.")),
		h.Dl(h.Class("facts"),
			fact("As of", p.CheckedAt()),
			g.Map(p.Details, func(e manual.Entry) g.Node { return fact(e.Term, shortenMessage(e.Meaning, maxSentence)) }),
			g.Map(p.Warnings, func(warning string) g.Node { return fact("Warning", sentence(warning)) }),
		),
	}
}

func (p *page) omissions() g.Node {
	return g.Group{
		h.H3(h.ID("left-out"), g.Text("What the page leaves out")),
		h.Ul(
			g.Map(p.LeftOut, func(text string) g.Node { return item(sentence(text)) }),
			item("The end of any long text, which is marked with “…”. The search sees only what is shown."),
		),
		remark(g.Text("A character that cannot be seen is written as an escape, such as "), code(`\n`),
			g.Text(" or "), code(`\u202e`), g.Text(", and a real backslash as "), code(`\\`), g.Text(".")),
	}
}
