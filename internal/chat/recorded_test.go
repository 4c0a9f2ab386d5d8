package chat_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/chat"
	"github.com/rowmill/rowmill/internal/trajectory"
)

func recorded(m message, prompt, completion []int32, logprobs ...float64) message {
	m.Recorded = trajectory.Recorded{Prompt: prompt, Completion: completion, Logprobs: logprobs}

	return m
}

func TestRecordedIDsNeedNoTokenizer(t *testing.T) {
	masker := must(chat.NewModel(chat.Config{})).NewMasker()

	got, _ := collect(t, masker, talk(
		user("q"), recorded(reply("a"), []int32{1, 2}, []int32{3, 4}, -0.5, -1),
		user("q"), recorded(reply("b"), []int32{1, 2, 3, 4, 5}, []int32{6}),
		user("q"), recorded(reply("c"), []int32{1, 2, 34, 5, 6, 7}, []int32{8}, -2)))

	want := []chat.Sample{
		{IDs: []int32{1, 2, 3, 4, 5, 6}, Turns: []chat.Turn{
			{Message: 1, Start: 2, End: 4, Logprobs: []float64{-0.5, -1}, Remarks: chat.Recorded},
			{Message: 3, Start: 5, End: 6, Remarks: chat.Recorded},
		}},
		{IDs: []int32{1, 2, 34, 5, 6, 7, 8}, Turns: []chat.Turn{
			{Message: 5, Start: 6, End: 7, Logprobs: []float64{-2}, Remarks: chat.Recorded},
		}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}

	if _, why := masker.Mask(talk(user("q"), reply("a"))); why == nil || why.Reason != chat.NotRecorded {
		t.Errorf("without ids: %+v", why)
	}
}

func TestARecordedReplyIsNotEncodedAgain(t *testing.T) {
	sampled := slices.Concat(encode("t"), encode("h"), encode("e"), encode("<|im_end|>"))
	if slices.Equal(sampled, encode("the<|im_end|>")) {
		t.Fatal("the tokenizer has no other way to spell the word")
	}

	given := talk(user("q"), recorded(reply("the"), nil, sampled, -1, -1, -1, -1), user("Q"), reply("b"))
	prompt := encode("<|im_start|>user:q<|im_end|> <|im_start|>assistant:")

	// The next prompt is made from text, and so has other ids for that reply.
	samples, _ := collect(t, newMasker(t, appending), given)
	if len(samples) != 2 || !slices.Equal(samples[0].IDs, append(prompt, sampled...)) {
		t.Errorf("got %v", samples)
	}

	if samples[0].Turns[0].Logprobs != nil {
		t.Error("log-probs are kept though their prompt is not known")
	}

	ignoring := newMasker(t, appending, func(c *chat.Config) { c.Recorded = chat.Ignore })
	if samples, _ := collect(t, ignoring, given); len(samples) != 1 || samples[0].Turns[0].Remarks != 0 {
		t.Errorf("ignoring them: %v", samples)
	}
}

func TestARecordedReplyWithoutAStopTokenIsRemarkedOn(t *testing.T) {
	for text, want := range map[string]chat.Remarks{"a": chat.Recorded | chat.NoStop, "a<|im_end|>": chat.Recorded} {
		samples, _ := collect(t, newMasker(t, appending), talk(user("q"), recorded(reply("a"), nil, encode(text))))
		if turn := samples[0].Turns[0]; turn.Remarks != want || decode(samples[0].IDs[turn.Start:]) != text {
			t.Errorf("%s: got %q, %+v", text, drawn(samples), turn)
		}
	}
}

func TestIDsThatDoNotSpellTheirMessageAreRefused(t *testing.T) {
	const text = "One two three four five six seven eight: the refund is 250 dollars."

	message := reply(text, find(`{"for":["Zoë\nLee",17],"share":0.50}`))
	written := "<think>So.</think>" + text + ` <tool_call>find for=Zo\u00eb\nLee,17 share=.5`
	masker := newMasker(t, appending)

	collect(t, masker, talk(user("q"), recorded(message, []int32{1}, encode(written))))

	for _, ids := range []trajectory.Recorded{
		{Prompt: []int32{1}, Completion: encode(strings.Replace(written, "250", "100", 1))},
		{Prompt: []int32{1}, Completion: encode(strings.Replace(written, "Lee", "Kim", 1))},
		{Prompt: []int32{1}, Completion: encode(strings.Replace(written, "17", "18", 1))},
		{Prompt: []int32{1}, Completion: encode(strings.Replace(written, "find", "look", 1))},
		{Prompt: []int32{1}, Completion: []int32{1 << 20}},
		{Prompt: []int32{1, 1 << 20}, Completion: encode(written)},
	} {
		given := talk(user("q"), recorded(message, ids.Prompt, ids.Completion))

		for range 2 {
			if _, why := masker.Mask(given); why == nil || why.Reason != chat.ForeignTokens {
				t.Errorf("%v: got %+v", ids, why)
			}
		}

		trusting := newMasker(t, appending, func(c *chat.Config) { c.Recorded = chat.Trust })
		samples, _ := collect(t, trusting, given)

		if !slices.Equal(samples[0].IDs, slices.Concat(ids.Prompt, ids.Completion)) {
			t.Errorf("%v: trusting them gives %v", ids, samples)
		}
	}
}
