package engine_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/gateway/gatewaytest"
	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/pipelines"
	"github.com/rowmill/rowmill/specs"
)

// census is a fit that attaches the ids of its rows, in order, to the dataset "census". Its dataset "firsts" has the
// first row of each batch.
func census(name string, inputs dag.Inputs, path string) dag.Module {
	run := func(ctx context.Context, in dag.Rows, out dag.Fitted) error {
		ids := []byte("ids:")

		err := in.Scan(ctx, func(rows arrow.RecordBatch) error {
			for row := range int(rows.NumRows()) {
				ids = fmt.Append(ids, " ", rows.Column(0).ValueStr(row))
			}

			return out.WriteRows("firsts", rows.NewSlice(0, 1))
		})
		if err != nil {
			return err
		}

		return out.Attach("census", path, ids)
	}

	return module(name, inputs, func(dag.Planner, specs.StepRef) dag.Shape {
		return &dag.Fit{Reads: []string{"n"}, Run: run, Outputs: []dag.FitOutput{
			{Dataset: "firsts", Schema: numberSchema}, {Dataset: "census", Schema: textSchema},
		}}
	})
}

// quoting warns of what the census has attached.
func quoting() dag.Module {
	return module("quoting", dag.Stacked, func(p dag.Planner, _ specs.StepRef) dag.Shape {
		files := p.Attachments("", "census")

		return &dag.Map{Apply: func(ctx context.Context, in dag.Batch) (arrow.RecordBatch, error) {
			ids, err := files.Read(ctx, "ids.txt")
			in.Warn(string(ids))

			return in.Rows(), err
		}}
	})
}

func fitMill(t *testing.T) (m *milltest.Mill, sources string) {
	t.Helper()

	m = milltest.New(t, quoting(), census("census", dag.Stacked, "ids.txt"), census("alone", dag.None, "ids.txt"),
		census("astray", dag.Stacked, "../ids.txt"))

	for _, id := range []string{"a", "b"} {
		rows := []map[string]any{{"k": id + "1", "n": 1, "text": "x"}, {"k": id + "2", "n": 2, "text": "y"}}
		sources += fmt.Sprintf("- {id: %s, uses: read, with: {path: %q, id_column: k}}\n", id, m.JSONL(rows))
	}

	return m, sources
}

func TestAFitSeesAllRowsInOrderAndLaterStepsGetItsFiles(t *testing.T) {
	const rest = "- {uses: quoting}\n- {uses: dataset, with: {name: out}}"

	m, sources := fitMill(t)
	steps := sources + "- {uses: census, from: [b, a]}\n" + rest
	want := []string{"quoting: ids: b1 b2 a1 a2"}

	run := m.Run(steps)
	if diff := cmp.Diff([]any{want, []string{"census@1", "firsts@1", "out@1"}, 4, "b1", nil},
		[]any{run.Warnings, m.Versions(), len(m.Rows("out")), m.Rows("firsts")[0]["_id"], m.Rows("firsts")[0]["text"]},
	); diff != "" {
		t.Error(diff)
	}

	// The file comes from the lake, and then from a fit that had no input.
	for above, want := range map[string]string{"": want[0], "- {uses: alone}\n": "quoting: ids:"} {
		trial, err := pipelines.Try(t.Context(), m.Spec(above+sources+rest), m.Config(), 1)
		if err != nil || !strings.Contains(strings.Join(trial.Warnings, "|")+"|", want+"|") {
			t.Errorf("got %v and %v, want %q", trial, err, want)
		}
	}

	trial, err := pipelines.Try(t.Context(), m.Spec(steps), m.Config(), 1)
	if err != nil || !strings.Contains(fmt.Sprint(trial.Warnings), want[0]) {
		t.Errorf("a trial cut the fit's input short: %v, %v", trial, err)
	}

	m.Run("- {uses: alone}\n- {uses: dataset, with: {name: none}}")

	if _, err := m.Try(sources + "- {uses: astray}"); err == nil || !strings.Contains(err.Error(), "relative path") {
		t.Errorf("got %v", err)
	}
}

func TestAnEstimateRunsNoFit(t *testing.T) {
	m, sources := fitMill(t)
	m.Role("judge", gatewaytest.New(t, doubled).URL)

	const ask = "- {uses: llm, with: {model: judge, prompt: hello}}\n- {uses: dataset, with: {name: out}}"

	for steps, want := range map[string]string{
		sources + "- {uses: astray}\n" + ask:                    "",
		sources + "- {uses: census}\n- {uses: quoting}\n" + ask: "step quoting needs what step census has yet to make",
		"- {uses: alone}\n" + ask:                               "step alone has no rows",
	} {
		plan, err := pipelines.Check(t.Context(), m.Spec(steps), m.Config())
		if err != nil {
			t.Fatal(err)
		}

		if got := plan.Estimates[0].Unknown; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
