package chat

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/jinja"
	"github.com/rowmill/rowmill/internal/tokenizer"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// prober finds a template's style by rendering short conversations, so that no model is known by name.
type prober struct {
	*style

	config *Config

	// tools is what the conversations are given: nothing, unless they have a call or the template insists.
	tools jinja.Value

	// written collects the template's own text, in which tokens may stand that its source builds from parts.
	written []string
}

const (
	probeTools = `[{"type": "function", "function": {"name": "look_up", "description": "Finds a word.", "parameters": ` +
		`{"type": "object", "properties": {"word": {"type": "string", "description": "The word."}}, "required": ["word"]}}}]`
	probeArguments = `{"word":  "mill"}`

	// Mistral's templates take only ids of nine letters and digits.
	probeCallID = "call00001"
)

func newStyle(config *Config, source Source) (*style, error) {
	template, err := jinja.Parse(source.Name, source.Text)
	if err != nil {
		return nil, err
	}

	p := &prober{style: &style{template: template}, config: config, tools: jinja.None(), written: []string{source.Text}}

	talk, err := p.talk()
	if err != nil {
		return nil, fmt.Errorf("%s cannot render a question and its answer: %w", source.Name, err)
	}

	p.findReasoning()
	call := p.call()
	p.control = controlTokens(config.Tokenizer.Added(), p.written...)

	if !p.findStops(talk, call) {
		return nil, fmt.Errorf("%s ends an answer with no special token of this tokenizer, so the model could not "+
			"learn to stop; are the two from the same model?", source.Name)
	}

	return p.style, nil
}

func question() trajectory.Message { return trajectory.Message{Role: trajectory.User, Content: "Why?"} }

func answer() trajectory.Message {
	return trajectory.Message{Role: trajectory.Assistant, Content: "Because."}
}

// probe is a rendered conversation.
type probe struct {
	jinja.Output

	conversation *conversation
}

func (p *prober) render(prompt bool, messages ...trajectory.Message) (probe, error) {
	weighted := make([]trajectory.Weighted, len(messages))
	for i := range messages {
		weighted[i].Message = &messages[i]
	}

	c := &conversation{}
	if why := c.reset(p.style, weighted); why != nil {
		return probe{}, errors.New(why.Detail)
	}

	given := variables(p.config)
	setConversation(given, c.values, p.tools, prompt)

	out, err := p.template.NewRenderer(p.config.Date).Render(given)
	if err != nil {
		return probe{}, err
	}

	for _, gap := range gapsFrom(out, 0) {
		p.written = append(p.written, string(gap))
	}

	return probe{Output: out, conversation: c}, nil
}

// after returns the template's text that follows a part of a message. It reports false if the part is not shown.
func (p probe) after(message int, wanted part) (string, bool) {
	if p.conversation == nil {
		return "", false
	}

	at := slices.IndexFunc(p.conversation.piecesOf(message), func(each piece) bool { return each.part == wanted })

	return gapAfter(p.Output, jinja.Origin(p.conversation.first[message]+at))
}

// tails is the template's text after a question in a prompt, after a reply that is last, and after one that is not.
type tails struct {
	prompt, last, continued string
}

func (p *prober) talk() (tails, error) {
	prompt, err := p.render(true, question())
	if err != nil {
		p.giveTools()

		if prompt, _ = p.render(true, question()); prompt.conversation == nil {
			return tails{}, err
		}
	}

	if bare, err := p.render(false, question()); err == nil && bytes.HasPrefix(prompt.Text, bare.Text) {
		p.generationPrompt = prompt.Text[len(bare.Text):]
	}

	whole, err := p.render(false, question(), answer())
	if err != nil {
		return tails{}, err
	}

	last, shown := whole.after(1, textPart)
	if !shown {
		return tails{}, errors.New("it leaves out a content that is text")
	}

	// A template for one exchange alone may refuse a second question.
	longer, _ := p.render(true, question(), answer(), question())
	found := tails{last: last}
	found.prompt, _ = prompt.after(0, textPart)
	found.continued, _ = longer.after(1, textPart)

	return found, nil
}

func (p *prober) giveTools() {
	p.tools, _ = jinja.ParseJSON(probeTools, toolsOrigin) // a constant
}

func (p *prober) findReasoning() {
	thought := answer()
	thought.Reasoning = "Let me see."

	for _, p.reasoningAlias = range []string{"", "thinking", "reasoning"} {
		whole, _ := p.render(false, question(), thought)
		if _, shown := whole.after(1, reasoningPart); shown {
			return
		}
	}

	p.reasoningAlias = ""
}

// call finds the forms in which the template takes arguments, and returns what it writes after them.
func (p *prober) call() (found tails) {
	call := trajectory.Message{
		Role: trajectory.Assistant, Calls: []trajectory.Call{{ID: probeCallID, Name: "look_up", Arguments: probeArguments}},
	}
	result := trajectory.Message{Role: trajectory.Tool, Name: "look_up", ToolCallID: probeCallID, Content: "A building."}

	p.giveTools()

	asText, _ := p.render(false, question(), call)
	p.takesText, p.takesObjects = bytes.Contains(asText.Text, []byte(probeArguments)), true

	// A template that expects text and prints what it gets shows an object as Python does.
	whole, _ := p.render(false, question(), call)
	_, shown := whole.after(1, argumentsPart)

	if p.takesText && (!shown || bytes.Contains(whole.Text, []byte(`{'word'`))) {
		whole, p.takesObjects = asText, false
	}

	longer, _ := p.render(true, question(), call, result)
	found.last, _ = whole.after(1, argumentsPart)
	found.continued, _ = longer.after(1, argumentsPart)

	return found
}

// findStops finds the tokens that end a turn, and reports whether there is one.
func (p *prober) findStops(talk, call tails) bool {
	for _, token := range p.config.Tokenizer.Added() {
		if slices.Contains(p.config.Stops, token.ID) {
			p.stops = append(p.stops, token)
		}
	}

	closing := p.closing(talk.last, talk.prompt)
	if len(closing) == 0 {
		p.afterText = p.nextMarker(talk)
		if p.afterCall = p.nextMarker(call); p.afterCall == "" {
			p.afterCall = p.afterText
		}

		return p.afterText != ""
	}

	// What only the last answer has, as Phi's end of text, comes after the stop token, unless it takes its place.
	if shared := sharedPrefix(closing, p.tokensIn(talk.continued)); shared > 0 {
		closing = closing[:shared]
	}

	p.endWith(closing)
	p.endWith(p.closing(call.last, talk.prompt))

	return true
}

// closing returns the control tokens after a last reply, without a generation prompt that a template always adds.
// The first token after a question closes it, and is no part of that prompt.
func (p *prober) closing(last, prompt string) []tokenizer.Added {
	closing, opening := p.tokensIn(last), p.tokensIn(prompt)

	for len(closing) > 1 && len(opening) > 1 && closing[len(closing)-1] == opening[len(opening)-1] {
		closing, opening = closing[:len(closing)-1], opening[:len(opening)-1]
	}

	return closing
}

// endWith notes the first of a turn's closing tokens that is known to stop the model, and else makes the last one so.
func (p *prober) endWith(closing []tokenizer.Added) {
	for i, token := range closing {
		if known := p.stopsAt(token.ID); known || i == len(closing)-1 {
			if p.endings = append(p.endings, token.Text); !known {
				p.stops = append(p.stops, token)
			}

			return
		}
	}
}

// nextMarker returns the text that the next message adds to a turn, through its first control token.
func (p *prober) nextMarker(t tails) string {
	added, extends := strings.CutPrefix(t.continued, t.last)

	tokens := p.tokensIn(added)
	if !extends || len(tokens) == 0 {
		return ""
	}

	space, _, _ := strings.Cut(added, tokens[0].Text)
	if trim(space) != "" {
		return ""
	}

	p.endWith(tokens[:1])

	return space + tokens[0].Text
}

// tokensIn returns the control tokens in a text of the template's.
func (p *prober) tokensIn(text string) []tokenizer.Added {
	// A text that cannot be encoded has none.
	encoded, _ := p.config.Tokenizer.NewEncoder(nil).Encode(tokenizer.Input{Text: []byte(text), Continues: true})

	var tokens []tokenizer.Added

	for _, id := range encoded.IDs {
		if at := slices.IndexFunc(p.control, func(token tokenizer.Added) bool { return token.ID == id }); at >= 0 {
			tokens = append(tokens, p.control[at])
		}
	}

	return tokens
}
