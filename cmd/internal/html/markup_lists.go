package html

import (
	"cmp"
	"io"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"recached/internal/words"
)

// table is nil if there are no rows.
func table(rows []row) g.Node {
	if len(rows) == 0 {
		return nil
	}
	column := func(title string) g.Node { return h.Th(g.Text(title)) }
	return h.Table(
		h.THead(h.Tr(
			column("Row"), column("Change"), g.If(rows[0].After != nil, column("Value after")),
			column("Made (UTC)"), column("Status"),
		)),
		h.TBody(g.Map(rows, row.markup)),
	)
}

func (r row) markup() g.Node {
	key := h.Code(h.Class("key"), g.Text(r.Key))
	if r.KeyLink != "" {
		key = linked(r.KeyLink, code(r.Key))
	}
	var after g.Node
	if r.After != nil {
		after = h.Td(h.Class("after"), r.After.markup())
	}
	writer := r.Tab
	if r.WireID != "" {
		writer = words.JoinNonEmpty(" · ", r.Tab, "wire id "+r.WireID)
	}
	return h.Tr(g.If(r.Anchor != "", h.ID(r.Anchor)),
		h.Td(h.Class("label"), h.Title(r.RowKey), linked(r.Link, g.Text(r.Label))),
		h.Td(h.Class("change"), h.Code(h.Class("name"), g.Text(r.Name)), space, key, space, code(r.Arguments)),
		after,
		h.Td(h.Class("made"), g.Text(cmp.Or(r.When, "no time")), space, small(writer)),
		h.Td(h.Class("state"), status(&r.State), g.If(r.Reason != "", g.Group{space, small(r.Reason)})),
	)
}

func (list eventList) markup() g.Node {
	return g.Group{table(list.Rows), searchIndex(list.Index, list.Total)}
}

func (c keyCard) markup() g.Node {
	return h.Details(h.ID(c.Anchor),
		h.Summary(
			h.Span(h.Class("title"), code(c.Name), space, small(c.Type)), space,
			h.Span(h.Class("values"), c.values()), space,
			h.Span(status(c.Gravest)),
		),
		g.If(len(c.History) < c.Events, remark(g.Textf("These are %d of its %s: the last, and any in trouble.",
			len(c.History), words.Count(c.Events, "row")))),
		table(c.History),
		g.If(len(c.History) == 0, remark(g.Text("No stored row has changed it."))),
	)
}

// values gives the key's value on the device, and on the server if that is known.
func (c keyCard) values() g.Node {
	switch {
	case c.OnServer == nil:
		return h.Span(c.Value.markup())
	case !c.Differs:
		return g.Group{h.Span(c.Value.markup()), space, small("The server agrees.")}
	}
	return g.Group{
		h.Span(small("Device"), space, c.Value.markup()), space,
		h.Span(small("Server"), space, c.OnServer.markup()),
	}
}

// searchable marks a section that has a search box and an index.
var searchable = g.Attr("data-searchable")

// hidden marks what is of no use until the script shows it.
var hidden = g.Attr("hidden")

func searchBox(label string) g.Node {
	return h.Div(h.Class("search"), hidden,
		h.Input(h.Type("search"), h.Aria("label", label), h.Placeholder(label), h.AutoComplete("off"),
			h.SpellCheck("false")),
		h.Span(h.Role("status")),
	)
}

// searchIndex holds the entries that only the search shows, and the place where it shows them.
func searchIndex(index []entry, total int) g.Node {
	// Escaping for HTML keeps a text such as "</script>" from ending the element.
	asJSON := g.NodeFunc(func(w io.Writer) error {
		return json.MarshalWrite(w, index, jsontext.EscapeForHTML(true), jsontext.AllowInvalidUTF8(true))
	})
	return g.Group{
		h.Ul(h.Class("found")),
		h.Button(h.Class("more"), h.Type("button"), hidden),
		g.If(len(index) > 0, remark(
			g.Text("Only those that matter most are listed. "), linked("left-out", g.Text("The search finds more.")))),
		h.Script(h.Type("application/json"), h.Data("total", strconv.Itoa(total)), asJSON),
	}
}
