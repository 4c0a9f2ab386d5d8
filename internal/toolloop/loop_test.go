package toolloop_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/prompt"
	"github.com/rowmill/rowmill/internal/toolloop"
	"github.com/rowmill/rowmill/llm"
)

// scripted makes the calls of one turn after another, and then answers.
type scripted struct {
	llm.Model

	turns [][]llm.Call
	chats []llm.Chat
}

func (s *scripted) Chat(_ context.Context, chat llm.Chat) (llm.Reply, error) {
	if s.chats = append(s.chats, chat); len(s.chats) <= len(s.turns) {
		return llm.Reply{Calls: s.turns[len(s.chats)-1]}, nil
	}

	return llm.Reply{Content: "done", Model: "m"}, nil
}

// results returns what the tools said, as the last request has it.
func (s *scripted) results() (said []string) {
	for _, m := range s.chats[len(s.chats)-1].Messages {
		if m.Role == llm.ToolResult {
			said = append(said, m.Content)
		}
	}

	return said
}

func call(name, arguments string) llm.Call { return llm.Call{Name: name, Arguments: arguments} }

func usual() toolloop.Limits { return toolloop.Limits{Turns: 4, Calls: 20, PageBytes: 2 << 20} }

func loop(t *testing.T, limits toolloop.Limits, tools ...*toolloop.Tool) *toolloop.Loop {
	t.Helper()

	l, err := toolloop.New(limits, tools...)
	if err != nil {
		t.Fatal(err)
	}

	return l
}

func run(t *testing.T, l *toolloop.Loop, row *toolloop.Row, turns ...[]llm.Call) (*scripted, toolloop.Outcome, error) {
	model := &scripted{turns: turns}
	outcome, err := l.Run(t.Context(), model, llm.Chat{Messages: []llm.Message{{Role: llm.User, Content: "?"}}}, row)

	return model, outcome, err
}

// expect makes each call, written as a name and its arguments, and compares its result.
func expect(t *testing.T, l *toolloop.Loop, row *toolloop.Row, results map[string]string) {
	t.Helper()

	for written, want := range results {
		name, arguments, _ := strings.Cut(written, " ")

		model, _, err := run(t, l, row, []llm.Call{call(name, arguments)})
		if err != nil {
			t.Errorf("%s: %v", written, err)
		} else if got := model.results()[0]; got != want {
			t.Errorf("%s gave\n%.2000s\nwant\n%.2000s", written, got, want)
		}
	}
}

func data(lines ...string) string { return prompt.Fence(strings.Join(lines, "\n")) }
func failed(text string) string   { return "The call failed.\n" + data(text) }

func reason(err error) string {
	if failure, ok := errors.AsType[*llm.Failure](err); ok {
		return failure.Reason
	}

	return fmt.Sprint(err)
}

// note returns a row with a text and a list, and the tool that reads them.
func note(t *testing.T, text string) (*toolloop.Row, *toolloop.Tool) {
	schema := arrow.NewSchema([]arrow.Field{
		columns.Field("text", arrow.BinaryTypes.String), columns.Field("list", arrow.ListOf(arrow.PrimitiveTypes.Int64)),
		columns.Field("private", arrow.BinaryTypes.String),
	}, nil)

	rows := fmt.Sprintf(`[{"text": %q, "list": [1, 2], "private": "no"}]`, text)

	values, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(rows))
	if err != nil {
		t.Fatal(err)
	}

	return &toolloop.Row{ID: "r1", Values: values}, toolloop.Columns([]string{"text", "list"})
}

const readText = `{"name":"text"}`

func TestCallsAreAnsweredAndRecorded(t *testing.T) {
	row, tool := note(t, "hello")

	model, outcome, err := run(t, loop(t, usual(), tool), row,
		[]llm.Call{{ID: "call00002", Name: "read_column", Arguments: `{ "name": "text" }`}, call("read column", "{oops")},
		[]llm.Call{{ID: "call00002", Name: "read_column", Arguments: `{"name": "list", "search": null}`}})
	if err != nil {
		t.Fatal(err)
	}

	messages := []llm.Message{
		{Role: "user", Content: "?"},
		{Role: "assistant", Calls: []llm.Call{
			{ID: "call00002", Name: "read_column", Arguments: `{ "name": "text" }`},
			{ID: "call00003", Name: "unknown", Arguments: "{}"},
		}},
		{Role: "tool", CallID: "call00002", Content: data("hello")},
		{Role: "tool", CallID: "call00003", Content: failed(`no tool "read column"; did you mean "read_column"?`)},
		{Role: "assistant", Calls: []llm.Call{
			{ID: "call00004", Name: "read_column", Arguments: `{"name": "list", "search": null}`},
		}},
		{Role: "tool", CallID: "call00004", Content: data("[1,2]")},
	}
	if diff := cmp.Diff(messages, model.chats[2].Messages); diff != "" {
		t.Error(diff)
	}

	want := toolloop.Outcome{Reply: llm.Reply{Content: "done", Model: "m"}, Trail: toolloop.Trail{
		Turns: 3,
		Calls: []toolloop.TrailCall{
			{Turn: 1, Tool: "read_column", Arguments: readText},
			{Turn: 1, Tool: "read column", Arguments: "{oops", Failed: true},
			{Turn: 2, Tool: "read_column", Arguments: `{"name":"list","search":null}`},
		},
	}}
	if diff := cmp.Diff(want, outcome); diff != "" {
		t.Error(diff)
	}
}

func TestBadArgumentsGoBackToTheModel(t *testing.T) {
	row, tool := note(t, "hello")

	for arguments, want := range map[string]string{
		"":                              "name",
		"[1]":                           "object",
		`{"name": "text"`:               `these are not: {"name": "text"`,
		`{"name": 1}`:                   "string",
		`{"name": "text", "x": 1}`:      "x",
		`{"name": "a", "name": "text"}`: "name",
		`{"name": "private"}`:           `no column "private"`,
	} {
		model, _, err := run(t, loop(t, usual(), tool), row, []llm.Call{call("read_column", arguments)})

		got := model.results()[0]
		if err != nil || !strings.HasPrefix(got, "The call failed") || !strings.Contains(got, want) {
			t.Errorf("%s gave %q, %v", arguments, got, err)
		}
	}
}

func TestTheLastTurnMustAnswer(t *testing.T) {
	row, tool := note(t, "hello")
	l, again := loop(t, usual(), tool), []llm.Call{call("read_column", readText)}

	model, outcome, err := run(t, l, row, again, again, again)
	if err != nil || outcome.Trail.Turns != 4 {
		t.Fatalf("got %+v, %v", outcome, err)
	}

	for i, chat := range model.chats {
		told := strings.HasSuffix(chat.Messages[len(chat.Messages)-1].Content, "give your answer now.")
		if last := i == 3; chat.NoCalls != last || told != last || len(chat.Tools) != 2 {
			t.Errorf("turn %d: NoCalls is %v, told is %v, with %d tools", i+1, chat.NoCalls, told, len(chat.Tools))
		}
	}

	if model, _, err = run(t, l, row, again, again, again, again); reason(err) != "out_of_turns" || len(model.chats) != 4 {
		t.Errorf("a model that never answers gave %v after %d turns", err, len(model.chats))
	}
}

func TestCallsPastTheLimitAreNotMade(t *testing.T) {
	row, tool := note(t, "hello")

	model, outcome, err := run(t, loop(t, toolloop.Limits{Turns: 3, Calls: 2, PageBytes: 99}, tool), row,
		slices.Repeat([]llm.Call{call("read_column", readText)}, 500))

	results := model.results()
	if err != nil || len(results) != 2 || len(model.chats[1].Messages[1].Calls) != 2 || len(outcome.Trail.Calls) != 2 ||
		!strings.Contains(results[1], "first 2 of your 500 calls") {
		t.Errorf("got %q, %v", results, err)
	}
}

func TestLongResultsComeInPages(t *testing.T) {
	row, tool := note(t, "one two\nthree €€€€ end")
	page := func(result, n int) llm.Call {
		return call("read_page", fmt.Sprintf(`{"result":%d,"page":%d}`, result, n))
	}

	model, _, err := run(t, loop(t, toolloop.Limits{Turns: 9, Calls: 9, PageBytes: 10}, tool), row,
		[]llm.Call{call("read_column", readText)}, []llm.Call{page(1, 2), page(1, 4)})

	want := []string{
		data("one two\n") + "\n" + `Cut: that was page 1 of 4. For the next, call read_page with {"result": 1, "page": 2}.`,
		data("three €") + "\n" + `Cut: that was page 2 of 4. For the next, call read_page with {"result": 1, "page": 3}.`,
		data("end") + "\nThat was page 4 of 4.",
	}
	if diff := cmp.Diff(want, model.results()); diff != "" || err != nil {
		t.Error(err, diff)
	}

	model, _, _ = run(t, loop(t, toolloop.Limits{Turns: 9, Calls: 9, PageBytes: 20}, tool), row,
		[]llm.Call{call("read_column", readText), page(1, 3), page(9, 1)})

	for _, got := range model.results()[1:] {
		if !strings.HasPrefix(got, "The call failed") {
			t.Errorf("a page that is not there gave %q", got)
		}
	}
}

func TestSearchingAColumn(t *testing.T) {
	far := strings.Repeat("é", 150)
	row, tool := note(t, "A.B"+far+"a.b axb a.b")
	l := loop(t, usual(), tool)

	expect(t, l, row, map[string]string{
		`read_column {"name": "text", "search": "a.b"}`: data(`"A.B`+far[:100]+`"…`, `…"`+far[:100]+`a.b axb a.b"`),
		`read_column {"name": "text", "search": "("}`:   data("No match."),
	})

	row, _ = note(t, strings.Repeat("x"+far, 30))
	model, _, _ := run(t, l, row, []llm.Call{call("read_column", `{"name": "text", "search": "x"}`)})

	if got := model.results()[0]; strings.Count(got, "x"+far[:100]) != 20 || !strings.Contains(got, "further matches") ||
		!utf8.ValidString(got) {
		t.Errorf("thirty matches gave %s", got)
	}
}

func TestNamesMustDiffer(t *testing.T) {
	if _, err := toolloop.New(usual(), toolloop.Columns(nil), toolloop.Columns(nil)); err == nil {
		t.Error("two tools of one name were taken")
	}
}
