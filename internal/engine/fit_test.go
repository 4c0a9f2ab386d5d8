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
			{Dataset: "firsts", Schema: numberSchema}, {Dataset: "census", Purpose: "candidate", Schema: textSchema},
		}}
	})
}

// fitting is a fit of some outputs that only calls a function.
func fitting(name string, do func(dag.Fitted), outputs ...dag.FitOutput) dag.Module {
	return shaped(name, &dag.Fit{Outputs: outputs, Run: func(_ context.Context, _ dag.Rows, out dag.Fitted) error {
		do(out)

		return nil
	}})
}

// quoting warns of what the census has attached.
func quoting(name, ref string) dag.Module {
	return module(name, dag.Stacked, func(p dag.Planner, _ specs.StepRef) dag.Shape {
		files := p.Attachments("", ref)

		return &dag.Map{Apply: func(ctx context.Context, in dag.Batch) (arrow.RecordBatch, error) {
			ids, err := files.Read(ctx, "ids.txt")
			in.Warn(string(ids))

			return in.Rows(), err
		}}
	})
}

func fitMill(t *testing.T, more ...dag.Module) (m *milltest.Mill, sources string) {
	t.Helper()

	m = milltest.New(t, append(more, quoting("quoting", "census"), census("census", dag.Stacked, "ids.txt"),
		census("alone", dag.None, "ids.txt"), census("astray", dag.Stacked, "../ids.txt"))...)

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

func refused(t *testing.T, err error, want string) {
	t.Helper()

	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestNoStepTakesTheRowsOfAFitWithoutInput(t *testing.T) {
	m, _ := fitMill(t)

	_, err := m.Try("- {uses: alone}\n- {uses: dataset, with: {name: out}}")
	refused(t, err, "step alone has no input, and so passes on no rows")
}

func TestEveryOutputOfAFitIsKeptFromTestItems(t *testing.T) {
	m, sources := fitMill(t, fitting("both", func(dag.Fitted) {},
		dag.FitOutput{Dataset: "report", Purpose: "candidate", Schema: textSchema},
		dag.FitOutput{Dataset: "model", Purpose: "training", Schema: textSchema}))
	m.Run(sources + "- {uses: dataset, with: {name: exam, purpose: golden}}")

	_, err := m.Try("- {uses: read, with: {dataset: exam}}\n- {uses: both}")
	refused(t, err, "model would be training data")
}

func TestAFactForNoOutputFailsTheRun(t *testing.T) {
	m, sources := fitMill(t, fitting("stray", func(out dag.Fitted) { out.Fact("other", dag.Verdict, "It is unsafe.") },
		dag.FitOutput{Dataset: "model", Schema: textSchema}))

	_, err := m.Try(sources + "- {uses: stray}")
	refused(t, err, `the dataset "other" is not among its outputs`)
}

func TestAReusedFitKeepsItsVerdictWarningsAndFiles(t *testing.T) {
	runs := 0
	m, sources := fitMill(t, fitting("judging", func(out dag.Fitted) {
		runs++

		out.Warn("Look out.")
		out.Fact("census", dag.Verdict, "It is unsafe.")

		if err := out.Attach("census", "ids.txt", []byte("none")); err != nil {
			t.Error(err)
		}
	}, dag.FitOutput{Dataset: "census", Schema: textSchema}))

	m.Run(sources + "- {uses: judging}")
	again := m.Run(sources + "- {uses: judging}\n- {uses: quoting}\n" +
		"- {uses: dataset, from: [a, quoting], with: {name: out}}")

	if diff := cmp.Diff([]any{1, "It is unsafe.", true, []string{"judging: Look out.", "quoting: none"}},
		[]any{runs, again.Outputs[0].Verdict, again.Outputs[0].Unchanged, again.Warnings}); diff != "" {
		t.Error(diff)
	}
}

func TestOtherFilesBesideTheSameRowsMakeANewVersion(t *testing.T) {
	m, _ := fitMill(t)

	for _, last := range []string{"b", "c"} {
		rows := m.JSONL([]map[string]any{{"k": "a", "n": 1}, {"k": last, "n": 2}})
		m.Run(fmt.Sprintf("- {uses: read, with: {path: %q, id_column: k}}\n- {uses: census}", rows))
	}

	if diff := cmp.Diff([]string{"census@1", "census@2", "firsts@1"}, m.Versions()); diff != "" {
		t.Error(diff)
	}
}

func TestAStepIsToldOfANewerVersionUnlessItNamesItsOwn(t *testing.T) {
	const (
		older = "it has census@1, not the version that step"
		out   = "- {uses: dataset, from: [a, q], with: {name: out}}"
	)

	for steps, want := range map[string]bool{
		"- {id: q, uses: quoting}\n- {uses: census}\n":                                  true,
		"- {id: q, uses: pinned}\n- {uses: census}\n":                                   false,
		"- {id: sink, uses: dataset, with: {name: census}}\n- {id: q, uses: quoting}\n": true,
	} {
		m, sources := fitMill(t, quoting("pinned", "census@1"))
		m.Run(sources + "- {uses: census, from: [a, b]}")

		plan, err := pipelines.Check(t.Context(), m.Spec(sources+steps+out), m.Config())
		if err != nil {
			t.Fatal(err)
		}

		if got := strings.Contains(fmt.Sprint(plan.Warnings), older); got != want {
			t.Errorf("for %s got %q", steps, plan.Warnings)
		}
	}
}

func TestATrialHoldsModelsToItsLimitDespiteAFit(t *testing.T) {
	m, sources := fitMill(t, module("playing", dag.None, func(p dag.Planner, _ specs.StepRef) dag.Shape {
		p.Model("", "judge")

		return &dag.Fit{
			Outputs: []dag.FitOutput{{Dataset: "played", Schema: textSchema}},
			Run:     func(context.Context, dag.Rows, dag.Fitted) error { return nil },
		}
	}))
	m.Role("judge", gatewaytest.New(t, doubled).URL)

	_, err := pipelines.Try(t.Context(), m.Spec("- {uses: playing}"), m.Config(), 1)
	refused(t, err, "a trial cannot limit what it asks")

	const judged = "- {uses: llm, from: a, with: {model: judge, prompt: '{{ n }}'}}\n- {uses: census}"

	trial, err := pipelines.Try(t.Context(), m.Spec(sources+judged), m.Config(), 1)
	if err != nil {
		t.Fatal(err)
	}

	if said := fmt.Sprint(trial.Warnings); !strings.Contains(said, "census: it gets only the first rows of a") ||
		strings.Contains(said, "all of its work") {
		t.Errorf("got %s", said)
	}
}

func TestADatasetWithoutIDsIsNotCalledAnExport(t *testing.T) {
	schema := arrow.NewSchema([]arrow.Field{numberSchema.Field(1)}, nil)
	m, sources := fitMill(t, fitting("summing", func(dag.Fitted) {}, dag.FitOutput{Dataset: "sum", Schema: schema}))
	m.Run(sources + "- {uses: summing}")

	_, err := m.Try("- {uses: read, with: {dataset: sum}}")
	refused(t, err, "sum@1 has no _id")
}
