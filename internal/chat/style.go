package chat

import (
	"bytes"
	"slices"

	"github.com/rowmill/rowmill/internal/jinja"
	"github.com/rowmill/rowmill/internal/tokenizer"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// reasoningKey is the key under which every template is given a message's reasoning.
const reasoningKey = "reasoning_content"

// style is a template, and what probing has found out about it.
type style struct {
	template *jinja.Template
	control  []tokenizer.Added

	// takesObjects and takesText say in which forms it writes a call's arguments rightly.
	takesObjects, takesText bool

	// reasoningAlias is the key that it reads reasoning from, if that is not reasoningKey.
	reasoningAlias string

	// generationPrompt is what it adds to a history to ask for a reply. It may be empty.
	generationPrompt []byte

	// stops are the tokens that end a turn, and endings the text of those that the template was seen to use.
	stops   []tokenizer.Added
	endings []string

	// afterText and afterCall are set if a turn ends only with the next role's marker, as GLM's does.
	afterText, afterCall string
}

// variables returns what a template is given, with the three variables of the conversation first.
func variables(config *Config) []jinja.Entry {
	all := []jinja.Entry{{Key: messagesVariable}, {Key: toolsVariable}, {Key: promptVariable}}

	if !slices.ContainsFunc(config.Variables, func(e jinja.Entry) bool { return e.Key == "documents" }) {
		all = append(all, jinja.Entry{Key: "documents", Value: jinja.None()})
	}

	return append(all, config.Variables...)
}

// setConversation fills in the first of the variables.
func setConversation(variables []jinja.Entry, messages []jinja.Value, tools jinja.Value, prompt bool) {
	variables[0].Value, variables[1].Value, variables[2].Value = jinja.List(messages), tools, jinja.Bool(prompt)
}

// header returns the end of a prompt, by which its turn can be found in an output that has another history.
func (s *style) header(prompt jinja.Output) []byte {
	if _, tail := gapBefore(prompt, len(prompt.Spans)); len(s.generationPrompt) == 0 {
		return tail
	} else if bytes.HasSuffix(tail, s.generationPrompt) {
		return s.generationPrompt
	}

	return nil
}

// end returns where the first stop token from an offset on ends, or -1. One that content spells does not count.
func (s *style) end(whole jinja.Output, offset int) int {
	for start, gap := range gapsFrom(whole, offset) {
		first, end := len(gap), -1

		for _, stop := range s.stops {
			if at := bytes.Index(gap, []byte(stop.Text)); at >= 0 && at < first {
				first, end = at, start+at+len(stop.Text)
			}
		}

		if end >= 0 {
			return end
		}
	}

	return -1
}

// marker returns the text that must follow a message for the model to stop, if the template writes none in the turn.
func (s *style) marker(m *trajectory.Message) string {
	if len(m.Calls) > 0 {
		return s.afterCall
	}

	return s.afterText
}

func (s *style) stopsAt(id int32) bool {
	return slices.ContainsFunc(s.stops, func(stop tokenizer.Added) bool { return stop.ID == id })
}
