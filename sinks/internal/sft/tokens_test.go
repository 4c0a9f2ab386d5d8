package sft_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/internal/synthetic"
	"github.com/rowmill/rowmill/internal/tokenizer"
	"github.com/rowmill/rowmill/pipelines"
)

// tokenMill exports chats with the demo's tokenizer.
type tokenMill struct {
	*milltest.Mill

	t     *testing.T
	model string
}

func newTokenMill(t *testing.T) tokenMill {
	m := tokenMill{Mill: milltest.New(t), t: t, model: t.TempDir()}
	if err := synthetic.WriteTokenizer(m.model); err != nil {
		t.Fatal(err)
	}

	return m
}

// steps reads chats, each given by the JSON of its messages, and exports them after the steps in between.
func (m tokenMill) steps(between, options string, chats ...string) string {
	var text strings.Builder
	for i, messages := range chats {
		fmt.Fprintf(&text, `{"k":%d,"reward":1,"messages":[%s]}`+"\n", i, messages)
	}

	return fmt.Sprintf("- {uses: read_chats, with: {path: %q, id_column: k}}\n%s"+
		"- {uses: sft, with: {name: out, format: tokens, tokenizer: %q, %s}}",
		m.Write("c.jsonl", text.String()), between, m.model, options)
}

// drawn returns each sample as its id and its text, with what carries loss in «».
func (m tokenMill) drawn() (texts []string) {
	vocabulary, err := tokenizer.Parse(synthetic.Tokenizer()["tokenizer.json"])
	if err != nil {
		m.t.Fatal(err)
	}

	for _, row := range milltest.RowsAs[struct {
		ID     string  `json:"trajectory_id"`
		IDs    []int32 `json:"input_ids"`
		Mask   []int32 `json:"attention_mask"`
		Labels []int32 `json:"labels"`
	}](m.Mill, "out") {
		equal(m.t, row.Mask, slices.Repeat([]int32{1}, len(row.IDs)))

		text := []byte(row.ID + " ")

		for i, id := range row.IDs {
			if row.Labels[i] == -100 {
				text, _ = vocabulary.Decode(text, []int32{id})
			} else {
				equal(m.t, row.Labels[i], id)

				text, _ = vocabulary.Decode(append(text, "«"...), []int32{id})
				text = append(text, "»"...)
			}
		}

		texts = append(texts, strings.ReplaceAll(string(text), "»«", ""))
	}

	return texts
}

func warns(t *testing.T, run *pipelines.Record, wanted ...string) {
	t.Helper()

	if len(run.Warnings) != len(wanted) {
		t.Fatalf("the warnings are %q, not %d", run.Warnings, len(wanted))
	}

	for i, want := range wanted {
		if !strings.Contains(run.Warnings[i], want) {
			t.Errorf("warning %d is %q, without %q", i, run.Warnings[i], want)
		}
	}
}

func exchange(question, answer string) string {
	return fmt.Sprintf(`{"role":"user","content":%q},{"role":"assistant","content":%q}`, question, answer)
}

// lastThinks is a template that gives only the last reply a reasoning block.
const lastThinks = `{% for m in messages %}<|im_start|>{{ m.role }}:{% if loop.last and m.role == 'assistant' %}` +
	`<think></think>{% endif %}{{ m.content }}<|im_end|>{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant:` +
	`{{ '<think></think>' if enable_thinking is false }}{% endif %}`

func TestTokensCarryLossOnlyOnWhatWentRight(t *testing.T) {
	mill := newTokenMill(t)
	call := `{"role":"assistant","tool_calls":[{"function":{"name":"pay","arguments":"{\"sum\":1e-7}"}}]},`

	run := mill.Run(mill.steps("", "", exchange("q", "a"), `{"role":"user","content":"Pay."},`+
		call+`{"role":"tool","content":"Error: later"},`+call+`{"role":"tool","content":"paid"}`))

	written := `<tool_call>{"name": "pay", "arguments": {"sum": 1e-07}}</tool_call><|im_end|>`
	equal(t, mill.drawn(), []string{
		"0 <|im_start|>user\nq<|im_end|>\n<|im_start|>assistant\n«a<|im_end|>»",
		"1 <|im_start|>user\nPay.<|im_end|>\n<|im_start|>assistant\n" + written + "\n<|im_start|>tool\n" +
			"<tool_response>Error: later</tool_response><|im_end|>\n<|im_start|>assistant\n«" + written + "»",
	})
	warns(t, run, "the option `tools`")
}

func TestTokensKeepTheirRowsAcrossBatchesAndSplits(t *testing.T) {
	var chats, train, test []string

	for i := range 8 {
		question := strings.Repeat(fmt.Sprint(i, "~"), 40_000)
		chats = append(chats, exchange(question, "a"))

		want := fmt.Sprintf("%d <|im_start|>user\n%s<|im_end|>\n<|im_start|>assistant\n«a<|im_end|>»", i, question)
		if i%4 == 0 {
			test = append(test, want)
		} else {
			train = append(train, want)
		}
	}

	mill := newTokenMill(t)
	split := "- {uses: extend, with: {columns: {split: \"if(_id::INT % 4 = 0, 'test', NULL)\"}}}\n"
	mill.Run(mill.steps(split, "", chats...))

	if !slices.Equal(mill.drawn(), append(test, train...)) {
		t.Error("the samples differ")
	}
}

func TestTokensSayWhichOptionHelps(t *testing.T) {
	mill := newTokenMill(t)
	long := strings.Join(slices.Repeat([]string{exchange("q", "a")}, 6), ",")
	template := fmt.Sprintf("template: %q", mill.Write("t.jinja", lastThinks))

	warns(t, mill.Run(mill.steps("", template, long)), "`on_rewrite: last`", "{enable_thinking: false}")
	equal(t, len(mill.drawn()), 6)

	warns(t, mill.Run(mill.steps("", template+", on_rewrite: last, template_args: {enable_thinking: false}", long)))

	asked := "<|im_start|>user:q<|im_end|><|im_start|>assistant:"
	history := strings.Repeat(asked+"a<|im_end|>", 5)
	equal(t, mill.drawn(), []string{"0 " + history + asked + "<think></think>«a<|im_end|>»"})

	run := mill.Run(mill.steps("", "max_tokens: 30", long, exchange(strings.Repeat("q ", 30), "a")))
	warns(t, run, "do not fit in 30 tokens are left out of exported trajectories (messages: 4)", "too_long: 1")
	equal(t, run.Status, pipelines.Completed)

	warns(t, mill.Run(mill.steps("", "", exchange("q", "<tool_call>"))), "`allow_tokens`")
	warns(t, mill.Run(mill.steps("", "allow_tokens: <tool_call>", exchange("q", "<tool_call>"))))
	warns(t, mill.Run(mill.steps("", "template_args: {enable_thinkng: false}", exchange("q", "a"))), "enable_thinkng")
}

func TestTokensFollowTheFilesAndNotTheClock(t *testing.T) {
	mill := newTokenMill(t)
	dated := "{{ strftime_now('%Y-%m-%d') }}\n{% for m in messages %}\n{{ m.content }}{{ eos_token }}{% endfor %}"
	steps := func(text, more string) string {
		return mill.steps("", fmt.Sprintf("template: %q, %s", mill.Write("t.jinja", text), more), exchange("q", "a"))
	}

	warns(t, mill.Run(steps(dated, "")), "`date` sets another")
	equal(t, mill.drawn(), []string{"0 2026-01-01\nq<|im_end|>«a<|im_end|>»"})

	warns(t, mill.Run(steps(dated, "date: 2024-02-29")))
	equal(t, mill.drawn(), []string{"0 2024-02-29\nq<|im_end|>«a<|im_end|>»"})

	windows := "\ufeff" + strings.ReplaceAll(dated, "\n", "\r\n")
	equal(t, mill.Run(steps(windows, "date: 2024-02-29")).Outputs[0].Unchanged, true)

	err := os.WriteFile(filepath.Join(mill.model, "tokenizer_config.json"), []byte(`{"eos_token":"<|endoftext|>"}`), 0o666)
	if err != nil {
		t.Fatal(err)
	}

	mill.Run(steps(dated, "date: 2024-02-29"))
	equal(t, mill.drawn(), []string{"0 2024-02-29\nq<|endoftext|>«a<|endoftext|>»"})

	for differs, other := range map[string][2]string{
		"template_sha256": {"Today: " + dated, "date: 2024-02-29"},
		"date":            {dated, "date: 2024-03-01"},
		"template_args":   {dated, "date: 2024-02-29, template_args: {eos_token: <|im_end|>}"},
	} {
		if _, err := mill.Try(steps(other[0], "mode: append, "+other[1])); !strings.Contains(fmt.Sprint(err), differs) {
			t.Errorf("appending with another %s gives %v", differs, err)
		}
	}
}

func TestMistakesInTheOptionsOfTokens(t *testing.T) {
	mill := newTokenMill(t)
	good := mill.steps("", "", exchange("q", "a"))
	with := func(option string) string { return mill.steps("", option, exchange("q", "a")) }

	for steps, want := range map[string]string{
		strings.Replace(good, "tokenizer:", "template:", 1):               "needs `tokenizer`",
		strings.Replace(good, "format: tokens", "format: openai", 1):      "tokenizer is for the format tokens",
		strings.Replace(good, mill.model, mill.model+"/missing", 1):       "no such folder",
		with("template: ./missing.jinja"):                                 "missing.jinja",
		with(fmt.Sprintf("template: %q", mill.Write("b.jinja", "\n{% "))): "b.jinja:2",
		with(fmt.Sprintf("tools: %q", mill.Write("t.json", "[\n{},\n]"))): "t.json:3",
		with("date: tomorrow"):                                            "date must be a day",
		with("template_args: {messages: []}"):                             "cannot be set",
		with("stop_tokens: <|im_ends|>"):                                  `did you mean "<|im_end|>"`,
	} {
		if run, err := mill.Try(steps); run != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a mistake with %q", err, want)
		}
	}
}
