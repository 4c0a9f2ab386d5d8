// Package tokenize is what the sinks that export token ids share: their options, the encoding of a trajectory, and
// the advice on what was exported.
package tokenize

import (
	"github.com/rowmill/rowmill/internal/chat"
	"github.com/rowmill/rowmill/specs"
)

// Options says how conversations become tokens. A sink's own options embed it.
type Options struct {
	Tokenizer    string     `spec:"tokenizer" doc:"For tokens: a model's folder, or NAME[@REVISION] on the hub."`
	Template     string     `spec:"template" doc:"For tokens: a Jinja file, instead of the model's chat template."`
	TemplateArgs specs.JSON `spec:"template_args" doc:"For tokens: variables for the template."`
	Date         string     `spec:"date" doc:"For tokens: the day, as YYYY-MM-DD, that the template takes for today."`
	MaxTokens    int        `spec:"max_tokens" min:"0" doc:"For tokens: the longest sample; 0 for no limit."`

	OnRewrite string `spec:"on_rewrite" enum:"split,last,drop" doc:"For tokens: what to do where history is rewritten."`
	Recorded  string `spec:"recorded_tokens" enum:"check,trust,ignore" doc:"For tokens: the use of ids that a log has."`

	StopTokens  []string `spec:"stop_tokens" doc:"For tokens: further tokens that end a turn."`
	AllowTokens []string `spec:"allow_tokens" doc:"For tokens: control tokens that count as such in content too."`
}

// Defaults returns the options of a spec that sets none.
func Defaults() Options {
	return Options{OnRewrite: string(chat.Split), Recorded: string(chat.Check)}
}

// Given names the first option that the spec has changed, or is empty.
func (o *Options) Given() string {
	defaults := Defaults()

	switch {
	case o.Tokenizer != "":
		return "tokenizer"
	case o.MaxTokens != 0:
		return "max_tokens"
	case o.OnRewrite != defaults.OnRewrite:
		return "on_rewrite"
	case o.Recorded != defaults.Recorded:
		return "recorded_tokens"
	default:
		return o.givenForTokenizer()
	}
}

// givenForTokenizer is like Given, for the options that mean nothing without a tokenizer.
func (o *Options) givenForTokenizer() string {
	switch {
	case o.Template != "":
		return "template"
	case o.TemplateArgs.Text != "":
		return "template_args"
	case o.Date != "":
		return "date"
	case len(o.StopTokens) > 0:
		return "stop_tokens"
	case len(o.AllowTokens) > 0:
		return "allow_tokens"
	default:
		return ""
	}
}
