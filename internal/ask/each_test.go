package ask_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/answers"
	"github.com/rowmill/rowmill/internal/ask"
	"github.com/rowmill/rowmill/internal/gateway/gatewaytest"
	"github.com/rowmill/rowmill/internal/typed"
	"github.com/rowmill/rowmill/llm"
)

func texts(all ...string) (made []llm.Text) {
	for _, text := range all {
		made = append(made, llm.Text{Row: "row " + text, Text: text})
	}

	return made
}

func outcomes[T any](t *testing.T, describe func(T) string) func([]llm.Result[T], error) string {
	t.Helper()

	return func(results []llm.Result[T], err error) string {
		if err != nil {
			t.Fatal(err)
		}

		all := make([]string, len(results))

		for i, result := range results {
			if all[i] = describe(result.Value); result.Failure != nil {
				all[i] = result.Failure.Reason
			}
		}

		return strings.Join(all, " ")
	}
}

func content(reply llm.Reply) string { return reply.Content }

var part = regexp.MustCompile(`<request-\w+ id="(\w+)">\n(.*)\n</`)

// bundled answers each number with itself as a score. Of a bundle, it sends the items as they are changed.
func bundled(change func(items []string) []string) gatewaytest.Handler {
	return func(r gatewaytest.Request) gatewaytest.Reply {
		if strings.Contains(r.Last(), "666") {
			return gatewaytest.Refuse()
		}

		var items []string
		for _, found := range part.FindAllStringSubmatch(r.Last(), -1) {
			items = append(items, fmt.Sprintf(`{"id":%q,"answer":{"score":%s}}`, found[1], found[2]))
		}

		if items == nil {
			return gatewaytest.Say(`{"score":` + r.Last() + `}`)
		}

		return gatewaytest.Say(`{"answers":[` + strings.Join(change(items), ",") + `]}`)
	}
}

func TestAnswersAreMatchedByIDAndTheRestAreAskedAlone(t *testing.T) {
	replace := func(old, fresh string) func([]string) []string {
		return func(items []string) []string {
			return []string{regexp.MustCompile(old).ReplaceAllString(strings.Join(items, ","), fresh)}
		}
	}

	for name, c := range map[string]struct {
		change func([]string) []string
		calls  int64
	}{
		"in order":       {slices.Clone[[]string], 1},
		"out of order":   {func(items []string) []string { return []string{items[2], items[0], items[1]} }, 1},
		"one is missing": {func(items []string) []string { return items[1:] }, 2},
		"one twice":      {func(items []string) []string { return append(items, replace(":1}", ":9}")(items[:1])...) }, 2},
		"one is wrong":   {replace(`:2}`, `:"two"}`), 2},
		"other ids":      {replace(`"r\w+"`, `"1"`), 4},
		"no JSON":        {replace(`}$`, ``), 4},
	} {
		t.Run(name, func(t *testing.T) {
			const want = `{"score":1} {"score":2} {"score":3} {"score":1}`

			b, shared, asked := newBench(t, bundled(c.change)), llm.Chat{Schema: scored}, texts("1", "2", "3", "1")

			check(t, "answers", outcomes(t, content)(b.open(ask.Online).ChatEach(t.Context(), shared, asked)), want)
			check(t, "calls", b.spent.Calls, c.calls)
			check(t, "a later run's", outcomes(t, content)(b.open(ask.Offline).ChatEach(t.Context(), shared, asked)), want)
		})
	}
}

func TestATextIsPaidForOnceWhateverItsNeighbours(t *testing.T) {
	b, shared := newBench(t, bundled(slices.Clone)), llm.Chat{Schema: scored}
	model := b.open(ask.Online)

	check(t, "beside a refused one", outcomes(t, content)(model.ChatEach(t.Context(), shared, texts("1", "666", "2"))),
		`{"score":1} refused {"score":2}`)
	check(t, "beside new ones", outcomes(t, content)(model.ChatEach(t.Context(), shared, texts("4", "2", "5"))),
		`{"score":4} {"score":2} {"score":5}`)

	last := b.Requests()[b.Count()-1]
	check(t, "texts in the last request", len(part.FindAllString(last.Last(), -1)), 2)
}

func TestTheSchemaOfABundleKeepsItsReferences(t *testing.T) {
	const schema = `{"$defs":{"n":{"type":"integer"}},"type":"object","properties":{"score":{"$ref":"#/$defs/n"},` +
		`"part":{"$ref":"#"},"best":{"$ref":"#/properties/score"}}}`

	b := newBench(t, bundled(slices.Clone))
	outcomes(t, content)(b.open(ask.Online).ChatEach(t.Context(), llm.Chat{Schema: schema}, texts("1", "2")))

	sent, err := typed.Compile(b.Requests()[0].Get("response_format.json_schema.schema").Raw)
	if err != nil {
		t.Fatal(err)
	}

	for score, valid := range map[string]bool{
		`1`: true, `"one"`: false, `1,"part":{"best":2}`: true, `1,"part":{"best":"two"}`: false,
	} {
		_, err := sent.Check(`{"answers":[{"id":"r1","answer":{"score":` + score + `}}]}`)
		check(t, "the score "+score+" is valid", err == nil, valid)
	}
}

func vector(e llm.Embedding) string { return fmt.Sprint(e.Model, e.Vector) }

func TestOneTextThatCannotBeEmbeddedCostsOnlyItself(t *testing.T) {
	b := newBench(t, func(r gatewaytest.Request) gatewaytest.Reply {
		if slices.Contains(r.Input, "endless") {
			return gatewaytest.Fail(http.StatusBadRequest, "context_length_exceeded")
		}

		var vectors [][]float32
		for _, text := range r.Input {
			vectors = append(vectors, []float32{float32(len(text)), -0.5})
		}

		return gatewaytest.Vectors(vectors...)
	})

	asked := texts("a", "bb", "endless", "ccc", "a")
	want := "small[1 -0.5] small[2 -0.5] too_long small[3 -0.5] small[1 -0.5]"

	check(t, "vectors", outcomes(t, vector)(b.open(ask.Online).Embed(t.Context(), asked, 0)), want)
	check(t, "a later run's", outcomes(t, vector)(b.open(ask.Online).Embed(t.Context(), asked, 0)), want)
	check(t, "its calls and cached answers", [2]int64{b.spent.Calls, b.spent.Cached}, [2]int64{1, 4})
	check(t, "other dimensions", outcomes(t, vector)(b.open(ask.Offline).Embed(t.Context(), asked[:1], 2)), llm.NotCached)
}

// Lakes hold answers under these keys and in these forms, as docs/format.md states them.
func TestStoredAnswersAreFoundForGood(t *testing.T) {
	b := newBench(t, inTurn())
	cache := answers.Open(b.lake)

	for request, value := range map[string]string{
		`{"kind":"chat","model":["test","small"],"messages":[{"role":"assistant","content":"a \u003c b","calls":` +
			`[{"id":"1","name":"f","arguments":"{}"}]},{"role":"tool","content":"","call_id":"1"}],"tools":[{"name":"f",` +
			`"description":"","parameters":"{}"}],"no_calls":true,"schema":"{}","temperature":0,"seed":7,` +
			`"args":"{}"}`: `{"content":"1","model":"m"}`,
		`{"kind":"each","model":["test","small"],"text":"t"}`:                 `{"content":"2","model":"m"}`,
		`{"kind":"embed","model":["test","small"],"text":"t","dimensions":1}`: "\x01m\x00\x00\xc0\x3f",
	} {
		entry := answers.Entry{Key: sha256.Sum256([]byte(request)), Value: []byte(value)}
		if err := cache.Put(t.Context(), entry); err != nil {
			t.Fatal(err)
		}
	}

	if err := cache.Close(t.Context()); err != nil {
		t.Fatal(err)
	}

	model := b.open(ask.Offline)
	chat := llm.Chat{
		Messages: []llm.Message{
			{Role: llm.Assistant, Content: "a < b", Calls: []llm.Call{{ID: "1", Name: "f", Arguments: "{}"}}},
			{Role: llm.ToolResult, CallID: "1"},
		},
		Tools: []llm.Tool{{Name: "f", Parameters: "{}"}}, NoCalls: true, Schema: "{}", Temperature: new(0.0),
		Seed: new(int64(7)), MaxTokens: 9, Args: "{}",
	}

	check(t, "a chat", outcome(model.Chat(t.Context(), chat)), "1")
	check(t, "one of several", outcomes(t, content)(model.ChatEach(t.Context(), llm.Chat{}, texts("t"))), "2")
	check(t, "an embedding", outcomes(t, vector)(model.Embed(t.Context(), texts("t"), 1)), "m[1.5]")
}
