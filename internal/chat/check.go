package chat

import (
	"github.com/rowmill/rowmill/internal/jinja"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// piecesOf returns the pieces of a message.
func (c *conversation) piecesOf(message int) []piece {
	return c.pieces[c.first[message]:c.first[message+1]]
}

// follow counts what a new output shows of each piece. It must be given every output, and looks only at what changed.
func (c *conversation) follow(out jinja.Output) {
	before := func(spans []jinja.Span) int { return len(spans) - len(jinja.SpansFrom(spans, out.Same)) }
	kept := min(before(c.spans), before(out.Spans))

	for _, span := range c.spans[kept:] {
		c.pieces[span.From].shown -= span.End - span.Start
		c.removed = append(c.removed, span.From)
	}

	for _, span := range out.Spans[kept:] {
		c.pieces[span.From].shown += span.End - span.Start
	}

	c.spans = append(c.spans[:kept], out.Spans[kept:]...)
}

// checkContext refuses a prompt of that many messages if it lacks part of one. Only what the model wrote may go once
// it has been shown whole: that is a rewrite of history, such as the dropping of old reasoning.
func (c *conversation) checkContext(messages int) *Refusal {
	for _, from := range c.removed {
		p := c.pieces[from]
		if p.part == textPart && p.shown < p.context && c.messages[p.message].Role != trajectory.Assistant {
			return c.lost(p)
		}
	}

	for c.removed = c.removed[:0]; c.checked < messages; c.checked++ {
		for _, p := range c.piecesOf(c.checked) {
			if p.lacks(p.shown, p.context) {
				return c.lost(p)
			}

			c.remarks |= when(p.shown < p.unopened, ImpliedReasoning)
		}
	}

	return nil
}

// checkTarget refuses a target that lacks part of the next message, or holds the text of another.
func (c *conversation) checkTarget(spans []jinja.Span) *Refusal {
	at := c.checked
	c.checked++

	for _, span := range spans {
		p := &c.pieces[span.From]
		if p.inTarget += span.End - span.Start; p.message != at && p.part == textPart {
			return refuse(TemplateMismatch, c.messages[at].Position, "the template writes another message into its turn")
		}
	}

	for _, p := range c.piecesOf(at) {
		if p.lacks(p.inTarget, p.trained) {
			return c.lost(p)
		}

		c.remarks |= when(p.inTarget < p.unopened, ImpliedReasoning)
		c.remarks |= when(p.part == reasoningPart && p.inTarget == 0 && trim(c.messages[at].Reasoning) != "", LostReasoning)
	}

	return nil
}

func (c *conversation) lost(p piece) *Refusal {
	return refuse(ContentLost, c.messages[p.message].Position, "the template leaves out %s", p.part)
}
