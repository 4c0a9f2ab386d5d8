// Package chat turns conversations into token ids with exact loss masks, for a model's own chat template.
//
// A token carries loss only if the model would have sampled it, after the very context that it would have been served.
// So each trained message is rendered twice: its prompt, which is the history with the generation prompt, and the
// history with the message itself. What the second adds, through the stop token, is the target. Turns share a sample
// for as long as each prompt's ids begin with the ids of the turn before. What cannot be made exact is refused.
package chat

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rowmill/rowmill/internal/jinja"
	"github.com/rowmill/rowmill/internal/tokenizer"
)

// Config describes a model, and what is wanted of its samples.
type Config struct {
	// Tokenizer may be nil. Only recorded ids can be exported then.
	Tokenizer *tokenizer.Tokenizer

	// Template renders conversations. ToolTemplate, if it has text, renders those that have tools.
	Template, ToolTemplate Source

	// Variables are given to the template beside the conversation, and Date is its clock.
	Variables []jinja.Entry
	Date      time.Time

	// Stops are the tokens at which the model's files say that it stops. Those that the template ends a turn with
	// are found without them.
	Stops []int32

	// Unguarded lists the control tokens that count as such in content too.
	Unguarded []int32

	// MaxTokens bounds a sample's length, unless it is 0.
	MaxTokens int

	OnRewrite OnRewrite
	Recorded  RecordedUse
}

// Source is the text of a template, and its name for errors.
type Source struct {
	Name, Text string
}

// OnRewrite says what becomes of a conversation whose history the template rewrites.
type OnRewrite string

// The conversation gives a sample for each stretch between rewrites, gives only the last of those, or is refused.
const (
	Split    OnRewrite = "split"
	KeepLast OnRewrite = "last"
	Refuse   OnRewrite = "drop"
)

// RecordedUse says what is done with the token ids that a log has recorded.
type RecordedUse string

// They are used if the tokenizer spells their message with them, used in any case, or not used.
const (
	Check  RecordedUse = "check"
	Trust  RecordedUse = "trust"
	Ignore RecordedUse = "ignore"
)

// Model is a tokenizer with its chat template. It is safe for concurrent use.
type Model struct {
	config Config

	// plain and withTools are the same style unless the model has a template of its own for tools.
	plain, withTools *style

	guard *guard
}

// NewModel parses the templates and finds out how they end a turn and take a call. Its errors name the template.
func NewModel(config Config) (*Model, error) {
	config.OnRewrite, config.Recorded = cmp.Or(config.OnRewrite, Split), cmp.Or(config.Recorded, Check)
	m := &Model{config: config}

	if config.Tokenizer == nil {
		return m, nil
	}

	var err error

	if m.plain, err = newStyle(&m.config, config.Template); err != nil {
		return nil, err
	}

	if m.withTools = m.plain; config.ToolTemplate.Text != "" {
		if m.withTools, err = newStyle(&m.config, config.ToolTemplate); err != nil {
			return nil, err
		}
	}

	control := slices.Concat(m.plain.control, m.withTools.control)
	m.guard = newGuard(slices.DeleteFunc(control, func(token tokenizer.Added) bool {
		return slices.Contains(config.Unguarded, token.ID)
	}))

	return m, nil
}

// Mentions reports whether a template of the model has the word in its text.
func (m *Model) Mentions(word string) bool {
	return strings.Contains(m.config.Template.Text, word) || strings.Contains(m.config.ToolTemplate.Text, word)
}

// Stops returns the tokens that the templates end a turn with.
func (m *Model) Stops() []string {
	if m.plain == nil {
		return nil
	}

	stops := slices.Concat(m.plain.endings, m.withTools.endings)
	slices.Sort(stops)

	return slices.Compact(stops)
}

// The variables that hold the conversation.
const (
	messagesVariable = "messages"
	toolsVariable    = "tools"
	promptVariable   = "add_generation_prompt"
)

// CheckVariable returns an error for a name that [Config.Variables] must not have.
func CheckVariable(name string) error {
	switch name {
	case messagesVariable, toolsVariable, promptVariable:
		return fmt.Errorf("the template's %s comes from each conversation, and cannot be set", name)
	case "continue_final_message":
		return errors.New("continue_final_message would leave the stop token out")
	default:
		return nil
	}
}
