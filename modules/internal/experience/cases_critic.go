package experience

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/action"
	"github.com/rowmill/rowmill/internal/blame"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/prompt"
	"github.com/rowmill/rowmill/internal/recall"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/llm"
)

const criticInstructions = "You are shown how an AI agent's run ended, and its steps, one a line. In at most three " +
	"sentences, tell an agent that meets a similar task what to do again and what to do otherwise. Say only what the " +
	"steps show. Leave out the names, ids and other details of people. Unless the ground truth is \"verified\", do " +
	"not take the outcome for a fact. " + prompt.FenceNotice

// critic asks a model what each run teaches.
type critic struct {
	model  llm.Model
	hash   string
	schema *arrow.Schema
}

// critique is a row's note, as JSON. It has either a Text and its Model, or a Problem.
type critique struct{ Text, Model, Problem string }

func newCritic(p dag.Planner, role string, cases *arrow.Schema) *critic {
	if err := label.Check(cases, recall.CritiqueColumn); err != nil {
		p.Errorf("critique", "%v", err)
	}

	c := &critic{model: p.Model("critique", role), hash: label.Hash(criticInstructions)}
	c.schema = columns.Extend(cases,
		columns.Field(recall.CritiqueColumn, arrow.BinaryTypes.String), label.Field(recall.CritiqueColumn))
	p.DependsOn(c.hash)

	return c
}

func (c *critic) shape() *dag.Ask {
	return &dag.Ask{
		Schema: c.schema, Reads: caseSources(), Replaces: []string{recall.CritiqueColumn, label.By(recall.CritiqueColumn)},
		Pose: c.pose, Apply: c.apply,
	}
}

func (c *critic) pose(_ context.Context, in dag.Batch, out dag.Questions) error {
	runs := trajectory.NewReader(in.Rows(), caseSources()...)

	for row := range in.Len() {
		t := runs.At(row)
		id, shown := strings.Clone(in.ID(row)), fmt.Sprintf("Outcome: %q. Ground truth: %q.\n%s",
			cmp.Or(t.Outcome, trajectory.Unknown), recall.GroundTruthOf(t),
			blame.Run{Trajectory: t, Actions: action.Of(t)}.Brief().Text)

		err := out.Ask([]int{row}, func(ctx context.Context) ([]dag.Answer, error) { return c.ask(ctx, id, shown) })
		if err != nil {
			return err
		}
	}

	return nil
}

// ask never costs a row: a case holds without its critique.
func (c *critic) ask(ctx context.Context, id, shown string) ([]dag.Answer, error) {
	reply, err := c.model.Chat(ctx, llm.Chat{Rows: []string{id}, Messages: []llm.Message{
		{Role: llm.System, Content: criticInstructions},
		{Role: llm.User, Content: shown},
	}})

	heard := critique{Text: strings.TrimSpace(reply.Content), Model: reply.Model}

	if failure, ok := errors.AsType[*llm.Failure](err); ok {
		heard = critique{Problem: failure.Error()}
	} else if err != nil {
		return nil, err
	}

	note, err := json.Marshal(heard)

	return []dag.Answer{{Note: note}}, err
}

func (c *critic) apply(_ context.Context, in dag.PlacedBatch) (arrow.RecordBatch, error) {
	texts, marks := array.NewStringBuilder(memory.DefaultAllocator), label.NewBuilder(c.hash)

	for row := range in.Len() {
		var heard critique

		if note := in.Note(row); len(note) > 0 {
			if err := json.Unmarshal(note, &heard); err != nil {
				return nil, err
			}
		}

		if heard.Text == "" {
			in.Warn("a case has no critique: " + cmp.Or(heard.Problem, "the model's answer is empty"))
			texts.AppendNull()
			marks.AppendNull()
		} else {
			texts.Append(heard.Text)
			marks.Append(heard.Model)
		}
	}

	return columns.Assemble(c.schema, in.Rows(), map[string]arrow.Array{
		recall.CritiqueColumn: texts.NewArray(), label.By(recall.CritiqueColumn): marks.NewArray(),
	}), nil
}
