package trajectory_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/internal/spantest"
)

type attributes = spantest.Attributes

func equal[T any](t *testing.T, got, want T) {
	t.Helper()

	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// column returns the values of a query's column `v`, as text.
func column(mill *milltest.Mill, query string) (values []string) {
	for _, row := range mill.SQL(query) {
		values = append(values, fmt.Sprint(row["v"]))
	}

	return values
}

func assembling(path, between string) string {
	return fmt.Sprintf("- {uses: read_traces, with: {path: %q}}\n%s\n- {uses: dataset, with: {name: out}}", path, between)
}

func TestAssembleAccountsForEverySpan(t *testing.T) {
	mill, spans := milltest.New(t), spantest.GenAI.Refund(1, attributes{"acme.case": "x", "outcome": "great"})
	spans = slices.Concat(spans, spans[:1], spantest.OpenInference.Refund(2, attributes{"acme.case": "x"}))
	spans = append(spans, spantest.Root(3, nil))

	run := mill.Run(assembling(mill.Write("a.jsonl", spantest.Lines(spans...)),
		"- {uses: assemble, with: {fields: {task_id: acme.case}}}"))

	equal(t,
		column(mill, "SELECT [task_id, len(trace_ids)::text, model_calls::text, (_id = trajectory_id)::text] v FROM out"),
		[]string{"[x 2 6 true]"})
	equal(t, run.DropReasons, map[string]int64{"repeated_span": 1, "no_calls": 1})
	equal(t, []int64{run.Steps[1].RowsIn, run.Steps[1].Merged}, []int64{14, 12})
	equal(t, column(mill, "SELECT [row_id, related_id] v FROM meta.drops WHERE reason = 'repeated_span'"),
		[]string{"[a.jsonl:7#1 a.jsonl:1#1]"})

	if run.Status != "completed" || !strings.Contains(fmt.Sprint(run.Warnings), "outcome is none of") {
		t.Errorf("got %s with %v", run.Status, run.Warnings)
	}
}

func TestAssembleGivesTheSameRowsHoweverSpansAreSpread(t *testing.T) {
	var spans []spantest.Span
	for i := range 30 {
		spans = append(spans, spantest.Dialects()[i%3].Refund(i+1, attributes{"task_id": fmt.Sprint(i % 20)})...)
	}

	const steps = "- {uses: assemble}\n- {uses: sql, with: {query: SELECT * FROM assemble ORDER BY _id}}"

	mill := milltest.New(t)
	want := mill.Run(assembling(mill.Write("whole.jsonl", spantest.Lines(spans...)), steps), milltest.Threads(1))

	spans = slices.Concat(spans, spans[40:100])
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(spans), func(i, j int) { spans[i], spans[j] = spans[j], spans[i] })

	for i, part := range slices.Collect(slices.Chunk(spans, 50)) {
		mill.Write(fmt.Sprintf("parts/%d.jsonl", i), spantest.Lines(part...))
	}

	// The spans go through SQL too, and gain a column.
	through := "- {id: spans, uses: sql, with: {query: 'SELECT *, 1 AS mine FROM read_traces'}}\n"
	got := mill.Run(assembling(mill.Dir+"/parts", through+steps), milltest.Threads(3), milltest.Memory(1<<20))

	equal(t, got.Outputs[0].ContentSHA256, want.Outputs[0].ContentSHA256)
	equal(t, column(mill, "SELECT count(*) v FROM out"), []string{"20"})
}

func TestARepeatedSpanLendsItsHistoryButNotItsPlace(t *testing.T) {
	long, reply := spantest.Said("user", strings.Repeat("Where is it? ", 400)), spantest.Said("assistant", "Here.")
	first := spantest.GenAI.Chat(1, 2, []spantest.Message{long}, reply)
	second := spantest.GenAI.Chat(1, 3, []spantest.Message{long, reply, spantest.Said("user", "Thanks.")}, reply)
	fuller := spantest.GenAI.Chat(1, 2, []spantest.Message{long}, reply).With(attributes{"note": "exported again"})
	other := spantest.GenAI.Chat(2, 2, []spantest.Message{long}, reply)

	for _, granularity := range []string{"task_run", "session"} {
		mill := milltest.New(t)
		mill.Run(assembling(mill.Write("a.jsonl", spantest.Lines(first, other, second, fuller)),
			"- {uses: assemble, with: {granularity: "+granularity+"}}"))

		equal(t, column(mill, "SELECT [model_calls, len(messages), len(messages[1].content)] v FROM out"),
			[]string{"[1 2 5200]", "[2 4 5200]"})
		equal(t, column(mill, "SELECT [row_id, related_id] v FROM meta.drops WHERE reason = 'repeated_span'"),
			[]string{"[a.jsonl:1#1 a.jsonl:4#1]"})
	}
}

func TestAssembleRefusesMistakes(t *testing.T) {
	mill := milltest.New(t)
	path := mill.Write("a.jsonl", spantest.Lines(spantest.Root(1, nil)))

	for steps, want := range map[string]string{
		"- {uses: assemble, with: {fields: {tsak_id: a}}}":                   `did you mean "task_id"`,
		"- {uses: project, with: {columns: [trace_id]}}\n- {uses: assemble}": `no column "span_id"`,
	} {
		if _, err := mill.Try(assembling(path, steps)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", steps, err)
		}
	}
}

func BenchmarkTracesToDataset(b *testing.B) {
	prose := strings.Repeat("The \"order\" left the warehouse on Monday, and should arrive this week.\n", 8)

	var text strings.Builder

	for trace := 1; trace <= 500; trace++ {
		seen := []spantest.Message{
			spantest.Said("system", strings.Repeat(prose, 5)), spantest.Said("user", fmt.Sprint(trace)),
		}
		text.WriteString(spantest.Lines(spantest.Root(trace, nil)))

		for i := range 10 {
			call := spantest.Called(fmt.Sprint("c", i), "look", fmt.Sprintf(`{"order":%d}`, i))
			text.WriteString(spantest.Lines(
				spantest.GenAI.Chat(trace, 2+2*i, seen, call), spantest.GenAI.Tool(trace, 3+2*i, call.Calls[0], prose)))
			seen = append(seen, call, spantest.Returned(call.Calls[0].ID, prose))
		}
	}

	path := milltest.New(b).Write("a.jsonl", text.String())
	b.SetBytes(int64(text.Len()))

	for b.Loop() {
		milltest.New(b).Run(assembling(path, "- {uses: assemble}"), milltest.Threads(1))
	}
}

func TestALateVerdictFindsItsSessionThroughItsTask(t *testing.T) {
	mill := milltest.New(t)
	spans := slices.Concat(
		spantest.GenAI.Refund(1, attributes{"session.id": "s", "task_run_id": "r", "reward": "1"}),
		spantest.GenAI.Refund(2, attributes{"session.id": "s", "task_run_id": "r"}),
		spantest.GenAI.Refund(3, nil),
		[]spantest.Span{spantest.Root(4, attributes{"task_run_id": "r", "outcome": "failed", "outcome_source": "human"})})

	mill.Run(assembling(mill.Write("a.jsonl", spantest.Lines(spans...)),
		"- {uses: assemble, with: {granularity: session}}"))
	equal(t, column(mill, "SELECT [session_id, len(trace_ids)::text, outcome] v FROM out"),
		[]string{"[s 3 failed]", "[<nil> 1 unknown]"})
}

func TestEachSpanIsMergedIntoItsOwnAgentAndPriced(t *testing.T) {
	mill, spans := milltest.New(t), spantest.GenAI.Refund(1, attributes{"gen_ai.agent.name": "desk"})
	asked := []spantest.Message{spantest.Said("user", "Is it paid?")}
	spans = append(spans, spantest.GenAI.Chat(1, 7, asked, spantest.Said("assistant", "Yes.")).Under(5))

	mill.Run(assembling(mill.Write("a.jsonl", spantest.Lines(spans...)),
		"- {uses: assemble, with: {granularity: agent_path, prices: {m: {input: 1000, output: 10000}}}}"))

	equal(t, column(mill, `SELECT [agent_path, round(cost, 9)::text, count(*)::text] v
		FROM meta.merges JOIN out ON related_id = _id GROUP BY agent_path, cost ORDER BY 1`),
		[]string{"[desk 0.6 6]", "[desk/refund 0.2 1]"})
}
