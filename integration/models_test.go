//go:build integration

package integration

import (
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/doctor"
	"github.com/rowmill/rowmill/internal/gateway"
	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/llm"
	"github.com/rowmill/rowmill/pipelines"
)

// asking is a mill whose specs have one role, "local".
type asking struct {
	*milltest.Mill

	url, model string
}

// try runs one step on a row for each text, whose id is its position, into the dataset "out".
func (a asking) try(t *testing.T, step string, texts []string, options ...milltest.Option) (*pipelines.Record, error) {
	rows := make([]object, len(texts))
	for i, text := range texts {
		rows[i] = object{"id": fmt.Sprint(i), "text": text}
	}

	spec := a.Write("asking.yaml", fmt.Sprintf(`
name: asking
version: 1
models:
  local: {base_url: %q, model: %s, api_key_env: %s, concurrency: 2, prices: {input: 1, output: 2}}
steps:
  - {uses: read, with: {path: %q, id_column: id}}
  - %s
  - {uses: dataset, with: {name: out}}
`, a.url, a.model, keyVariable, a.JSONL(rows), step))

	return pipelines.Run(t.Context(), spec, a.Config(options...))
}

func (a asking) run(t *testing.T, step string, texts []string, options ...milltest.Option) *pipelines.Record {
	t.Helper()

	record, err := a.try(t, step, texts, options...)
	must(t, err)

	return record
}

func spent(record *pipelines.Record) (usage llm.Usage) {
	for _, role := range record.Models {
		usage = usage.Plus(role.Usage)
	}

	return usage
}

func drops(t *testing.T, record *pipelines.Record, want map[string]int64) {
	t.Helper()

	if record.Status != pipelines.Partial || !maps.Equal(record.DropReasons, want) {
		t.Errorf("the run is %s with the drops %v, want %v", record.Status, record.DropReasons, want)
	}
}

func offline(config *pipelines.Config) { config.Offline = true }

var (
	countries = []string{"France", "Italy", "Japan"}
	tooLong   = strings.Repeat("word ", 3000)
)

const capitals = `{uses: llm, with: {model: local, prompt: "What is the capital of {{ text }}?", output: said,
      temperature: 0, max_output_tokens: 60, schema: {type: object, required: [city, sure], additionalProperties: false,
      properties: {city: {enum: [Tokyo, Rome, Paris]}, sure: {type: boolean}}}}}`

func TestLLM(t *testing.T) {
	a := asking{Mill: milltest.New(t), model: "smollm2"}

	t.Run("with the server", func(t *testing.T) {
		a.url = startLlama(t, a.model, "--ctx-size", "2048", "--parallel", "2")

		t.Run("schema", a.followsASchemaAndPaysOnce)
		t.Run("faults", a.dropsWhatIsCutOffOrTooLong)
		t.Run("wrong key", a.stopsAtAWrongKey)
		t.Run("tools", a.takesAConversationWithTools)
		t.Run("agent", a.endsAnAgentsLoopAndPaysOnce)
		t.Run("doctor", a.satisfiesTheDoctor)
	})

	t.Run("without it", func(t *testing.T) {
		t.Setenv(keyVariable, "unused")

		more := append(slices.Clone(countries), "Peru")
		drops(t, a.run(t, capitals, more, offline), map[string]int64{llm.NotCached: 1})

		if rows := a.Rows("out"); len(rows) != len(countries) {
			t.Errorf("the stored answers gave %v", rows)
		}

		if _, err := a.try(t, capitals, more); !strings.Contains(fmt.Sprint(err), "could not be reached") {
			t.Errorf("the run ended with %v", err)
		}
	})
}

func (a asking) followsASchemaAndPaysOnce(t *testing.T) {
	record := a.run(t, capitals, countries[:2])
	completes(t, record)

	// A question with its schema takes dozens of tokens, and an answer one for each name and value at least.
	used := spent(record)
	if used.Calls != 2 || used.EstimatedCalls != 0 || used.InputTokens < 2*30 || used.OutputTokens < 2*4 ||
		math.Abs(*used.Cost*1e6-float64(used.InputTokens+2*used.OutputTokens)) > 1e-6 {
		t.Errorf("the run spent %+v", used)
	}

	if used := spent(a.run(t, capitals, countries)); used.Calls != 1 || used.Cached != 2 {
		t.Errorf("with one more row, the run spent %+v", used)
	}

	if used := spent(a.run(t, capitals, countries)); used.Calls != 0 {
		t.Errorf("the same run spent %+v", used)
	}

	got := a.SQL("SELECT string_agg(said.city, ' ' ORDER BY id) AS cities, count(said.sure) AS sure FROM out")
	if fmt.Sprint(got) != "[map[cities:Paris Rome Tokyo sure:3]]" {
		t.Errorf("the model said %v", got)
	}
}

func (a asking) dropsWhatIsCutOffOrTooLong(t *testing.T) {
	const step = `{uses: llm, with: {model: local, prompt: "{{ text }}", temperature: 0, max_output_tokens: 3}}`

	record := a.run(t, step, []string{"Tell a long story about a mill.", tooLong})
	drops(t, record, map[string]int64{llm.Truncated: 1, llm.TooLong: 1})

	if used := spent(record); used.Calls != 2 || used.OutputTokens != 3 {
		t.Errorf("the run spent %+v", used)
	}
}

func (a asking) stopsAtAWrongKey(t *testing.T) {
	wrong := os.Getenv(keyVariable) + "2"
	t.Setenv(keyVariable, wrong)

	_, err := a.try(t, capitals, []string{"Chile", "Kenya", "Nepal"})
	if said := fmt.Sprint(err); !strings.Contains(said, "the key in "+keyVariable) || strings.Contains(said, wrong) {
		t.Errorf("the run ended with %v", err)
	}
}

// A model this small calls no tool by itself, so this shows only that the server takes an agent's last request.
func (a asking) takesAConversationWithTools(t *testing.T) {
	client := gateway.New(a.role())
	defer client.Close()

	reply, err := client.Chat(t.Context(), llm.Chat{
		Messages: []llm.Message{
			{Role: llm.User, Content: "Is the mill open? Answer in JSON."},
			{Role: llm.Assistant, Calls: []llm.Call{{ID: "1", Name: "hours", Arguments: "{}"}}},
			{Role: llm.ToolResult, CallID: "1", Content: "Open all day."},
		},
		Tools: []llm.Tool{{Name: "hours", Description: "Gives the opening hours."}}, NoCalls: true,
		Schema: `{"type": "object", "properties": {"open": {"type": "boolean"}}, "required": ["open"],
			"additionalProperties": false}`,
		Temperature: new(0.0), MaxTokens: 40,
	}, nil)
	if err != nil || !gjson.Get(reply.Content, "open").IsBool() {
		t.Errorf("the reply is %+v: %v", reply, err)
	}
}

func (a asking) endsAnAgentsLoopAndPaysOnce(t *testing.T) {
	const step = `{uses: agent, with: {model: local, prompt: "Is {{ text }} a country?", columns: [text], max_turns: 2,
      temperature: 0, max_output_tokens: 60, schema: {type: object, required: [country], additionalProperties: false,
      properties: {country: {type: boolean}}}}}`

	a.Mill = milltest.New(t)
	first := a.run(t, step, countries[:2])
	answered := int64(len(a.Rows("out")))

	// Whatever a model this small says, the server must take each request. An answer may need a repair.
	unusable := first.DropReasons[llm.Truncated] + first.DropReasons[llm.BadAnswer] + first.DropReasons[llm.OutOfTurns]
	if used := spent(first); answered+unusable != 2 || used.Calls < 2 || used.Calls > 2*(2+1) {
		t.Errorf("%d rows were answered, with the drops %v, for %+v", answered, first.DropReasons, used)
	}

	if used := spent(a.run(t, step, countries[:2])); used.Calls < unusable || used.Calls > 2*unusable {
		t.Errorf("after %d drops, the same run spent %+v", unusable, used)
	}
}

func (a asking) role() gateway.Config {
	return gateway.Config{Role: "local", BaseURL: a.url, Model: a.model, KeyVariable: keyVariable}
}

// diagnoses runs the doctor on a role, and looks for a verdict and a message.
func (a asking) diagnoses(t *testing.T, embeds bool, verdict doctor.Verdict, message string) {
	t.Helper()

	report, err := doctor.Examine(t.Context(), a.Lake, []doctor.Role{{Config: a.role(), Embeds: embeds}})
	must(t, err)

	last := report.Checks[len(report.Checks)-1]
	if report.OK != (verdict == doctor.OK) || last.Verdict != verdict || !strings.Contains(last.Message, message) {
		t.Errorf("want %s and %q, but the doctor found %+v", verdict, message, report)
	}
}

func (a asking) at(url, model string) asking { return asking{a.Mill, url, model} }

func (a asking) satisfiesTheDoctor(t *testing.T) {
	a.diagnoses(t, false, doctor.OK, "json_schema is accepted and followed")
	a.diagnoses(t, true, doctor.Failed, "does not support embeddings")
	a.at(a.url+"/v1", a.model).diagnoses(t, false, doctor.Failed, "has /v1 twice; make it "+a.url)
	a.at(a.url, "smolm2").diagnoses(t, false, doctor.Failed, `did you mean "smollm2"?`)
}

func TestEmbed(t *testing.T) {
	const step = `{uses: embed, with: {model: local, text: text, output: vector}}`

	a := asking{milltest.New(t), startLlama(t, "minilm", "--embeddings"), "minilm"}
	texts := []string{
		"My parcel has not arrived yet.", tooLong, "I am still waiting for the package to be delivered.",
		"The orchestra played a symphony.",
	}

	record := a.run(t, step, texts)
	drops(t, record, map[string]int64{llm.TooLong: 1})

	if used := spent(record); used.InputTokens < 20 || used.OutputTokens != 0 || used.EstimatedCalls != 0 {
		t.Errorf("the run spent %+v", used)
	}

	near := a.SQL(`SELECT len(b.vector) AS length, list_cosine_similarity(a.vector, b.vector) AS cosine
		FROM out a, out b WHERE a.id = '0' AND b.id != '0' ORDER BY b.id`)
	if len(near) != 2 || near[0]["length"] != 384.0 || near[0]["cosine"].(float64) < near[1]["cosine"].(float64)+0.3 {
		t.Errorf("the paraphrase and the other text are at %v", near)
	}

	if used := spent(a.run(t, step, texts[2:])); used.Calls != 0 || used.Cached != 2 {
		t.Errorf("on known texts, the run spent %+v", used)
	}

	a.diagnoses(t, true, doctor.OK, "vectors of 384 numbers")
	a.diagnoses(t, false, doctor.OK, "vectors of 384 numbers")
	a.at(strings.TrimSuffix(a.url, "/v1"), a.model).diagnoses(t, true, doctor.Failed, "lacks /v1")
}
