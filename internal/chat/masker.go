package chat

import (
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/internal/jinja"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// Masker makes the samples of one trajectory after another, for one goroutine. It keeps what saves time on the next
// one, which never changes a result.
type Masker struct {
	model *Model
	draft draft
	masks Masks

	conversation conversation
	variables    []jinja.Entry

	// renderer is that of style.
	style    *style
	renderer *jinja.Renderer

	// tools is toolsText, parsed. Most trajectories have the same as the one before.
	tools     jinja.Value
	toolsText string

	decoded []byte
}

// NewMasker returns a masker of the model's.
func (m *Model) NewMasker() *Masker {
	masker := &Masker{model: m, variables: variables(&m.config), tools: jinja.None()}

	if t := m.config.Tokenizer; t != nil {
		masker.draft.encoder, masker.draft.sequel = t.NewEncoder(m.guard.ids), t.NewEncoder(m.guard.ids)
	}

	return masker
}

// Mask returns the token samples of one trajectory's message samples, or why it gives none. They are valid until the
// next call. The masker keeps the messages' strings beyond that, so their memory must never be written to again.
func (m *Masker) Mask(samples []trajectory.Sample) (*Masks, *Refusal) {
	config := &m.model.config
	m.masks.reset()
	m.draft.stitched = 0

	for _, sample := range samples {
		first := len(m.masks.closed)

		if why := m.add(sample); why != nil {
			return nil, why
		}

		if made := len(m.masks.closed) - first; made > 1 && config.OnRewrite == Refuse {
			return nil, &Refusal{HistoryRewritten, fmt.Sprintf("its history changes, so it needs %d samples", made)}
		}

		m.masks.settle(first, config.OnRewrite == KeepLast)
	}

	switch {
	case len(m.masks.closed) > 0:
		return &m.masks, nil
	case m.masks.TooLong > 0:
		return nil, &Refusal{TooLong, fmt.Sprintf("no trained message fits in %d tokens with its context", config.MaxTokens)}
	default:
		return nil, &Refusal{NoContext, "its trained messages have no message before them, or no token"}
	}
}

// add stitches the trained turns of one conversation.
func (m *Masker) add(sample trajectory.Sample) *Refusal {
	var c *conversation // made when a turn must be rendered

	for at, message := range sample.Messages {
		if !message.Trained {
			continue
		}

		var (
			turn Turn
			why  *Refusal
		)

		switch recorded := m.recorded(message.Message); {
		case len(recorded.Prompt) > 0:
			if why = m.recordedPrompt(message); why == nil {
				turn, why = m.recordedTurn(message)
			}
		case m.model.plain == nil:
			why = refuse(NotRecorded, message.Position, "its prompt's and reply's ids are not recorded, and no tokenizer is set")
		case at > 0:
			if c == nil {
				c, why = m.open(sample)
			}

			if why == nil {
				turn, why = m.renderedTurn(c, at)
			}
		}

		if why != nil {
			return why
		}

		m.keep(turn, message.Position)
	}

	m.masks.close()

	return nil
}

// keep stitches the turn that the draft holds, or counts why it cannot.
func (m *Masker) keep(turn Turn, position int) {
	switch limit := m.model.config.MaxTokens; {
	case turn.Start == 0 || turn.End == turn.Start:
		m.masks.NoContext++
	case limit > 0 && turn.End > limit:
		m.masks.TooLong++
	default:
		turn.Message = position
		m.masks.stitch(m.draft.ids, m.draft.stitched, turn)
		m.draft.stitched = len(m.draft.ids)
	}
}

// open makes a sample's conversation, and gets the renderer ready for it.
func (m *Masker) open(sample trajectory.Sample) (*conversation, *Refusal) {
	if sample.Tools != m.toolsText {
		tools, err := parseTools(sample.Tools)
		if err != nil {
			return nil, &Refusal{TemplateError, "its tools cannot be given to the template: " + err.Error()}
		}

		m.tools, m.toolsText = tools, sample.Tools
	}

	style := m.model.plain
	if hasTools(sample.Tools) {
		style = m.model.withTools
	}

	if style != m.style {
		m.style, m.renderer, m.draft.rendered = style, style.template.NewRenderer(m.model.config.Date), 0
	}

	return &m.conversation, m.conversation.reset(style, sample.Messages)
}

// hasTools reports whether the JSON of a list of definitions has one.
func hasTools(text string) bool { return strings.Contains(text, "{") }

func parseTools(text string) (jinja.Value, error) {
	if !hasTools(text) {
		return jinja.None(), nil
	}

	return jinja.ParseJSON(text, toolsOrigin)
}
