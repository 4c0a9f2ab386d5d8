package enrich

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/counted"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/prompt"
	"github.com/rowmill/rowmill/internal/toolloop"
	"github.com/rowmill/rowmill/llm"
	"github.com/rowmill/rowmill/specs"
)

// Agent returns the module that lets a model use tools before it answers.
func Agent() dag.Module {
	return dag.Module{
		Name:    "agent",
		Summary: "Lets a model look into each row with tools, and adds its answer as a column.",
		Doc: "It is `llm` with a bounded loop of tool calls before the answer. The model can read and search the row's " +
			"trajectory, but not its outcome or reward. It can read `columns`, query `datasets`, read `skills` and run " +
			"`commands` only where the step lists them. `OUTPUT_trail` records its calls.\n\n" +
			"A row is dropped as `out_of_turns` if the model does not answer in its last turn, and as `tool_timeout` or " +
			"`tool_failed` if a query or a command runs out of time or crashes.",
		Example: "model: judge\nprompt: Did the agent check the order before it refunded it?\n" +
			"schema:\n  type: object\n  properties:\n    reason: {type: string}\n    checked: {type: boolean}\n" +
			"  required: [reason, checked]\noutput: review",
		Options: func() dag.Options {
			return &agentOptions{
				questionOptions: questionOptions{Output: defaultOutput},
				toolOptions: toolOptions{
					MaxTurns: 8, CallsPerTurn: 8, PageSize: 16 << 10, Trajectory: true,
					Tenants: ownTenant, QueryTimeout: specs.Duration(30 * time.Second),
				},
			}
		},
	}
}

type agentOptions struct {
	questionOptions
	toolOptions
}

// agent is a question that is asked in a loop.
type agent struct {
	*question
	*toolbox

	// trail is the column for what the model did.
	trail arrow.Field
}

func (o *agentOptions) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	tools := o.planTools(p)
	if tools == nil {
		o.plan(p)

		return nil, nil
	}

	q := o.plan(p, tools.loop.Fingerprint())
	if q == nil {
		return nil, nil
	}

	if tools.shown.NumFields() == 0 && tools.tenant == nil && len(o.Commands) == 0 {
		q.warnIfConstant(p)
	}

	a := &agent{question: q, toolbox: tools, trail: planTrail(p, o.Output)}
	a.instruct()

	return &dag.Ask{
		Schema: columns.Extend(q.result, a.trail), Reads: slices.Concat([]string{}, q.template.Reads(), tools.reads()),
		Replaces: append(marked(o.Output), a.trail.Name), Pose: a.pose, Apply: a.apply, MostCalls: o.MaxTurns,
	}, nil
}

func planTrail(p dag.Planner, output string) arrow.Field {
	trail := columns.Field(label.Trail(output), toolloop.TrailType())

	for _, name := range columns.Names(p.Schema()) {
		if replaces := name == trail.Name && label.Is(p.Schema(), output); strings.EqualFold(name, trail.Name) && !replaces {
			p.Errorf("output", "the rows have a column %q, which would be lost; use another name, or remove it with "+
				"`project`", name)
		}
	}

	return trail
}

// instruct adds the loop's instructions to the system prompt. They include the notice about fences.
func (a *agent) instruct() {
	var system string
	if len(a.shared.Messages) > 0 {
		system = strings.TrimSpace(strings.TrimSuffix(a.shared.Messages[0].Content, prompt.FenceNotice))
	}

	system = strings.TrimSpace(system + "\n\n" + a.loop.Instructions())
	a.shared.Messages = []llm.Message{{Role: llm.System, Content: system}}
}

func (a *agent) pose(ctx context.Context, in dag.Batch, out dag.Questions) error {
	rowAt, err := a.rowsOf(ctx, in)
	if err != nil {
		return err
	}

	for at := range in.Len() {
		text, ok := a.render(in, at)
		if !ok {
			continue
		}

		row := rowAt(at)

		err := out.Ask([]int{at}, func(ctx context.Context) ([]dag.Answer, error) { return a.answer(ctx, text, row) })
		if err != nil {
			return err
		}
	}

	return nil
}

// answer runs a row's loop. Its note is the trail, and then that of any other question.
func (a *agent) answer(ctx context.Context, text llm.Text, row *toolloop.Row) ([]dag.Answer, error) {
	outcome, err := a.loop.Run(ctx, a.model, a.chat(text), row)
	if err != nil {
		return nil, err
	}

	trail, err := json.Marshal(outcome.Trail)

	return []dag.Answer{{Note: append(counted.Append(nil, string(trail)), answerOf(outcome.Reply).Note...)}}, err
}

// withoutTrails is a batch whose notes are those of any other question.
type withoutTrails struct{ dag.PlacedBatch }

func (b withoutTrails) Note(row int) []byte {
	_, rest := counted.Cut(b.PlacedBatch.Note(row))

	return rest
}

func (a *agent) apply(ctx context.Context, in dag.PlacedBatch) (arrow.RecordBatch, error) {
	answered, err := a.question.apply(ctx, withoutTrails{in})
	if err != nil {
		return nil, err
	}

	var lines bytes.Buffer

	for row := range in.Len() {
		trail, _ := counted.Cut(in.Note(row))
		fmt.Fprintf(&lines, "%s\n", trail)
	}

	trails, _, err := array.FromJSON(memory.DefaultAllocator, a.trail.Type, &lines, array.WithMultipleDocs())
	if err != nil {
		return nil, err
	}

	schema := columns.Extend(a.result, a.trail)

	return columns.Assemble(schema, answered, map[string]arrow.Array{a.trail.Name: trails}), nil
}
