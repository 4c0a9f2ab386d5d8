package chat

import (
	"cmp"
	"strings"
	"unicode"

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
}

// piece is one text of a conversation.
type piece struct {
	message int
	part    part

	// shown counts its bytes in the outputs so far. It takes trained of them for a trained message to be whole, and
	// context for any other.
	shown, trained, context int
}

// part says what a piece is, in words that fit "the template leaves out …".
type part string

const (
	textPart      part = "its text, or some of it"
	reasoningPart part = "its reasoning"
	callPart      part = "a call"
	argumentsPart part = "the arguments of a call"
	labelPart     part = "a name or an id"
)

// Origin 0 is the template's, and the next one that of the tools.
const toolsOrigin jinja.Origin = 1

// noMessage is the message of those two pieces.
const noMessage = -1

func newConversation(s *style, messages []trajectory.Weighted) (*conversation, *Refusal) {
	c := &conversation{
		style: s, messages: messages, values: make([]jinja.Value, len(messages)), first: make([]int, 0, len(messages)+1),
		pieces: append(make([]piece, 0, 2*len(messages)+2), piece{message: noMessage}, piece{message: noMessage}),
	}

	for i, m := range messages {
		c.first = append(c.first, len(c.pieces))

		var why *Refusal
		if c.values[i], why = c.message(m); why != nil {
			return nil, why
		}
	}

	c.first = append(c.first, len(c.pieces))

	return c, nil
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
	case trajectory.System, trajectory.User, trajectory.Assistant, trajectory.Tool, "developer", "ipython", "observation":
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
	// Arguments without a key or a string, such as {}, may leave no trace.
	needed := min(strings.Count(text, `"`), 1)
	from := c.origin(piece{part: argumentsPart, trained: needed, context: needed})

	if c.style.takesObjects {
		if value, err := jinja.ParseJSON(text, from); err == nil {
			return value, true
		}
	}

	return jinja.String(text, from), c.style.takesText || !c.style.takesObjects
}

// The marks around reasoning that a log has left in a message's text.
const (
	reasoningOpens  = "<think>"
	reasoningCloses = "</think>"
)

// contentPiece says how much of a message's text must show. A template may trim it, put its own marks around inline
// reasoning, shorten an earlier reply, and take switches such as /no_think out of a system prompt.
func contentPiece(m *trajectory.Message) piece {
	whole := len(trim(m.Content))
	p := piece{part: textPart, trained: whole, context: whole}

	switch m.Role {
	case trajectory.System:
		p.context = min(whole, 1)
	case trajectory.Assistant:
		p.context = min(whole, 1)

		if reasoning, answer, inline := strings.Cut(m.Content, reasoningCloses); inline {
			p.trained = len(trim(strings.TrimPrefix(trim(reasoning), reasoningOpens))) + len(trim(answer))
			p.context = min(len(trim(answer)), 1)
		}
	}

	return p
}

// trim removes what Python counts as white space.
func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || '\x1c' <= r && r <= '\x1f' })
}

// piecesOf returns the pieces of a message.
func (c *conversation) piecesOf(message int) []piece {
	return c.pieces[c.first[message]:c.first[message+1]]
}

// show counts the bytes of spans as shown.
func (c *conversation) show(spans []jinja.Span) {
	for _, span := range spans {
		c.pieces[span.From].shown += span.End - span.Start
	}
}

// checkContext refuses a prompt that lacks part of a message which no earlier output had. What a template does with a
// message once it has written it whole is a rewrite of history, which the served model sees too.
func (c *conversation) checkContext(prompt jinja.Output, messages int) *Refusal {
	if c.checked == 0 {
		c.show(prompt.Spans)
	} else {
		c.show(spansFrom(prompt.Spans, prompt.Same))
	}

	for ; c.checked < messages; c.checked++ {
		for _, p := range c.piecesOf(c.checked) {
			if p.shown < p.context {
				return c.lost(p)
			}
		}
	}

	return nil
}

// checkTarget refuses a target that lacks part of the next message, or holds the text of another.
func (c *conversation) checkTarget(spans []jinja.Span) *Refusal {
	at := c.checked
	c.checked++
	c.show(spans)

	for _, p := range c.piecesOf(at) {
		if p.shown < p.trained {
			return c.lost(p)
		}
	}

	for _, span := range spans {
		if p := c.pieces[span.From]; p.message != at && p.part == textPart {
			return refuse(TemplateMismatch, c.messages[at].Position, "the template writes another message into its turn")
		}
	}

	return nil
}

func (c *conversation) lost(p piece) *Refusal {
	return refuse(ContentLost, c.messages[p.message].Position, "the template leaves out %s", p.part)
}

// lostReasoning reports whether a message has reasoning that has not shown.
func (c *conversation) lostReasoning(message int) bool {
	for _, p := range c.piecesOf(message) {
		if p.part == reasoningPart {
			return p.shown == 0 && trim(c.messages[message].Reasoning) != ""
		}
	}

	return false
}
