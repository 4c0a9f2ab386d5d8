package prompt

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/internal/trajectory"
)

// View says how much of some messages a transcript shows. The zero value shows all, and whatever is left out is marked.
type View struct {
	NoSystem, NoReasoning bool

	// MaxResult is how many characters are kept of each tool's result, and MaxChars of the whole, beside the marks. The
	// middle goes first. 0 keeps all.
	MaxResult, MaxChars int

	// From and To are the positions of the first message, and of the one after the last. A To of 0 is the end.
	From, To int
}

// Transcript returns a trajectory's messages for a model to read. Each has a header with its position, and every line
// of its text starts with a bar, so that none can pass for a header.
func Transcript(messages []trajectory.Message, view View) string {
	turns := make([]turn, len(messages))
	for i := range messages {
		turns[i] = turn{Message: &messages[i], position: i}
	}

	return view.show(turns)
}

// turn is a message, and its place among the others.
type turn struct {
	*trajectory.Message

	position int

	// above is the parent, and rival the latest earlier message of the same parent and role, if the list has them.
	above, rival *turn

	// answers is the call whose result this is.
	answers callRef
}

// callRef is one of a message's calls. The zero value is none.
type callRef struct {
	in    *turn
	index int
}

func (c callRef) String() string {
	return fmt.Sprintf("call %d.%d to %s", c.in.position, c.index+1, word(c.in.Calls[c.index].Name))
}

func (v View) show(turns []turn) string {
	link(turns)

	var (
		out      page
		previous *turn
	)

	for i := range turns {
		if t := &turns[i]; t.position >= v.From && (v.To == 0 || t.position < v.To) {
			out.open(t.position, t.header(previous))
			v.body(&out, t)
			previous = t
		}
	}

	if previous == nil {
		return "(no messages)"
	}

	return out.shortened(v.MaxChars).String()
}

// link finds how the turns hang together.
func link(turns []turn) {
	type place struct {
		parent int
		role   string
	}

	byPosition, latest := map[int]*turn{}, map[place]*turn{}

	for i := range turns {
		t := &turns[i]

		if t.Parent != nil {
			at := place{*t.Parent, t.Role}
			t.above, t.rival = byPosition[*t.Parent], latest[at]
			latest[at] = t
		}

		if byPosition[t.position] = t; t.Role == trajectory.Tool {
			t.answers = t.call()
		}
	}
}

// call returns the nearest open call with a result's id. Where there are no ids it goes by order, among the calls of
// the nearest message that has any, and prefers the tool that the result names.
func (t *turn) call() (byOrder callRef) {
	answered, nearest := map[callRef]bool{}, true

	for at := t.above; at != nil && (nearest || t.ToolCallID != ""); at = at.above {
		answered[at.answers] = true

		for i, call := range at.Calls {
			switch ref := (callRef{at, i}); {
			case answered[ref]:
			case call.ID != "" && call.ID == t.ToolCallID:
				return ref
			case !nearest || call.ID != "" && t.ToolCallID != "":
			case byOrder.in == nil, call.Name == t.Name && at.Calls[byOrder.index].Name != t.Name:
				byOrder = ref
			}
		}

		nearest = nearest && len(at.Calls) == 0
	}

	return byOrder
}

func (t *turn) header(previous *turn) string {
	header := fmt.Sprintf("[%d] %s", t.position, word(t.Role))

	switch {
	case t.answers.in != nil:
		header += ": result of " + t.answers.String()
	case t.Name != "":
		header += " " + word(t.Name)
	}

	var notes []string

	switch {
	case t.Parent == nil && t.position > 0:
		notes = append(notes, "starts a new context")
	case t.rival != nil:
		notes = append(notes, fmt.Sprintf("goes back to [%d], and takes the place of [%d]", *t.Parent, t.rival.position))
	case t.Parent != nil && (previous == nil || previous.position != *t.Parent):
		notes = append(notes, fmt.Sprintf("follows [%d]", *t.Parent))
	}

	if t.Role == trajectory.Assistant && !t.Generated {
		notes = append(notes, "given as context")
	}

	if t.Unfinished {
		notes = append(notes, "cut off")
	}

	if t.Incomplete {
		notes = append(notes, "the record has a gap here")
	}

	if notes != nil {
		header += " (" + strings.Join(notes, "; ") + ")"
	}

	return header
}

func (v View) body(out *page, t *turn) {
	if v.NoSystem && (t.Role == trajectory.System || t.Role == trajectory.Developer) {
		out.label("(left out)")

		return
	}

	switch {
	case t.Reasoning != "" && v.NoReasoning:
		out.label("(reasoning left out)")
	case t.Reasoning != "":
		out.label("reasoning:")
		out.quote(t.Reasoning)

		if t.Content != "" {
			out.label("text:")
		}
	case t.Content == "" && len(t.Calls) == 0:
		out.label("(empty)")
	}

	if t.Role == trajectory.Tool {
		out.quoteEnds(t.Content, v.MaxResult)
	} else {
		out.quote(t.Content)
	}

	for i, call := range t.Calls {
		out.label(callRef{t, i}.String() + ":")
		out.quote(call.Arguments)
	}
}

var plainWord = regexp.MustCompile(`^[\w.\-/]+$`)

// word makes a name safe for a header.
func word(name string) string {
	if plainWord.MatchString(name) {
		return name
	}

	return strconv.Quote(name)
}
