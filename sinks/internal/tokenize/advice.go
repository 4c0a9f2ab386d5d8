package tokenize

import (
	"fmt"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/chat"
)

// notableGrowth is how many times its conversations' tokens an export must have for the user to be told.
const notableGrowth = 1.5

// Advise warns of what the export lacks or has too much of, and says which option helps.
func (t *Tokens) Advise(export dag.Export) {
	t.adviseOnGrowth(export)

	for _, a := range t.adviceOnMessages() {
		if n := export.Measured(a.about).Sum; n > 0 {
			export.Warn(fmt.Sprintf("%s (messages: %d)%s", a.finding, n, a.help))
		}
	}

	for _, a := range t.adviceOnDrops() {
		if n := export.Dropped(a.about); n > 0 {
			export.Warn(fmt.Sprintf("%s (trajectories dropped as %s: %d)%s", a.finding, a.about, n, a.help))
		}
	}
}

// advice is a warning about a measure or about a reason for drops.
type advice struct {
	about, finding, help string
}

func (t *Tokens) adviseOnGrowth(export dag.Export) {
	all, unsplit := export.Measured(tokens), export.Measured(unsplitTokens)
	if unsplit.Sum == 0 || float64(all.Sum) < notableGrowth*float64(unsplit.Sum) {
		return
	}

	cause := "the template rewrites their history"
	if 2*export.Measured(cut).Sum > all.Count {
		cause += ", or the first token of a reply merges with its prompt once it is history,"
	}

	export.Warn(fmt.Sprintf("the export has %.1f times the tokens of its conversations, as %s and each such change "+
		"starts a new sample (samples: %d, trajectories: %d). `on_rewrite: last` keeps only the last sample of each. To "+
		"train every turn in one sample, use %s, and serve the model so too",
		float64(all.Sum)/float64(unsplit.Sum), cause, all.Count, unsplit.Count, t.keepingHistory()))
}

// keepingHistory names the way to have earlier turns rendered as they were written.
func (t *Tokens) keepingHistory() string {
	for _, setting := range [][2]string{
		{"preserve_thinking", "true"}, {"clear_thinking", "false"}, {"truncate_history_thinking", "false"},
	} {
		if t.model.Mentions(setting[0]) {
			return fmt.Sprintf("`template_args: {%s: %s}` or another `template`", setting[0], setting[1])
		}
	}

	return "a `template` that leaves earlier turns as they were"
}

// withoutReasoning names the way to train on replies that have no reasoning.
func (t *Tokens) withoutReasoning() string {
	if t.model.Mentions("enable_thinking") {
		return "export them with `template_args: {enable_thinking: false}`, and those with reasoning apart, without it"
	}

	return "use the `template` of a model that does not reason"
}

func (t *Tokens) adviceOnMessages() []advice {
	return []advice{
		{
			emptyReasoning, "empty reasoning blocks are trained, which teaches the model to skip its reasoning",
			". For replies without reasoning, " + t.withoutReasoning(),
		},
		{
			impliedReasoning, "the template takes the text before a reply's </think> for reasoning, though no <think> opens it",
			". That is right if the server's prompt opened the block; if the replies only speak of the tag, `filter` them out",
		},
		{
			noStop, "recorded ids end with no stop token, so those replies do not teach the model to stop",
			". Have the server return that token, or encode the text with `recorded_tokens: ignore`",
		},
		{
			lostReasoning, "the template has no place for reasoning, so replies are trained without theirs",
			". To train it, give a `template` that writes `reasoning_content`",
		},
		{
			lostTools, "the template has no place for the definitions of tools, so replies are trained without them",
			". Give a `template` that writes `tools`, or have them in the system prompt",
		},
		{
			spelledControl, "replies spell out control tokens, which are trained as plain text",
			". If the model really wrote those tokens, such as <tool_call>, list them in `allow_tokens`. A tool's result " +
				"inside a reply is trained in any case, and must be made a message of its own",
		},
		{
			tooLong,
			fmt.Sprintf("turns that do not fit in %d tokens are left out of exported trajectories", t.options.MaxTokens),
			". Raise `max_tokens` to train them",
		},
		{noContext, "replies with no message before them, or with no token, are not trained", ""},
	}
}

func (t *Tokens) adviceOnDrops() []advice {
	const where = ". The details in meta.drops name each message"

	return []advice{
		{chat.TemplateError, "the template fails on some conversations", where + " and the cause; another `template` may do"},
		{chat.ContentLost, "the template leaves out text or calls", where + "; another `template` may write them"},
		{
			chat.TemplateMismatch, "the template does not write some replies as the sequel of their prompts",
			where + ". For replies without reasoning, " + t.withoutReasoning() +
				". Replies with reasoning need a `template` that writes it, which DeepSeek R1's own does not",
		},
		{chat.TooLong, "some prompts leave no room for a reply", ". Raise `max_tokens` to train them"},
		{chat.Unencodable, "the tokenizer has no token for some characters, and would lose them", where},
		{
			chat.ForeignTokens, "recorded token ids do not spell their messages, and may be another tokenizer's",
			". `recorded_tokens: ignore` encodes the text instead, and `trust` takes the ids unchecked",
		},
		{chat.NotRecorded, "some replies have no recorded token ids", ". Set `tokenizer` to encode their text"},
	}
}
