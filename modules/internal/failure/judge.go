package failure

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/action"
	"github.com/rowmill/rowmill/internal/blame"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/llm"
)

// judge asks a model about the failures that the rules left undetermined, and whose record is whole.
type judge struct {
	model  llm.Model
	hash   string
	schema *arrow.Schema
}

// opinion is a row's note, as JSON. It has either a Finding and its Model, or a Problem.
type opinion struct {
	Finding        blame.Finding
	Model, Problem string
}

func newJudge(p dag.Planner, role string, schema *arrow.Schema) *judge {
	j := &judge{model: p.Model("judge", role), hash: label.Hash(blame.Instructions, blame.AnswerSchema), schema: schema}
	p.DependsOn(j.hash)

	return j
}

func (j *judge) shape() *dag.Ask {
	verdicts := columns.Names(verdictTable.Schema())

	return &dag.Ask{
		Schema: j.schema, Reads: slices.Concat(runColumns(), verdicts), Replaces: append(verdicts, label.By(classColumn)),
		Pose: j.pose, Apply: j.apply,
	}
}

func (j *judge) pose(_ context.Context, in dag.Batch, out dag.Questions) error {
	var settled []int

	runs, read := trajectory.NewReader(in.Rows(), runColumns()...), verdictTable.Reader(in.Rows())

	for row := range in.Len() {
		var v verdict
		if read(row, &v); v.status != failed || v.class != string(blame.Undetermined) {
			settled = append(settled, row)

			continue
		}

		t := runs.At(row)
		id, brief := strings.Clone(in.ID(row)), blame.Run{Trajectory: t, Actions: action.Of(t)}.Brief()

		err := out.Ask([]int{row}, func(ctx context.Context) ([]dag.Answer, error) { return j.ask(ctx, id, brief) })
		if err != nil {
			return err
		}
	}

	if settled == nil {
		return nil
	}

	return out.Ask(settled, func(context.Context) ([]dag.Answer, error) { return make([]dag.Answer, len(settled)), nil })
}

// ask never costs a row: what the rules made of it still holds.
func (j *judge) ask(ctx context.Context, id string, brief blame.Brief) ([]dag.Answer, error) {
	reply, err := j.model.Chat(ctx, llm.Chat{Schema: brief.Schema, Rows: []string{id}, Messages: []llm.Message{
		{Role: llm.System, Content: blame.Instructions},
		{Role: llm.User, Content: brief.Text},
	}})

	heard := opinion{Model: reply.Model}

	if failure, ok := errors.AsType[*llm.Failure](err); ok {
		heard.Problem = failure.Error()
	} else if err != nil {
		return nil, err
	} else if heard.Finding, err = brief.Accept(reply.Content); err != nil {
		heard.Problem = err.Error()
	}

	note, err := json.Marshal(heard)

	return []dag.Answer{{Note: note}}, err
}

func (j *judge) apply(_ context.Context, in dag.PlacedBatch) (arrow.RecordBatch, error) {
	verdicts, read, marks := make([]verdict, in.Len()), verdictTable.Reader(in.Rows()), label.NewBuilder(j.hash)

	for row := range verdicts {
		var heard opinion

		if note := in.Note(row); len(note) > 0 {
			if err := json.Unmarshal(note, &heard); err != nil {
				return nil, err
			}
		}

		if heard.Problem != "" {
			in.Warn("a run stays undetermined, as the judge gave no usable answer: " + heard.Problem)
		}

		if heard.Finding.Class == "" {
			read(row, &verdicts[row])
			marks.AppendNull()
		} else {
			verdicts[row] = verdictOf(heard.Finding)
			marks.Append(heard.Model)
		}
	}

	added := arraysOf(verdictTable, verdicts)
	added[label.By(classColumn)] = marks.NewArray()

	return columns.Assemble(j.schema, in.Rows(), added), nil
}
