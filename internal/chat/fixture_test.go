package chat_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rowmill/rowmill/internal/chat"
	"github.com/rowmill/rowmill/internal/jinja"
	"github.com/rowmill/rowmill/internal/synthetic"
	"github.com/rowmill/rowmill/internal/tokenizer"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// Each template has one habit of real ones.
const (
	calls = `{% for c in m.tool_calls or [] %}<tool_call>{{ c.function.name }} {{ c.function.arguments | tojson }}` +
		`</tool_call>{% endfor %}`
	ask = `{% if add_generation_prompt %}<|im_start|>assistant:{% endif %}`

	appending = `{{ tools | tojson if tools }}{% for m in messages %}<|im_start|>{{ m.role }}:` +
		`{% if m.reasoning_content %}<think>{{ m.reasoning_content }}</think>{% endif %}{{ m.content }}` + calls +
		`<|im_end|> {% endfor %}` + ask

	// forgetful keeps reasoning only since the last question, and gives the last reply a block in any case.
	forgetful = `{% set ns = namespace(asked=0) %}{% for m in messages %}{% if m.role == 'user' %}` +
		`{% set ns.asked = loop.index0 %}{% endif %}{% endfor %}{% for m in messages %}<|im_start|>{{ m.role }}:` +
		`{% if m.role == 'assistant' and loop.index0 > ns.asked and (loop.last or m.reasoning_content) %}` +
		`<think>{{ m.reasoning_content }}</think>{% endif %}{{ m.content }}` + calls + `<|im_end|> {% endfor %}` + ask

	// unclosed ends a turn only with the next role's marker, which it builds from the role.
	unclosed = `{% for m in messages %}{{ '<|' + m.role + '|>' + m.content }}` + calls + `{% endfor %}` +
		`{{ '<|assistant|>' if add_generation_prompt }}`

	// spaced ends its prompt with a space, which the tokenizer would join to the reply's first word.
	spaced = `{% for m in messages %}{{ m.role }}: {{ m.content }}` + calls + `<|im_end|>{% endfor %}` +
		`{{ 'assistant: ' if add_generation_prompt }}`

	// moving gives the tools just before a question that is last, so that no reply follows its own prompt.
	moving = `{% for m in messages %}{{ tools | tojson if tools and loop.last and m.role != 'assistant' }}` +
		`<|im_start|>{{ m.role }}:{{ m.content }}` + calls + `<|im_end|>{% endfor %}` + ask

	// counting starts with the number of questions, so that each one changes everything.
	counting = `{{ messages | selectattr('role', 'eq', 'user') | list | length }}` + appending

	// ending puts an end of text after the stop token of the last reply.
	ending = `{% for m in messages %}<|im_start|>{{ m.role }}:{{ m.content }}` + calls + `<|im_end|>{% endfor %}` +
		`{{ '<|im_start|>assistant:' if add_generation_prompt else '<|endoftext|>' }}`
)

// vocabulary is the demo's tokenizer, with role markers and with an added token that belongs in content.
var vocabulary = sync.OnceValue(func() *tokenizer.Tokenizer {
	var file map[string]any

	err := json.Unmarshal(synthetic.Tokenizer()["tokenizer.json"], &file)
	if err != nil {
		panic(err)
	}

	added := file["added_tokens"].([]any)
	for _, text := range []string{"<|system|>", "<|user|>", "<|assistant|>", "<|tool|>", "<b>"} {
		id := added[len(added)-1].(map[string]any)["id"].(float64) + 1
		added = append(added, map[string]any{
			"id": id, "content": text, "special": false, "normalized": false,
			"single_word": false, "lstrip": false, "rstrip": false,
		})
	}

	file["added_tokens"] = added

	return must(tokenizer.Parse(must(json.Marshal(file))))
})

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}

	return value
}

func encode(text string) []int32 {
	return slices.Clone(must(vocabulary().NewEncoder(nil).Encode(tokenizer.Input{Text: []byte(text)})).IDs)
}

func decode(ids []int32) string { return string(must(vocabulary().Decode(nil, ids))) }

func newMasker(t testing.TB, template string, changes ...func(*chat.Config)) *chat.Masker {
	t.Helper()

	config := chat.Config{Tokenizer: vocabulary(), Template: chat.Source{Name: "test", Text: template}}
	for _, change := range changes {
		change(&config)
	}

	model, err := chat.NewModel(config)
	if err != nil {
		t.Fatal(err)
	}

	return model.NewMasker()
}

type message = trajectory.Message

func user(text string) message   { return message{Role: trajectory.User, Content: text} }
func result(text string) message { return message{Role: trajectory.Tool, Content: text} }

func reply(text string, calls ...trajectory.Call) message {
	return message{Role: trajectory.Assistant, Content: text, Calls: calls, Generated: true}
}

func thought(reasoning string, m message) message {
	m.Reasoning = reasoning

	return m
}

func untrained(m message) message {
	m.Generated = false

	return m
}

func find(arguments string) trajectory.Call {
	return trajectory.Call{Name: "find", Arguments: arguments}
}

// talk returns the one sample in which the generated messages are trained.
func talk(messages ...message) []trajectory.Sample {
	var sample trajectory.Sample
	for i := range messages {
		sample.Messages = append(sample.Messages,
			trajectory.Weighted{Message: &messages[i], Position: i, Trained: messages[i].Generated})
	}

	return []trajectory.Sample{sample}
}

// collect returns copies of a trajectory's samples.
func collect(t testing.TB, masker *chat.Masker, samples []trajectory.Sample) ([]chat.Sample, *chat.Masks) {
	t.Helper()

	masks, why := masker.Mask(samples)
	if why != nil {
		t.Fatalf("refused: %+v", *why)
	}

	var all []chat.Sample
	for sample := range masks.Samples() {
		all = append(all, chat.Sample{IDs: slices.Clone(sample.IDs), Turns: slices.Clone(sample.Turns)})
	}

	return all, masks
}

// drawn returns the text of each sample, with what carries loss in «».
func drawn(samples []chat.Sample) (texts []string) {
	for _, sample := range samples {
		var text strings.Builder

		at := 0
		for _, turn := range sample.Turns {
			fmt.Fprintf(&text, "%s«%s»", decode(sample.IDs[at:turn.Start]), decode(sample.IDs[turn.Start:turn.End]))
			at = turn.End
		}

		texts = append(texts, text.String()+decode(sample.IDs[at:]))
	}

	return texts
}

func variable(name, value string) func(*chat.Config) {
	return func(c *chat.Config) {
		c.Variables = append(c.Variables, jinja.Entry{Key: name, Value: must(jinja.ParseJSON(value, 0))})
	}
}
