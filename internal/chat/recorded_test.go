package chat_test

import (
	"slices"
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

func TestIDsOfAnotherTokenizerAreRefused(t *testing.T) {
	for _, ids := range [][]int32{encode("something else"), {1 << 20}} {
		given := talk(user("q"), recorded(reply("the"), []int32{1}, ids))

		if _, why := newMasker(t, appending).Mask(given); why == nil || why.Reason != chat.ForeignTokens {
			t.Errorf("%v: got %+v", ids, why)
		}

		trusting := newMasker(t, appending, func(c *chat.Config) { c.Recorded = chat.Trust })
		if samples, _ := collect(t, trusting, given); !slices.Equal(samples[0].IDs[1:], ids) {
			t.Errorf("%v: trusting them gives %v", ids, samples)
		}
	}
}
