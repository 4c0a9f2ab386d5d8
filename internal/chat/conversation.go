package chat

import (
	"cmp"

	"github.com/rowmill/rowmill/internal/jinja"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// conversation is a sample's messages as a template takes them. Each text in it has an origin of its own, by which
// the output shows whose bytes are whose, and what the template has left out.
type conversation struct {
	style    *style
	messages []trajectory.Weighted
	values   []jinja.Value

	// pieces are indexed by origin. Those of message i are pieces[first[i]:first[i+1]].
	pieces []piece
	first  []int

	// checked counts the messages that have been looked for in an output.
	checked int

	// spans are those of the latest output, and removed the origins of those that have left it since the last prompt.
	spans   []jinja.Span
	removed []jinja.Origin

	// remarks are those that the checks have found since the last turn.
	remarks Remarks
}

// Origin 0 is the template's, and the next one that of the tools.
const toolsOrigin jinja.Origin = 1

// noMessage is the message of those two pieces.
const noMessage = -1

// reset makes it a new conversation, in the memory of the last. Only the values get new memory, as a renderer takes
// values at the same address to be unchanged.
func (c *conversation) reset(s *style, messages []trajectory.Weighted) (why *Refusal) {
	*c = conversation{
		style: s, messages: messages, values: make([]jinja.Value, len(messages)), first: c.first[:0],
		pieces: append(c.pieces[:0], piece{message: noMessage}, piece{message: noMessage}),
		spans:  c.spans[:0], removed: c.removed[:0],
	}

	for i, m := range messages {
		c.first = append(c.first, len(c.pieces))

		if c.values[i], why = c.message(m); why != nil {
			return why
		}
	}

	c.first = append(c.first, len(c.pieces))

	return nil
}

// origin adds a piece to the message that is being made.
func (c *conversation) origin(p piece) jinja.Origin {
	p.message = len(c.first) - 1
	c.pieces = append(c.pieces, p)

	return jinja.Origin(len(c.pieces) - 1)
}

func (c *conversation) label(text string) jinja.Value {
	return jinja.String(text, c.origin(piece{part: labelPart}))
}

func (c *conversation) message(m trajectory.Weighted) (jinja.Value, *Refusal) {
	entries := append(make([]jinja.Entry, 0, 4),
		jinja.Entry{Key: "role", Value: c.role(m.Role)},
		jinja.Entry{Key: "content", Value: jinja.String(m.Content, c.origin(contentPiece(m.Message)))})

	if m.Reasoning != "" {
		reasoning := jinja.String(m.Reasoning, c.origin(piece{part: reasoningPart}))

		if entries = append(entries, jinja.Entry{Key: reasoningKey, Value: reasoning}); c.style.reasoningAlias != "" {
			entries = append(entries, jinja.Entry{Key: c.style.reasoningAlias, Value: reasoning})
		}
	}

	if len(m.Calls) > 0 {
		calls := make([]jinja.Value, len(m.Calls))

		for i, call := range m.Calls {
			var ok bool
			if calls[i], ok = c.call(call); !ok {
				return jinja.Value{}, refuse(TemplateMismatch, m.Position,
					"the arguments of a call are not JSON, and the template cannot write them as they are")
			}
		}

		entries = append(entries, jinja.Entry{Key: "tool_calls", Value: jinja.List(calls)})
	}

	if m.ToolCallID != "" {
		entries = append(entries, jinja.Entry{Key: "tool_call_id", Value: c.label(m.ToolCallID)})
	}

	if m.Name != "" {
		entries = append(entries, jinja.Entry{Key: "name", Value: c.label(m.Name)})
	}

	return jinja.Dict(entries), nil
}

// role makes a usual role the template's own text, as some templates build a control token around it. Any other could
// forge one that way.
func (c *conversation) role(role string) jinja.Value {
	switch role {
	case trajectory.System, trajectory.User, trajectory.Assistant, trajectory.Tool, trajectory.Developer,
		"ipython", "observation":
		return jinja.String(role, 0)
	default:
		return c.label(role)
	}
}

func (c *conversation) call(call trajectory.Call) (jinja.Value, bool) {
	name := jinja.String(call.Name, c.origin(piece{part: callPart, trained: 1, context: 1}))

	arguments, ok := c.arguments(cmp.Or(call.Arguments, "{}"))
	entries := make([]jinja.Entry, 0, 3)

	if call.ID != "" {
		entries = append(entries, jinja.Entry{Key: "id", Value: c.label(call.ID)})
	}

	return jinja.Dict(append(entries,
		jinja.Entry{Key: "type", Value: jinja.String("function", 0)},
		jinja.Entry{Key: "function", Value: jinja.Dict([]jinja.Entry{
			{Key: "name", Value: name}, {Key: "arguments", Value: arguments},
		})})), ok
}

// arguments reports false if the template would write them as something other than what the model wrote.
func (c *conversation) arguments(text string) (jinja.Value, bool) {
	from := c.origin(argumentsPiece(text))

	if c.style.takesObjects {
		if value, err := jinja.ParseJSON(text, from); err == nil {
			return value, true
		}
	}

	return jinja.String(text, from), c.style.takesText || !c.style.takesObjects
}
