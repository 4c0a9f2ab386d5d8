package engine_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/gateway/gatewaytest"
	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/llm"
	"github.com/rowmill/rowmill/pipelines"
	"github.com/rowmill/rowmill/specs"
)

// asks returns a module that says one column to the role "judge", and puts the reply into another.
func asks(name, says, output string) dag.Module {
	return module(name, dag.Stacked, func(p dag.Planner, _ specs.StepRef) dag.Shape {
		model := p.Model("other", "judge")
		schema := columns.Extend(p.Schema(), columns.Field(output, arrow.BinaryTypes.String))

		pose := func(_ context.Context, in dag.Batch, out dag.Questions) (err error) {
			for row := 0; row < in.Len() && err == nil; row++ {
				said := llm.Message{Role: llm.User, Content: columns.Named(in.Rows(), says).ValueStr(row)}

				err = out.Ask([]int{row}, func(ctx context.Context) ([]dag.Answer, error) {
					reply, err := model.Chat(ctx, llm.Chat{Messages: []llm.Message{said}})

					return []dag.Answer{{Note: []byte(reply.Content)}}, err
				})
			}

			return err
		}

		apply := func(_ context.Context, in dag.PlacedBatch) (arrow.RecordBatch, error) {
			replies := array.NewStringBuilder(memory.DefaultAllocator)
			for row := range in.Len() {
				replies.Append(string(in.Note(row)))
			}

			return columns.Assemble(schema, in.Rows(), map[string]arrow.Array{output: replies.NewArray()}), nil
		}

		return &dag.Ask{Schema: schema, Reads: []string{says}, Replaces: []string{output}, Pose: pose, Apply: apply}
	})
}

func doubled(r gatewaytest.Request) gatewaytest.Reply {
	n, _ := strconv.Atoi(r.Last())

	return gatewaytest.Say(strconv.Itoa(2 * n))
}

// askingMill is a mill with the module "doubles", and a gateway for it.
type askingMill struct {
	*milltest.Mill

	gateway *gatewaytest.Server
}

func newAskingMill(t *testing.T, source *numbers, extra ...dag.Module) askingMill {
	t.Helper()

	extra = append(extra, asks("doubles", "n", "said"), asks("doubles_again", "said", "said_again"))

	return askingMill{newMill(t, source, extra...), gatewaytest.New(t, doubled)}
}

// spec returns steps, one to a line, and the role with any further settings.
func (m askingMill) spec(steps string, settings ...string) string {
	var text strings.Builder

	for step := range strings.Lines(strings.TrimSpace(steps)) {
		fmt.Fprintf(&text, "- {%s}\n", strings.TrimSpace(step))
	}

	settings = append(settings, "model: small", fmt.Sprintf("base_url: %q", m.gateway.URL))

	return fmt.Sprintf("%smodels: {judge: {%s}}", &text, strings.Join(settings, ", "))
}

const doubling = `
	uses: numbers
	uses: doubles
	uses: dataset, with: {name: out}`

type answered struct {
	N    int    `json:"n"`
	Said string `json:"said"`
}

func wantDoubles(t *testing.T, m askingMill, rows int) {
	t.Helper()

	want := make([]answered, rows)
	for n := range want {
		want[n] = answered{n, strconv.Itoa(2 * n)}
	}

	check(t, "rows", milltest.RowsAs[answered](m.Mill, "out"), want)
}

func TestASlowAnswerHoldsUpNeitherRowsNorTasks(t *testing.T) {
	const rows = 12 * 40

	var others sync.WaitGroup

	others.Add(rows - 1)

	// The first row is answered only after all others are, which one thread must get to meanwhile.
	m := newAskingMill(t, &numbers{splits: 12, perSplit: 40})
	m.gateway.Handle(func(r gatewaytest.Request) gatewaytest.Reply {
		if r.Last() == "0" {
			others.Wait()
		} else {
			others.Done()
		}

		return doubled(r)
	})

	run := m.Run(m.spec(doubling, "prices: {input: 2, output: 4}"), milltest.Threads(1))
	wantDoubles(t, m, rows)

	spent := run.Models[0]
	check(t, "the step's spend", run.Steps[1].Models, run.Models)
	check(t, "calls and tokens", [3]int64{spent.Calls, spent.InputTokens, spent.OutputTokens},
		[3]int64{rows, rows * gatewaytest.InputTokens, rows * gatewaytest.OutputTokens})
	check(t, "cost", fmt.Sprintf("%.6f", *spent.Cost), "0.019200")
	check(t, "meta.spend", m.SQL("select step, role, model, calls from meta.spend"),
		[]map[string]any{{"step": "doubles", "role": "judge", "model": "small", "calls": float64(rows)}})
}

func TestOnlyWhatFailedIsAskedAgain(t *testing.T) {
	m := newAskingMill(t, &numbers{splits: 3, perSplit: 10})
	m.gateway.Handle(func(r gatewaytest.Request) gatewaytest.Reply {
		if r.Last() == "14" && r.Attempt < 2 {
			return gatewaytest.Refuse()
		}

		return doubled(r)
	})

	for _, calls := range []int64{30, 1} {
		run := m.Run(m.spec(doubling))
		check(t, "status", run.Status, pipelines.Partial)
		check(t, "calls", run.Models[0].Calls, calls)
		check(t, "counts", counts(run, "doubles"), [5]int64{30, 1, 0, 0, 29})

		drop := m.Drops(run)[0]
		check(t, "the drop", [2]string{drop.RowID, drop.Reason}, [2]string{"r14", llm.Refused})
	}

	run := m.Run(m.spec(doubling))
	check(t, "calls and cached answers", [2]int64{run.Models[0].Calls, run.Models[0].Cached}, [2]int64{1, 9})
	wantDoubles(t, m, 30)

	run = m.Run(m.spec(doubling))
	check(t, "reused", run.Steps[1].Reused, true)
	check(t, "calls of a step that is reused", run.Models[0].Calls, 0)
	check(t, "requests", m.gateway.Count(), 32)
}

func TestAQuestionsOwnFaultIsNotKeptEither(t *testing.T) {
	var tries atomic.Int64

	answer := func(context.Context) ([]dag.Answer, error) {
		if tries.Add(1) == 1 {
			return nil, &llm.Failure{Reason: "tool_timeout"}
		}

		return make([]dag.Answer, 1), nil
	}

	flaky := module("flaky", dag.Stacked, func(p dag.Planner, _ specs.StepRef) dag.Shape {
		p.Model("other", "judge")

		return &dag.Ask{
			Pose:  func(_ context.Context, _ dag.Batch, out dag.Questions) error { return out.Ask([]int{0}, answer) },
			Apply: func(_ context.Context, in dag.PlacedBatch) (arrow.RecordBatch, error) { return in.Rows(), nil },
		}
	})

	m := newAskingMill(t, &numbers{splits: 1, perSplit: 1}, flaky)

	for _, want := range []pipelines.Status{pipelines.Partial, pipelines.Completed, pipelines.Completed} {
		check(t, "status", m.Run(m.spec("uses: numbers\nuses: flaky")).Status, want)
	}

	check(t, "tries", tries.Load(), 2)
}

func TestABudgetIsSharedByStepsAndStartsAfreshWithEachRun(t *testing.T) {
	m := newAskingMill(t, &numbers{splits: 2, perSplit: 10})
	m.gateway.Handle(func(r gatewaytest.Request) gatewaytest.Reply { return gatewaytest.Say("re: " + r.Last()) })

	spec := m.spec(`
		uses: numbers
		uses: doubles
		uses: doubles_again
		uses: dataset, with: {name: out}`, "max_calls: 25")

	run := m.Run(spec)
	check(t, "drops", run.DropReasons, map[string]int64{llm.OverBudget: 15})
	check(t, "calls", [3]int64{run.Steps[1].Models[0].Calls, run.Steps[2].Models[0].Calls, run.Models[0].Calls},
		[3]int64{20, 5, 25})

	check(t, "the second run", m.Run(spec).Status, pipelines.Completed)
	check(t, "requests", m.gateway.Count(), 40)
}

func TestARerunFinishesWhatAPartialRunHasAppended(t *testing.T) {
	m := newAskingMill(t, &numbers{splits: 1, perSplit: 10})
	appending := strings.Replace(doubling, "name: out", "name: out, mode: append", 1)

	// With its answers gone, a run gets only as far as its budget.
	wantRefusal := func(budget string) {
		t.Helper()

		err := errors.Join(os.RemoveAll(filepath.Join(m.Lake, "answers")), os.RemoveAll(filepath.Join(m.Lake, "work")))
		if err == nil {
			_, err = m.Try(m.spec(appending, budget))
		}

		if !errors.Is(err, pipelines.ErrRefused) {
			t.Errorf("with %s it gave %v, and not a refusal", budget, err)
		}
	}

	check(t, "rows at first", m.Run(m.spec(appending, "max_calls: 4")).OutputCount, 4)
	check(t, "rows with a second budget", m.Run(m.spec(appending, "max_calls: 4")).OutputCount, 8)
	wantRefusal("max_calls: 7")

	m.Run(m.spec(appending))
	wantDoubles(t, m, 10)
	wantRefusal("max_calls: 9")
	wantDoubles(t, m, 10)
}

func TestAnAnswerThatAStepDoesWithoutMakesTheRunPartial(t *testing.T) {
	easygoing := module("easygoing", dag.Stacked, func(p dag.Planner, _ specs.StepRef) dag.Shape {
		model := p.Model("other", "judge")

		return &dag.Map{
			Prepare: func(ctx context.Context) error {
				_, _ = model.Chat(ctx, llm.Chat{Messages: []llm.Message{{Role: llm.User, Content: "1"}}})

				return nil
			},
			Apply: func(_ context.Context, in dag.Batch) (arrow.RecordBatch, error) { return in.Rows(), nil },
		}
	})

	m := newAskingMill(t, &numbers{splits: 3, perSplit: 1}, easygoing)

	if _, err := m.Try(m.spec("uses: numbers\nuses: easygoing, on_error: fail", "max_calls: 0")); err == nil {
		t.Error("with on_error: fail, the run did not")
	}

	check(t, "status", m.Run(m.spec("uses: numbers\nuses: easygoing", "max_calls: 0")).Status, pipelines.Partial)

	run := m.Run(m.spec("uses: numbers\nuses: easygoing"))
	check(t, "the next status", run.Status, pipelines.Completed)
	check(t, "its tasks reused", run.Steps[1].TasksReused, 0)
}

// Applied again, it might get the answer that it went without, and the next one's notes would reach other rows.
func TestASelectThatAsksIsAppliedOnce(t *testing.T) {
	picky := module("picky", dag.Stacked, func(p dag.Planner, _ specs.StepRef) dag.Shape {
		model := p.Model("other", "judge")

		return &dag.Select{
			Summarize: func(context.Context, dag.PlacedBatch, dag.Outbox) error { return nil },
			Apply: func(ctx context.Context, in dag.PlacedBatch) (arrow.RecordBatch, error) {
				for row := range in.Len() {
					if nOf(in.Rows(), row) != 0 {
						continue
					}

					if _, err := model.Chat(ctx, llm.Chat{Messages: []llm.Message{{Role: llm.User, Content: "1"}}}); err != nil {
						in.Drop(row+5, dag.Drop{Reason: "unjudged"})
					} else {
						in.Drop(row, dag.Drop{Reason: "judged"})
					}
				}

				return in.Rows(), nil
			},
		}
	})

	var asked atomic.Bool

	m := newAskingMill(t, &numbers{splits: 1, perSplit: 1001}, picky)
	m.gateway.Handle(func(r gatewaytest.Request) gatewaytest.Reply {
		if asked.Swap(true) {
			return doubled(r)
		}

		return gatewaytest.Fail(http.StatusBadRequest, "odd")
	})

	m.Run(m.spec("uses: numbers\nuses: picky\nuses: lasts\nuses: dataset, with: {name: out}"))

	var first []int
	for _, kept := range milltest.RowsAs[row](m.Mill, "out")[:5] {
		first = append(first, kept.N)
	}

	check(t, "the first rows", first, []int{1, 2, 3, 4, 6})
	check(t, "requests", m.gateway.Count(), 1)
}

func TestAGatewaysOwnWordsStayOutOfTheLake(t *testing.T) {
	m := newAskingMill(t, &numbers{splits: 1, perSplit: 1})
	m.gateway.Handle(gatewaytest.Always(gatewaytest.Complain(http.StatusPaymentRequired, "broke", "about Ada")))

	if _, err := m.Try(m.spec(doubling)); err == nil || !strings.Contains(err.Error(), "about Ada") {
		t.Errorf("the caller is told %v", err)
	}

	if stored := fmt.Sprint(m.SQL("select error from meta.runs")); strings.Contains(stored, "Ada") ||
		!strings.Contains(stored, "quota is spent (HTTP 402, broke); add credit") {
		t.Errorf("the lake has %s", stored)
	}

	m.gateway.Handle(gatewaytest.Always(gatewaytest.Complain(http.StatusBadRequest, "odd", "about Ada")))

	run := m.Run(m.spec(doubling))
	check(t, "complaints", run.Complaints, []string{`doubles: the gateway said "about Ada"`})
	check(t, "failures", run.Models[0].Failures, 1)
	check(t, "the lake quotes it", strings.Contains(fmt.Sprint(m.SQL("from meta.runs"), m.Drops(run)), "Ada"), false)
}

func TestAnOfflineRunNeedsNeitherKeyNorGateway(t *testing.T) {
	source, offline := &numbers{splits: 1, perSplit: 10}, func(c *pipelines.Config) { c.Offline = true }
	m := newAskingMill(t, source)
	m.Run(m.spec(doubling))
	m.gateway.Close()

	source.perSplit = 12
	keyed := m.spec(doubling, "api_key_env: ROWMILL_TEST_UNSET")

	check(t, "drops", m.Run(keyed, offline).DropReasons, map[string]int64{llm.NotCached: 2})
	wantDoubles(t, m, 10)

	before := source.reads.Load()
	source.perSplit = 13

	if _, err := m.Try(keyed); err == nil || !strings.Contains(err.Error(), "ROWMILL_TEST_UNSET") {
		t.Errorf("a run without its key gave %v", err)
	}

	check(t, "reads before the key was missed", source.reads.Load(), before)
}

func TestAnotherModelOrGatewayIsAskedAfresh(t *testing.T) {
	m := newAskingMill(t, &numbers{splits: 1, perSplit: 3})
	spec := m.spec(doubling)
	calls := func(spec string) int64 { return m.Run(spec).Models[0].Calls }

	check(t, "at first", calls(spec), 3)
	check(t, "with other limits", calls(m.spec(doubling, "concurrency: 1", "max_calls: 9")), 0)
	check(t, "of another model", calls(strings.Replace(spec, "small", "large", 1)), 3)

	first := m.gateway.URL
	m.gateway = gatewaytest.New(t, doubled)

	check(t, "after a move", calls(m.spec(doubling, fmt.Sprintf("cache_scope: %q", first))), 0)
	check(t, "at another gateway", calls(m.spec(doubling)), 3)
}

func TestARunThatMustFailStopsPayingAndSaysWhatItSpent(t *testing.T) {
	for name, c := range map[string]struct {
		reply      gatewaytest.Reply
		step, want string
	}{
		"on_error": {gatewaytest.CutOff("1"), "uses: doubles, on_error: fail", "row r3: truncated"},
		"lasting":  {gatewaytest.Fail(http.StatusTooManyRequests, "insufficient_quota"), "uses: doubles", "quota"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newAskingMill(t, &numbers{splits: 1, perSplit: 5000})
			m.gateway.Handle(func(r gatewaytest.Request) gatewaytest.Reply {
				if r.Last() == "3" {
					return c.reply
				}

				return doubled(r)
			})

			run, err := m.Try(m.spec(strings.Replace(doubling, "uses: doubles", c.step, 1), "concurrency: 1"))
			if err == nil || !strings.Contains(err.Error(), "step doubles: ") || !strings.Contains(err.Error(), c.want) {
				t.Fatalf("got %v, want %q", err, c.want)
			}

			if sent := int64(m.gateway.Count()); sent > 1000 || run.Models[0].Calls < sent {
				t.Errorf("%d requests were sent, and %d counted", sent, run.Models[0].Calls)
			}

			check(t, "versions", m.Versions(), nil)
		})
	}
}

func TestLargeAnswersComeInBatchesOfBoundedSize(t *testing.T) {
	const answerBytes = 100 << 10

	var most atomic.Int64

	watch := shaped("watch", &dag.Map{Apply: func(_ context.Context, in dag.Batch) (arrow.RecordBatch, error) {
		most.Store(max(most.Load(), int64(in.Len())))

		return in.Rows(), nil
	}})

	m := newAskingMill(t, &numbers{splits: 1, perSplit: 100}, watch)
	m.gateway.Handle(func(r gatewaytest.Request) gatewaytest.Reply {
		return gatewaytest.Say(r.Last() + strings.Repeat("x", answerBytes))
	})

	m.Run(m.spec(strings.Replace(doubling, "uses: dataset", "uses: watch\nuses: dataset", 1)))

	check(t, "rows with their own answers", m.SQL("select count(*) as n from out where rtrim(said, 'x') = n::VARCHAR"),
		[]map[string]any{{"n": 100.0}})
	check(t, "the most rows in a batch", most.Load(), dag.BatchBytes/answerBytes+1)
}

func TestAnAskMustAccountForEveryRow(t *testing.T) {
	none := func(context.Context) ([]dag.Answer, error) { return nil, nil }
	one := func(context.Context) ([]dag.Answer, error) { return make([]dag.Answer, 1), nil }

	for want, pose := range map[string]func(dag.Batch, dag.Questions) error{
		"either drop the row r0 or ask": func(dag.Batch, dag.Questions) error { return nil },
		"0 answers for 1 rows":          func(_ dag.Batch, out dag.Questions) error { return out.Ask([]int{0}, none) },
		"two questions about the row":   func(_ dag.Batch, out dag.Questions) error { return out.Ask([]int{0, 0}, one) },
		"a bug in": func(_ dag.Batch, out dag.Questions) error {
			return out.Ask([]int{0}, func(context.Context) ([]dag.Answer, error) { panic("oops") })
		},
	} {
		broken := module("broken", dag.Stacked, func(p dag.Planner, _ specs.StepRef) dag.Shape {
			p.Model("other", "judge")

			return &dag.Ask{Pose: func(_ context.Context, in dag.Batch, out dag.Questions) error { return pose(in, out) }}
		})

		m := newAskingMill(t, &numbers{splits: 1, perSplit: 1}, broken)
		if _, err := m.Try(m.spec("uses: numbers\nuses: broken")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
