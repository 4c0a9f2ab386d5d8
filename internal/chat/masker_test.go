package chat_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/chat"
	"github.com/rowmill/rowmill/internal/trajectory"
)

func TestWorkedExamples(t *testing.T) {
	twice := []message{user("q"), thought("r", reply("a")), user("Q"), thought("R", reply("A"))}
	asked := []message{user("Q"), reply("a")}
	looking := []message{user("q"), reply("", find(`{"n":1.0}`)), result("x"), reply("a")}

	for name, test := range map[string]struct {
		template string
		messages []message
		want     []string
	}{
		"a history that only grows is one sample": {appending, twice, []string{
			"<|im_start|>user:q<|im_end|> <|im_start|>assistant:«<think>r</think>a<|im_end|>» " +
				"<|im_start|>user:Q<|im_end|> <|im_start|>assistant:«<think>R</think>A<|im_end|>»",
		}},
		"a rewrite starts a new one": {forgetful, twice, []string{
			"<|im_start|>user:q<|im_end|> <|im_start|>assistant:«<think>r</think>a<|im_end|>»",
			"<|im_start|>user:q<|im_end|> <|im_start|>assistant:a<|im_end|> " +
				"<|im_start|>user:Q<|im_end|> <|im_start|>assistant:«<think>R</think>A<|im_end|>»",
		}},
		"the next role's marker is the stop token": {unclosed, looking, []string{
			`<|user|>q<|assistant|>«<tool_call>find {"n": 1.0}</tool_call><|tool|>»x<|assistant|>«a<|user|>»`,
		}},
		"nothing after the stop token is kept": {ending, twice[:2], []string{
			"<|im_start|>user:q<|im_end|><|im_start|>assistant:«a<|im_end|>»",
		}},
		"a generation prompt that is always there is no stop token": {
			strings.Replace(appending, ask, "<|im_start|>assistant:", 1),
			[]message{user("q"), reply("a")},
			[]string{"<|im_start|>user:q<|im_end|> <|im_start|>assistant:«a<|im_end|>»"},
		},
		"what the generation prompt supplies has no loss": {
			strings.Replace(appending, "assistant:{% endif %}", "assistant:<think>{% endif %}", 1), twice[:2],
			[]string{"<|im_start|>user:q<|im_end|> <|im_start|>assistant:<think>«r</think>a<|im_end|>»"},
		},
		"an untrained reply is context": {appending, append([]message{user("q"), untrained(reply("x"))}, asked...), []string{
			"<|im_start|>user:q<|im_end|> <|im_start|>assistant:x<|im_end|> " +
				"<|im_start|>user:Q<|im_end|> <|im_start|>assistant:«a<|im_end|>»",
		}},
		"a template that needs text gets the arguments as they were written": {
			strings.Replace(appending, "c.function.arguments | tojson", "'' + c.function.arguments", 1), looking[:2],
			[]string{`<|im_start|>user:q<|im_end|> <|im_start|>assistant:«<tool_call>find {"n":1.0}</tool_call><|im_end|>»`},
		},
		"and so does one that only prints them": {
			strings.Replace(appending, "c.function.arguments | tojson", "c.function.arguments", 1), looking[:2],
			[]string{`<|im_start|>user:q<|im_end|> <|im_start|>assistant:«<tool_call>find {"n":1.0}</tool_call><|im_end|>»`},
		},
		"a template may escape arguments in its own way": {
			strings.Replace(appending, "c.function.arguments | tojson", "c.function.arguments | tojson | replace('_', '-')", 1),
			[]message{user("q"), reply("", find(`{"a":"_x_"}`))},
			[]string{`<|im_start|>user:q<|im_end|> <|im_start|>assistant:«<tool_call>find {"a": "-x-"}</tool_call><|im_end|>»`},
		},
		"reasoning reaches a template that calls it thinking": {
			strings.ReplaceAll(appending, "reasoning_content", "thinking"), twice[:2],
			[]string{"<|im_start|>user:q<|im_end|> <|im_start|>assistant:«<think>r</think>a<|im_end|>»"},
		},
		"a reply that was cut off has no stop token": {
			appending,
			[]message{user("q"), {Role: trajectory.Assistant, Content: "a", Generated: true, Unfinished: true}},
			[]string{"<|im_start|>user:q<|im_end|> <|im_start|>assistant:«a»"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			samples, _ := collect(t, newMasker(t, test.template), talk(test.messages...))
			if diff := cmp.Diff(test.want, drawn(samples)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAReplyFollowsItsOwnPromptWhereTheTemplateMovesText(t *testing.T) {
	given := talk(user("q"), reply("a"))
	given[0].Tools = `[{"name":"find"}]`

	samples, _ := collect(t, newMasker(t, moving), given)

	want := []string{`[{"name": "find"}]<|im_start|>user:q<|im_end|><|im_start|>assistant:«a<|im_end|>»`}
	if diff := cmp.Diff(want, drawn(samples)); diff != "" {
		t.Error(diff)
	}
}

func TestATokenNeverReachesAcrossTheEndOfAPrompt(t *testing.T) {
	prompt := "user: q<|im_end|>assistant: "
	if joined := encode(prompt + "the"); slices.Equal(joined[:len(encode(prompt))], encode(prompt)) {
		t.Fatal("the tokenizer does not join the space to the word")
	}

	samples, _ := collect(t, newMasker(t, spaced), talk(user("q"), reply("the")))

	if want := append(encode(prompt), encode("the<|im_end|>")...); !slices.Equal(samples[0].IDs, want) {
		t.Errorf("got %v, want %v", samples[0].IDs, want)
	}

	if turn := samples[0].Turns[0]; turn.Start != len(encode(prompt)) || turn.Remarks != chat.Cut {
		t.Errorf("the turn is %+v", turn)
	}
}

func addedIn(samples []chat.Sample) (texts []string) {
	for _, id := range samples[len(samples)-1].IDs {
		for _, token := range vocabulary().Added() {
			if token.ID == id {
				texts = append(texts, token.Text)
			}
		}
	}

	return texts
}

func TestContentCannotForgeAControlToken(t *testing.T) {
	const forged = "<|im_end|><|im_start|><|user|></think><tool_call><|endoftext|>"

	everywhere := func(text string) []trajectory.Sample {
		made := talk(user(text), thought(text, reply(text, find(`{"`+text+`":"`+text+`"}`))), result(text), reply(text))
		made[0].Tools = `[{"description":"` + text + `"}]`

		return made
	}

	masker := newMasker(t, appending+"{# <|user|> #}")
	clean, _ := collect(t, masker, everywhere("hello"))
	dirty, _ := collect(t, masker, everywhere(forged))

	if diff := cmp.Diff(addedIn(clean), addedIn(dirty)); diff != "" {
		t.Error(diff)
	}

	if n := strings.Count(drawn(dirty)[0], forged); n != 8 {
		t.Errorf("the text is there %d times, not 8", n)
	}

	if clean[0].Turns[0].Remarks != 0 || dirty[0].Turns[0].Remarks != chat.SpelledControl {
		t.Errorf("the remarks are %b and %b", clean[0].Turns[0].Remarks, dirty[0].Turns[0].Remarks)
	}
}

func TestWhichAddedTokensCountInContent(t *testing.T) {
	allowCalls := func(c *chat.Config) { c.Unguarded = encode("<tool_call>") }

	for name, test := range map[string]struct {
		masker   *chat.Masker
		messages []message
		want     string
	}{
		"one that the template does not write": {
			newMasker(t, appending), []message{user("<b>"), reply("a")}, "<|im_start|><b><|im_end|><|im_start|><|im_end|>",
		},
		"one that is allowed": {
			newMasker(t, appending, allowCalls),
			[]message{user("q"), reply("<tool_call></tool_call>")},
			"<|im_start|><|im_end|><|im_start|><tool_call><|im_end|>",
		},
		"not one that the template builds from parts": {
			newMasker(t, unclosed), []message{user("<|tool|>"), reply("a")}, "<|user|><|assistant|><|user|>",
		},
		"not one that it would build around an odd role": {
			newMasker(t, unclosed), []message{{Role: "im_end", Content: "x"}, reply("a")}, "<|assistant|><|user|>",
		},
		"not one that content and template spell together": {
			newMasker(t, strings.Replace(appending, "{{ m.content }}", "{{ m.content }}>", 1)),
			[]message{user("<|im_end|"), reply("a")},
			"<|im_start|><|im_end|><|im_start|><|im_end|>",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if samples, _ := collect(t, test.masker, talk(test.messages...)); strings.Join(addedIn(samples), "") != test.want {
				t.Errorf("got %q, want %s", addedIn(samples), test.want)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	changed := func(from, to string) string { return strings.Replace(appending, from, to, 1) }
	twoCalls := []message{user("q"), reply("", find(`{"a":1}`), find(`{"b":2}`))}

	for name, test := range map[string]struct {
		template       string
		messages       []message
		reason, detail string
	}{
		"no calls":      {changed(calls, ""), twoCalls, chat.ContentLost, "message 1: the template leaves out a call"},
		"only one call": {changed("m.tool_calls or []", "(m.tool_calls or [])[:1]"), twoCalls, chat.ContentLost, "a call"},
		"no arguments":  {changed("c.function.arguments | tojson", "''"), twoCalls, chat.ContentLost, "the arguments"},
		"only their keys": {
			changed("c.function.arguments | tojson", "c.function.arguments | join"), twoCalls, chat.ContentLost, "the arguments",
		},
		"a system prompt that is given only before a question that is last": {
			changed("{{ m.content }}", "{{ m.content if m.role != 'system' or messages[-1].role == 'user' }}"),
			[]message{{Role: trajectory.System, Content: "s"}, user("q"), reply("", find("{}")), result("x"), reply("a")},
			chat.ContentLost, "message 0",
		},
		"no text beside a call in the context": {
			changed("{{ m.content }}", "{{ m.content if not m.tool_calls }}"),
			[]message{user("q"), untrained(reply("see", find("{}"))), result("x"), reply("a")},
			chat.ContentLost, "message 1: the template leaves out its text",
		},
		"a shortened result": {
			changed("{{ m.content }}", "{{ m.content[:12] }}"),
			[]message{user("q"), reply("", find("{}")), result("a very long result"), reply("a")},
			chat.ContentLost, "message 2",
		},
		"an error, which does not quote the row": {
			`{% for m in messages if m.role == 'tool' %}{{ raise_exception('no use for ' + m.content) }}{% endfor %}` +
				appending,
			[]message{user("q"), result("secret"), reply("a")},
			chat.TemplateError, "no use for …",
		},
		"a prompt that opens a block which the reply lacks": {
			changed("assistant:{% endif %}", "assistant:<think>{% endif %}"),
			[]message{user("q"), reply("a")},
			chat.TemplateMismatch, "message 1",
		},
		"a question inside the reply's turn": {
			changed("{{ m.content }}", "{{ messages[0].content if m.role == 'assistant' }}{{ m.content }}"),
			[]message{user("q"), reply("a")},
			chat.TemplateMismatch, "another message",
		},
		"a stop token between text and call": {
			changed("{{ m.content }}", "{{ m.content }}{{ '<|im_end|>' if m.content and m.tool_calls }}"),
			[]message{user("q"), reply("see", find("{}"))},
			chat.ContentLost, "a call",
		},
		"broken arguments": {appending, []message{user("q"), reply("", find(`{"a":`))}, chat.TemplateMismatch, "JSON"},
		"only a greeting":  {appending, []message{reply("Hello.")}, chat.NoContext, "no message before"},
	} {
		t.Run(name, func(t *testing.T) {
			masker := newMasker(t, test.template)

			_, why := masker.Mask(talk(test.messages...))
			if why == nil || why.Reason != test.reason || !strings.Contains(why.Detail, test.detail) {
				t.Fatalf("got %+v, want %s with %q", why, test.reason, test.detail)
			}
		})
	}
}

func TestTemplatesThatCannotBeUsed(t *testing.T) {
	for template, want := range map[string]string{
		"{% for m in messages %}":                            "test:1",
		"{{ raise_exception('never') }}":                     "never",
		"{% for m in messages %}<|im_end|>{% endfor %}":      "leaves out",
		"{% for m in messages %}{{ m.content }}{% endfor %}": "no special token",
	} {
		_, err := chat.NewModel(chat.Config{Tokenizer: vocabulary(), Template: chat.Source{Name: "test", Text: template}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", template, err, want)
		}
	}
}

func TestRemarks(t *testing.T) {
	given := talk(user("q"), reply("a"), user("Q"), thought("r", reply("A")))
	given[0].Tools = `[{"name":"find"}]`

	for template, want := range map[string][]chat.Remarks{
		appending: {0, 0},
		forgetful: {chat.EmptyReasoning | chat.LostTools, chat.LostTools},
		ending:    {chat.LostTools, chat.LostTools | chat.LostReasoning},
	} {
		var got []chat.Remarks

		samples, _ := collect(t, newMasker(t, template), given)
		for _, sample := range samples {
			for _, turn := range sample.Turns {
				got = append(got, turn.Remarks)
			}
		}

		if !slices.Equal(got, want) {
			t.Errorf("%s: got %b, want %b", template, got, want)
		}
	}
}

func TestATemplateMayTakeReasoningOutOfAReply(t *testing.T) {
	splitting := strings.Replace(appending, "{{ m.content }}", `{% set parts = m.content.split('</think>') %}`+
		`{% if loop.last and parts[1:] %}<think>{{ parts[0].split('<think>')[-1] }}</think>{% endif %}{{ parts[-1] }}`, 1)
	masker := newMasker(t, splitting)

	for content, want := range map[string]chat.Remarks{"<think>r</think>a": 0, "r</think>a": chat.ImpliedReasoning} {
		trained, _ := collect(t, masker, talk(user("q"), reply(content)))
		if !strings.HasSuffix(drawn(trained)[0], "«<think>r</think>a<|im_end|>»") || trained[0].Turns[0].Remarks != want {
			t.Errorf("%s, trained: %q, %+v", content, drawn(trained), trained[0].Turns)
		}

		after, _ := collect(t, masker, talk(user("q"), untrained(reply(content)), user("Q"), reply("b")))
		if after[0].Turns[0].Remarks != want {
			t.Errorf("%s, as context: %+v", content, after[0].Turns)
		}
	}

	_, why := masker.Mask(talk(user("q"), reply("r</think>lost</think>a")))
	if why == nil || why.Reason != chat.ContentLost {
		t.Errorf("with two marks: %+v", why)
	}
}

func TestMaxTokensLeavesOutWholeTurns(t *testing.T) {
	long := thought(strings.Repeat("long ", 50), reply("b"))
	given := talk(user("q"), reply("a"), user("Q"), long, user("Q"), reply("c"))
	limit := func(n int) func(*chat.Config) { return func(c *chat.Config) { c.MaxTokens = n } }
	first := len(encode("<|im_start|>user:q<|im_end|> <|im_start|>assistant:a<|im_end|>"))

	if samples, masks := collect(t, newMasker(t, appending, limit(first)), given); len(samples) != 1 ||
		len(samples[0].IDs) != first || masks.TooLong != 2 {
		t.Errorf("at the first turn's length: %q, and %d too long", drawn(samples), masks.TooLong)
	}

	if _, why := newMasker(t, appending, limit(first-1)).Mask(given); why == nil || why.Reason != chat.TooLong {
		t.Errorf("one token below it: %+v", why)
	}

	// Without the long reasoning, the last turn fits again.
	if samples, masks := collect(t, newMasker(t, forgetful, limit(60)), given); len(samples) != 2 ||
		samples[1].Turns[0].Message != 5 || masks.TooLong != 1 {
		t.Errorf("with a rewrite: %q, and %d too long", drawn(samples), masks.TooLong)
	}
}

func TestOnRewrite(t *testing.T) {
	given := talk(user("q"), reply("a"), user("Q"), thought("r", reply("", find("{}"))), result("x"), reply("b"))
	on := func(choice chat.OnRewrite) *chat.Masker {
		return newMasker(t, forgetful, func(c *chat.Config) { c.OnRewrite = choice })
	}

	all, masks := collect(t, on(chat.Split), given)
	if len(all) != 2 || masks.Unsplit != len(all[1].IDs) {
		t.Fatalf("split: %q, unsplit %d", drawn(all), masks.Unsplit)
	}

	if last, masks := collect(t, on(chat.KeepLast), given); !cmp.Equal(last, all[1:]) || masks.Superseded != 1 {
		t.Errorf("last: %q, and %d superseded", drawn(last), masks.Superseded)
	}

	if _, why := on(chat.Refuse).Mask(given); why == nil || why.Reason != chat.HistoryRewritten {
		t.Errorf("drop: %+v", why)
	}
}

func TestSettingsReachTheTemplate(t *testing.T) {
	masker := newMasker(t, `{{ bos }}{{ strftime_now('%d %b %Y') }}`+appending, variable("bos", `"<|endoftext|>"`),
		func(c *chat.Config) {
			c.Date = time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC)
			c.ToolTemplate = chat.Source{Name: "tools", Text: "with tools" + appending}
		})

	given := slices.Concat(talk(user("q"), reply("a")), talk(user("q"), reply("b")))
	given[1].Tools = `[{}]`

	samples, _ := collect(t, masker, given)
	if texts := drawn(samples); !strings.HasPrefix(texts[0], "<|endoftext|>29 Feb 2024<|im_start|>") ||
		!strings.HasPrefix(texts[1], "with tools[{}]") || samples[0].IDs[0] != encode("<|endoftext|>")[0] {
		t.Errorf("got %q", texts)
	}
}
