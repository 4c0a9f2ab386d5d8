package chat_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/chat"
	"github.com/rowmill/rowmill/internal/jinja"
	"github.com/rowmill/rowmill/internal/rounds"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// rendered is the text of the first messages of a sample, from a renderer that remembers nothing.
func rendered(template *jinja.Template, sample trajectory.Sample, messages int, prompt bool) string {
	var list []map[string]any

	for _, m := range sample.Messages[:messages] {
		made := map[string]any{"role": m.Role, "content": m.Content, "reasoning_content": m.Reasoning}

		var calls []any
		for _, call := range m.Calls {
			calls = append(calls, map[string]any{
				"function": map[string]any{"name": call.Name, "arguments": json.RawMessage(call.Arguments)},
			})
		}

		made["tool_calls"], list = calls, append(list, made)
	}

	tools := jinja.None()
	if sample.Tools != "" {
		tools = must(jinja.ParseJSON(sample.Tools, 0))
	}

	return string(must(template.NewRenderer(time.Time{}).Render([]jinja.Entry{
		{Key: "messages", Value: must(jinja.ParseJSON(string(must(json.Marshal(list))), 0))},
		{Key: "tools", Value: tools},
		{Key: "add_generation_prompt", Value: jinja.Bool(prompt)},
	})).Text)
}

// bruteForce renders and encodes every turn from its start, and joins a turn to the one before if it extends it.
func bruteForce(source string, sample trajectory.Sample, limit int) (samples []chat.Sample) {
	template := must(jinja.Parse("test", source))

	for at, m := range sample.Messages {
		if !m.Trained {
			continue
		}

		prompt, whole := rendered(template, sample, at, true), rendered(template, sample, at+1, false)
		target := targetOf(source, whole, m.Message)

		context, ids := encode(prompt), encode(prompt+target)
		if len(ids) < len(context) || !slices.Equal(ids[:len(context)], context) {
			ids = slices.Concat(context, encode(target))
		}

		if len(ids) > limit {
			continue
		}

		turns := []chat.Turn{{Message: at, Start: len(context), End: len(ids)}}

		if last := len(samples) - 1; last >= 0 && len(samples[last].IDs) <= len(context) &&
			slices.Equal(samples[last].IDs, context[:len(samples[last].IDs)]) {
			samples, turns = samples[:last], append(samples[last].Turns, turns...)
		}

		samples = append(samples, chat.Sample{IDs: ids, Turns: turns})
	}

	return samples
}

// targetOf cuts the last reply out of a text, with knowledge of each template.
func targetOf(source, whole string, m *message) string {
	after := func(header string) string { return whole[strings.LastIndex(whole, header)+len(header):] }

	switch {
	case source == unclosed && len(m.Calls) > 0:
		return after("<|assistant|>") + "<|tool|>"
	case source == unclosed:
		return after("<|assistant|>") + "<|user|>"
	case source == spaced:
		return after("assistant: ")
	default:
		reply, _, _ := strings.Cut(after("assistant:"), "<|im_end|>")

		return reply + "<|im_end|>"
	}
}

func randomTalk(random *rand.Rand, turns int) []trajectory.Sample {
	words := []string{"the", " the", " order", "\n", "  ", ":", "42", "é", "你好", "<b>", "'s", "."}
	text := func() string {
		var made strings.Builder
		for range random.IntN(4) {
			made.WriteString(words[random.IntN(len(words))])
		}

		return made.String() + "x"
	}

	messages := []message{user(text())}

	for range turns {
		next, follows := reply(text()), user(text())

		if random.IntN(2) == 0 {
			next.Calls, follows = []trajectory.Call{find(fmt.Sprintf(`{"a":%q}`, text()))}, result(text())
		}

		if next.Generated = random.IntN(5) > 0; random.IntN(3) > 0 {
			next.Reasoning = text()
		}

		messages = append(messages, next, follows)
	}

	made := talk(messages...)
	if random.IntN(2) == 0 {
		made[0].Tools = `[{"name":"find"}]`
	}

	return made
}

// One masker takes all conversations, so that whatever it wrongly kept from one would show in the next.
func TestSamplesEqualThoseOfBruteForce(t *testing.T) {
	withoutRemarks := cmp.FilterPath(func(p cmp.Path) bool { return p.Last().String() == ".Remarks" }, cmp.Ignore())

	for name, template := range map[string]string{
		"appending": appending, "forgetful": forgetful, "unclosed": unclosed, "spaced": spaced, "moving": moving,
		"counting": counting, "ending": ending,
	} {
		for _, limit := range []int{90, 1 << 20} {
			random := rand.New(rand.NewPCG(1, uint64(limit)))
			masker := newMasker(t, template, func(c *chat.Config) { c.MaxTokens = limit })

			for range rounds.Of(150) {
				given := slices.Concat(randomTalk(random, 1+random.IntN(6)), randomTalk(random, random.IntN(2)))
				want := append(bruteForce(template, given[0], limit), bruteForce(template, given[1], limit)...)

				if len(want) == 0 {
					if _, why := masker.Mask(given); why == nil {
						t.Fatalf("%s: a trajectory with no turn to train is not refused", name)
					}
				} else if got, _ := collect(t, masker, given); !cmp.Equal(want, got, withoutRemarks) {
					t.Fatalf("%s: got %q, want %q\n%s", name, drawn(got), drawn(want), cmp.Diff(want, got, withoutRemarks))
				}
			}
		}
	}
}

// spoil changes some messages so that their rows are refused, or take a rarer path.
func spoil(random *rand.Rand, samples []trajectory.Sample) {
	for _, m := range samples[0].Messages {
		sampled := encode(m.Content + " find<|im_end|>")

		switch random.IntN(40) {
		case 0:
			m.Content = "boom"
		case 1:
			m.Content += "<|im_end|>"
		case 2:
			m.Content = "\xff"
		case 3:
			m.Unfinished = true
		case 4:
			m.Content = ""
		case 5, 6:
			m.Recorded.Completion = sampled
		case 7, 8:
			m.Recorded = trajectory.Recorded{Prompt: encode("<|im_start|>user:x"), Completion: sampled}
		case 9:
			m.Recorded = trajectory.Recorded{Prompt: []int32{1 << 20}, Completion: sampled}
		}
	}
}

func outcome(masker *chat.Masker, given []trajectory.Sample) (text, reason string) {
	masks, why := masker.Mask(given)
	if why != nil {
		return why.Detail, why.Reason
	}

	text = fmt.Sprint(masks.TooLong, masks.NoContext, masks.Superseded, masks.Unsplit)
	for sample := range masks.Samples() {
		text += fmt.Sprint(sample)
	}

	return text, ""
}

// Which trajectories a masker meets depends on the threads, so no result may depend on them.
func TestAUsedMaskerGivesWhatANewOneDoes(t *testing.T) {
	failing := `{% for m in messages if m.content == 'boom' %}{{ raise_exception('no') }}{% endfor %}` + forgetful
	losing := strings.Replace(appending, "{{ m.content }}", "{{ m.content if m.content != 'boom' }}", 1)
	templates := []string{appending, forgetful, unclosed, spaced, moving, counting, ending, failing, losing}
	reasons := map[string]bool{}

	for i, template := range templates {
		random := rand.New(rand.NewPCG(2, uint64(i)))
		model := must(chat.NewModel(chat.Config{
			Tokenizer: vocabulary(), Template: chat.Source{Text: template}, MaxTokens: i % 2 * 120,
			ToolTemplate: chat.Source{Text: templates[i/2*2]},
			OnRewrite:    []chat.OnRewrite{chat.Split, chat.KeepLast, chat.Refuse}[i%3],
		}))
		used := model.NewMasker()

		for range 300 {
			// With so few seeds, most trajectories start as one before them did.
			given := randomTalk(rand.New(rand.NewPCG(random.Uint64N(4), 0)), 1+random.IntN(6))
			spoil(random, given)

			got, reason := outcome(used, given)
			if want, _ := outcome(model.NewMasker(), given); got != want {
				t.Fatalf("template %d: got %s, want %s", i, got, want)
			}

			reasons[reason] = true
		}
	}

	if len(reasons) < 6 {
		t.Errorf("only these outcomes came up: %v", reasons)
	}
}

func BenchmarkMask(b *testing.B) {
	for _, turns := range []int{10, 250, 1000, 4000} {
		b.Run(fmt.Sprint(turns, " turns"), func(b *testing.B) {
			masker, random := newMasker(b, appending), rand.New(rand.NewPCG(1, 2))
			given := [][]trajectory.Sample{randomTalk(random, turns), randomTalk(random, turns)}

			for i := 0; b.Loop(); i++ {
				if _, why := masker.Mask(given[i%2]); why != nil {
					b.Fatal(why)
				}
			}

			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*turns), "ns/turn")
		})
	}
}
