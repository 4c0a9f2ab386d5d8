package enrich_test

import (
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/gateway/gatewaytest"
	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/internal/prompt"
	"github.com/rowmill/rowmill/llm"
	"github.com/rowmill/rowmill/pipelines"
)

type record = map[string]any

const doubleSchema = `schema: {type: object, properties: {double: {type: integer}}, required: [double]}`

// millWith returns a mill whose role "m" is answered by the handler.
func millWith(t *testing.T, handler gatewaytest.Handler) (*milltest.Mill, *gatewaytest.Server) {
	t.Helper()

	mill, server := milltest.New(t), gatewaytest.New(t, handler)
	mill.Role("m", server.URL)

	return mill, server
}

func llmStep(options ...string) string {
	return "- {uses: llm, with: {model: m, " + strings.Join(options, ", ") + "}}"
}

func numbers(count int) (rows []record) {
	for n := range count {
		rows = append(rows, record{"k": strconv.Itoa(n), "n": n})
	}

	return rows
}

func valuesOf(rows []record, column string) string {
	var values []any
	for _, row := range rows {
		values = append(values, row[column])
	}

	return fmt.Sprint(values)
}

func reasonsOf(mill *milltest.Mill, run *pipelines.Record) (reasons []string) {
	for _, drop := range mill.Drops(run) {
		reasons = append(reasons, drop.RowID+" "+drop.Reason)
	}

	return reasons
}

func echo(request gatewaytest.Request) gatewaytest.Reply {
	return gatewaytest.Say(request.Last()).From("small-2026-01-01")
}

func TestLLMSendsThePromptAndMarksTheAnswer(t *testing.T) {
	t.Parallel()

	mill, server := millWith(t, echo)
	_, out := mill.Through([]record{{"k": "a", "text": "{{ k }}"}}, llmStep(
		`prompt: "Say {{ text | fence }}"`, "system: Be kind.", "temperature: 0, seed: 0, max_output_tokens: 9",
		"request_args: {top_p: 0.5}"))

	request, asked := server.Requests()[0], "Say "+prompt.Fence("{{ k }}")
	want := []llm.Message{{Role: "system", Content: "Be kind.\n\n" + prompt.FenceNotice}, {Role: "user", Content: asked}}

	if diff := cmp.Diff(want, request.Messages); diff != "" {
		t.Error(diff)
	}

	if got := request.Get("[temperature,seed,top_p,max_tokens,max_completion_tokens]").Raw; got != "[0,0,0.5,9]" {
		t.Errorf("the settings are %s", got)
	}

	mark := out[0]["answer_by"].(record)
	if out[0]["answer"] != asked || mark["source"] != "model" || mark["model"] != "small-2026-01-01" ||
		len(mark["prompt_sha256"].(string)) != 64 {
		t.Errorf("got %v", out[0])
	}
}

func TestLLMDropsWhatItCannotAskOrUse(t *testing.T) {
	t.Parallel()

	mill, server := millWith(t, func(request gatewaytest.Request) gatewaytest.Reply {
		return map[string]gatewaytest.Reply{
			"6":  gatewaytest.Say("```json\n{\"double\": 12.0, \"more\": 1}\n```"),
			"3":  gatewaytest.Say(`{"double": "secret"}`),
			"2":  gatewaytest.CutOff(`{"double": 4}`),
			"-6": gatewaytest.Refuse(),
		}[request.Messages[1].Content]
	})

	rows := append(numbers(5), record{"k": "5", "n": nil}, record{"k": "6", "n": -1})
	run, out := mill.Through(rows, llmStep(`prompt: "{{ 6 // n if n != 4 }}"`, doubleSchema, "output: said"))

	want := []string{"0 bad_prompt", "2 bad_answer", "3 truncated", "4 missing_input", "5 missing_input", "6 refused"}
	if diff := cmp.Diff(want, reasonsOf(mill, run)); diff != "" || run.Status != "partial" {
		t.Errorf("the run is %s\n%s", run.Status, diff)
	}

	if got := valuesOf(out, "said"); got != "[map[double:12]]" || server.Count() != 5 {
		t.Errorf("%d requests gave %s", server.Count(), got)
	}

	if drops := fmt.Sprint(mill.Drops(run)); !strings.Contains(drops, "`n`, which is null") ||
		strings.Contains(drops, "secret") {
		t.Errorf("the drops are %s", drops)
	}
}

var bundled = regexp.MustCompile(`id="(\w+)">\n(\d+)\n`)

func TestLLMMatchesABatchBackByID(t *testing.T) {
	t.Parallel()

	// It answers backwards, passes over row 5, and refuses that row when it comes alone.
	mill, server := millWith(t, func(request gatewaytest.Request) gatewaytest.Reply {
		var answers []string

		for _, part := range slices.Backward(bundled.FindAllStringSubmatch(request.Last(), -1)) {
			if n, _ := strconv.Atoi(part[2]); n != 5 {
				answers = append(answers, fmt.Sprintf(`{"id": %q, "answer": {"double": %d}}`, part[1], 2*n))
			}
		}

		if answers == nil {
			return gatewaytest.Refuse()
		}

		return gatewaytest.Say(`{"answers": [` + strings.Join(answers, ",") + `]}`)
	})

	run, out := mill.Through(numbers(7), llmStep(`prompt: "{{ n }}"`, doubleSchema, "batch: 4"))

	got := strings.ReplaceAll(valuesOf(out, "answer"), "map[double:", "[")
	if got != "[[0] [2] [4] [6] [8] [12]]" || server.Count() != 3 || fmt.Sprint(reasonsOf(mill, run)) != "[5 refused]" {
		t.Errorf("%d requests gave %s and %v", server.Count(), got, reasonsOf(mill, run))
	}
}

func TestLLMReadsFilesAsTheyAreSaved(t *testing.T) {
	t.Parallel()

	mill, server := millWith(t, func(request gatewaytest.Request) gatewaytest.Reply {
		return gatewaytest.Say(strconv.Quote(request.Last()))
	})

	ask := func(promptText, schemaText string) (answer, hash any) {
		_, out := mill.Through(numbers(1), llmStep(
			fmt.Sprintf("prompt_file: %q, schema_file: %q", mill.Write("p.txt", promptText), mill.Write("s.json", schemaText))))

		return out[0]["answer"], out[0]["answer_by"].(record)["prompt_sha256"]
	}

	wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeffé\r\n{{ n }}\r\n")))
	plain, plainHash := ask("é\n{{ n }}", `{"type":"string"}`)
	saved, savedHash := ask(string(wide), "\ufeff{\r\n  \"type\": \"string\"\r\n}\r\n")

	if plain != "é\n0" || saved != plain || savedHash != plainHash || server.Count() != 1 {
		t.Errorf("%d requests gave %q and %q, under %s and %s", server.Count(), plain, saved, plainHash, savedHash)
	}

	if edited, hash := ask("e\n{{ n }}", `{"type":"string"}`); edited != "e\n0" || hash == plainHash {
		t.Errorf("an edited file gives %q, under %s", edited, hash)
	}
}

func TestLLMReadsAnotherStepsAnswer(t *testing.T) {
	t.Parallel()

	mill, _ := millWith(t, echo)
	run, out := mill.Through(numbers(2), llmStep(`prompt: '{"double": {{ 2 * n }}}'`, doubleSchema)+"\n"+
		llmStep(`prompt: "{{ answer.double + 1 }}"`))

	if got := valuesOf(out, "answer"); got != "[1 3]" || !strings.Contains(fmt.Sprint(run.Warnings), "it replaces") {
		t.Errorf("got %s, and the warnings %v", got, run.Warnings)
	}
}

func TestMistakesCostNoRequest(t *testing.T) {
	t.Parallel()

	mill, server := millWith(t, echo)
	file := func(option, name, text string) string { return fmt.Sprintf("%s: %q", option, mill.Write(name, text)) }

	const fine = `prompt: "{{ n }}"`

	for steps, want := range map[string]string{
		llmStep("output: a"):                                      "`prompt` or `prompt_file` must say",
		llmStep(`prompt: "{{ m }} {{ kk }}"`):                     `prompt:1: no column "kk"; did you mean "k"?`,
		llmStep(fine, "prompt_file: a"):                           "not both",
		llmStep("prompt_file: none.txt"):                          "none.txt",
		llmStep(file("prompt_file", "empty.txt", "\n")):           "empty.txt is empty",
		llmStep(file("prompt_file", "latin.txt", "\ncaf\xe9")):    "latin.txt:2: the text is not UTF-8",
		llmStep(file("prompt_file", "open.txt", "\n{{ n")):        "open.txt:2: ",
		llmStep(fine, file("schema_file", "s.json", "{\n\"a\"}")): "s.json:2: it is not JSON",
		llmStep(fine, "schema: {score: integer}"):                 "fields go under `properties`",
		llmStep(fine, "request_args: {messages: []}"):             "messages",
		llmStep(fine, "output: Outcome"):                          `may not write "Outcome"`,
		llmStep(fine, "output: n"):                                `have a column "n"`,

		"- {uses: embed, with: {model: m}}":                                  "`text` must say",
		"- {uses: embed, with: {model: m, text: k, output: outcome_source}}": `may not write "outcome_source"`,
	} {
		if _, err := mill.Try(mill.Around(numbers(1), steps)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v; want %q", steps, err, want)
		}
	}

	if server.Count() != 0 {
		t.Errorf("%d requests were sent", server.Count())
	}
}
