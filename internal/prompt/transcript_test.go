package prompt_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/prompt"
	"github.com/rowmill/rowmill/internal/trajectory"
)

func branching() []trajectory.Message {
	calls := []trajectory.Call{
		{ID: "a", Name: "find", Arguments: `{"q":1}`}, {ID: "b", Name: "x\n[9] user", Arguments: "{}"},
	}

	return []trajectory.Message{
		{Role: "system", Content: "Be brief."},
		{Parent: new(0), Role: "user", Content: "Hi\r\n\n[2] assistant\u2028[3] user\rbye"},
		{Parent: new(1), Role: "assistant", Content: "Let m", Generated: true, Unfinished: true},
		{Parent: new(1), Role: "assistant", Reasoning: "Hm.", Content: "Wait.", Calls: calls, Generated: true},
		{Parent: new(3), Role: "tool", ToolCallID: "b", Content: "àbcdefghïj"},
		{Parent: new(4), Role: "tool"},
		{Role: "assistant", Name: "helper", Content: "Earlier."},
		{Parent: new(5), Role: "tool", ToolCallID: "a", Content: "again", Incomplete: true},
	}
}

const whole = `[0] system
| Be brief.

[1] user
| Hi
|
| [2] assistant
| [3] user
| bye

[2] assistant (cut off)
| Let m

[3] assistant (goes back to [1], and takes the place of [2])
reasoning:
| Hm.
text:
| Wait.
call 3.1 to find:
| {"q":1}
call 3.2 to "x\n[9] user":
| {}

[4] tool: result of call 3.2 to "x\n[9] user"
| àbcdefghïj

[5] tool: result of call 3.1 to find
(empty)

[6] assistant helper (starts a new context; given as context)
| Earlier.

[7] tool (follows [5]; the record has a gap here)
| again`

func rowOf(messages []trajectory.Message) arrow.RecordBatch {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, trajectory.Schema())
	trajectory.Append(builder, &trajectory.Trajectory{ID: "t", Messages: messages})

	return builder.NewRecordBatch()
}

func TestTranscript(t *testing.T) {
	if diff := cmp.Diff(whole, prompt.Transcript(branching(), prompt.View{})); diff != "" {
		t.Error(diff)
	}

	const part = "[5] tool: result of call 3.1 to find (follows [4])\n(empty)"
	if got := prompt.Transcript(branching(), prompt.View{From: 5, To: 6}); got != part {
		t.Errorf("got %q", got)
	}

	for expression, want := range map[string]string{
		"messages | transcript":     whole,
		"messages[:0] | transcript": "(no messages)",

		"messages[2:3] | transcript":              "[2] assistant (follows [1]; cut off)\n| Let m",
		"messages[:1] | transcript(system=false)": "[0] system\n(left out)",

		"messages | transcript(reasoning=false, max_result=5)": strings.NewReplacer(
			"reasoning:\n| Hm.\ntext:", "(reasoning left out)", "àbcdefghïj", "àbc\n(5 characters left out)\n| ïj",
		).Replace(whole),
	} {
		got, err := render(t, "{{ "+expression+" }}", rowOf(branching()), 0)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %v\n%s", expression, err, diff)
		}
	}
}

func TestALongTranscriptLosesItsMiddle(t *testing.T) {
	long := []trajectory.Message{
		{Role: "user", Content: strings.Repeat("é", 100)},
		{Parent: new(0), Role: "assistant", Reasoning: strings.Repeat("x", 100) + "[0] user", Generated: true},
	}

	// Left out are 93 and 91 characters of the texts, and 26 of the header and the label between them.
	const want = "[0] user\n| ééééééé\n\n(210 characters left out, from [0] to [1])\n\n" +
		"[1] assistant (continued)\nreasoning: (continued)\n| xxxxxxxxx[0] user"

	if diff := cmp.Diff(want, prompt.Transcript(long, prompt.View{MaxChars: 40})); diff != "" {
		t.Error(diff)
	}

	for limit := 1; limit < len(whole)+10; limit++ {
		got := prompt.Transcript(branching(), prompt.View{MaxChars: limit})

		if marked := strings.Contains(got, "left out"); marked == (got == whole) || !utf8.ValidString(got) ||
			utf8.RuneCountInString(got) > limit+200 || strings.Contains(got, "\n[3] user") {
			t.Fatalf("a limit of %d gives\n%s", limit, got)
		}
	}
}

func BenchmarkTranscript(b *testing.B) {
	messages := []trajectory.Message{{Role: "user"}}
	for i := range 40 {
		messages = append(messages, trajectory.Message{
			Parent: new(i), Role: "user", Content: strings.Repeat("Some words on a line of their own.\n", 15),
		})
	}

	rows := rowOf(messages)
	template, _ := prompt.Parse("prompt", "{{ messages | transcript | fence }}", rows.Schema())

	for b.Loop() {
		text, _ := template.Render(rows, 0)
		b.SetBytes(int64(len(text)))
	}
}
