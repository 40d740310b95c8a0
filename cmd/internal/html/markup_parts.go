package html

import (
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"recached/cmd/internal/story"
	"recached/internal/manual"
)

// space separates two elements that stand in one line.
var space = g.Text(" ")

// linkTo is the attribute of a link. Every link stays within the page, so no text can become an address.
func linkTo(anchor string) g.Node { return h.Href("#" + anchor) }

// linked makes content a link, unless the anchor is empty.
func linked(anchor string, content g.Node) g.Node {
	if anchor == "" {
		return content
	}
	return h.A(linkTo(anchor), content)
}

func paragraph(text string) g.Node { return h.P(g.Text(text)) }

func item(text string) g.Node { return h.Li(g.Text(text)) }

func small(text string) g.Node { return h.Small(g.Text(text)) }

func code(text string) g.Node { return h.Code(g.Text(text)) }

// remark is a paragraph that matters less than those around it.
func remark(content ...g.Node) g.Node { return h.P(h.Class("faint small"), g.Group(content)) }

// nothing stands in place of a section's content.
func nothing(text string) g.Node { return h.P(h.Class("empty"), g.Text(text)) }

func notice(content ...g.Node) g.Node { return h.Div(h.Class("notice"), g.Group(content)) }

// fact is one entry of a description list.
func fact(term, meaning string) g.Node { return g.Group{h.Dt(g.Text(term)), h.Dd(g.Text(meaning))} }

// prose takes text that has been made visible already, and sets its commands and flags as code.
func prose(text string) g.Node {
	return g.Map(spans(text), func(part span) g.Node {
		if part.IsCode {
			return commandLine(part.Text)
		}
		return g.Text(part.Text)
	})
}

// commandLine keeps each word of a command on one line if it fits, since a browser would break a flag at its hyphens.
func commandLine(command string) g.Node {
	var words g.Group
	for i, word := range strings.Split(command, " ") {
		words = append(words, g.If(i > 0, space), h.Span(g.Text(word)))
	}
	return h.Code(h.Class("words"), words)
}

// paragraphs sets a text of the manual.
func paragraphs(text string) g.Node {
	return g.Map(manual.Blocks(text), func(block manual.Block) g.Node {
		if block.Verbatim != nil {
			return h.Pre(g.Text(strings.Join(block.Verbatim, "\n")))
		}
		return paragraph(block.Paragraph)
	})
}

func icon(m story.Mark) g.Node {
	return h.SVG(h.Class("icon "+m.String()), g.Attr("viewBox", "-10 -10 20 20"), h.Aria("hidden", "true"), shapeOf(m))
}

// shapeOf draws one of the shapes in symbols.svg.
func shapeOf(m story.Mark) g.Node { return g.El("use", linkTo(m.String()+"-mark")) }

// status is nil for a state that is missing or has no words.
func status(state *story.State) g.Node {
	if state == nil || state.Status == "" {
		return nil
	}
	return h.Span(h.Class("status "+state.Mark.String()), icon(state.Mark), g.Text(state.Status))
}

func (v valueText) markup() g.Node {
	return g.Group{g.If(v.Text != "", g.Group{code(v.Text), space}), g.If(v.Note != "", h.I(g.Text(v.Note)))}
}
