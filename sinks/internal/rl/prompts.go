package rl

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/about"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/trials"
	"github.com/rowmill/rowmill/sinks/internal/intake"
	"github.com/rowmill/rowmill/specs"
)

// The reasons for which a trial gives no prompt, beside those of every export.
const (
	noPrompt        = "no_prompt"
	noGroundTruth   = "no_ground_truth"
	disputedTruth   = "conflicting_ground_truth"
	duplicatePrompt = "duplicate_prompt"
	sameTask        = "same_task"
)

type promptOptions struct {
	GroundTruth specs.Expr    `spec:"ground_truth" doc:"For prompts: what a reward function holds a reply against."`
	DataSource  string        `spec:"data_source" doc:"For prompts: what picks verl's reward function, instead of name."`
	Columns     specs.Columns `spec:"columns" doc:"For prompts: further columns for reward functions."`
}

// givenForPrompts names the first of them that the spec has, or is empty.
func (o *promptOptions) givenForPrompts() string {
	switch {
	case o.GroundTruth.Given():
		return "ground_truth"
	case o.DataSource != "":
		return "data_source"
	case len(o.Columns) > 0:
		return "columns"
	default:
		return ""
	}
}

// prompter exports one prompt for each task.
type prompter struct {
	intake *intake.Intake
	tasks  trials.Tasks
	layout *promptLayout

	// truth is nil without the option.
	truth dag.Expr
}

func (o *options) planPrompts(p dag.Planner, reading *intake.Intake, tasks trials.Tasks) *dag.Sink {
	e := &prompter{intake: reading, tasks: tasks}

	truthType := arrow.DataType(arrow.BinaryTypes.String)
	if o.GroundTruth.Given() {
		e.truth = p.Expr(o.GroundTruth)
		truthType = e.truth.Type()
	}

	e.layout = planLayout(p, reading, cmp.Or(o.DataSource, o.Name), truthType, o.Columns)

	sink := o.Sink(dag.Parquet, e.layout.schema)
	sink.Keys, sink.WriteGroups, sink.Finish = e.keys, e.write, adviseOnPrompts
	sink.About = map[string]string{about.Format: about.RLPrompts}

	return sink
}

// keys brings the trials of a task together, and of those without one, those with equal prompts.
func (e *prompter) keys(ctx context.Context, in dag.Batch) ([][]byte, error) {
	read, err := e.open(ctx, in)
	if err != nil {
		return nil, err
	}

	keys := make([][]byte, in.Len())

	for row := range keys {
		if p, why := read(row); why != nil {
			in.Drop(row, *why)
		} else {
			keys[row] = p.key()
		}
	}

	return keys, nil
}

// open returns the reader of a batch's prompts.
func (e *prompter) open(ctx context.Context, in dag.Batch) (func(row int) (*prompt, *dag.Drop), error) {
	rows, err := e.intake.Open(ctx, in)
	if err != nil {
		return nil, err
	}

	taskOf, err := e.tasks.Eval(ctx, in.Rows())
	if err != nil {
		return nil, err
	}

	return func(row int) (*prompt, *dag.Drop) {
		read, why := rows.At(row)
		if why != nil {
			return nil, why
		}

		p := &prompt{Row: read, at: row, task: taskOf(row)}

		return p, p.find()
	}, nil
}

func (e *prompter) write(ctx context.Context, in dag.GroupedBatch, out dag.Shards) error {
	read, err := e.open(ctx, in)
	if err != nil {
		return err
	}

	truths := columns.Nulls(arrow.BinaryTypes.String, in.Len())
	if e.truth != nil {
		if truths, err = e.truth.Eval(ctx, in.Rows()); err != nil {
			return err
		}
	}

	var kept []*prompt

	encoder := columns.NewEncoder(batchOf(truths))

	for from, to := range in.Groups() {
		var trials []*prompt

		for row := from; row < to; row++ {
			switch p, why := read(row); {
			case why != nil:
				in.Drop(row, *why)
			case e.truth != nil && columns.IsNull(truths, row):
				in.Drop(row, dag.Drop{Reason: noGroundTruth})
			default:
				p.truth, trials = string(encoder.Append(nil, row)), append(trials, p)
			}
		}

		if p := pick(in, trials); p != nil {
			kept = append(kept, p)
		}
	}

	return e.layout.write(ctx, in.Rows(), truths, kept, out)
}

// batchOf returns rows of one column.
func batchOf(values arrow.Array) arrow.RecordBatch {
	schema := arrow.NewSchema([]arrow.Field{columns.Field("value", values.DataType())}, nil)

	return array.NewRecordBatch(schema, []arrow.Array{values}, int64(values.Len()))
}

// pick returns the trial that stands for a task, and drops the others. A prompt that has two ground truths is not
// exported with either, as one of them is wrong.
func pick(in dag.Batch, trials []*prompt) *prompt {
	first, dissent := map[string]*prompt{}, map[string]*prompt{}

	for _, p := range trials {
		if first[p.hash] == nil {
			first[p.hash] = p
		} else if dissent[p.hash] == nil && p.truth != first[p.hash].truth {
			dissent[p.hash] = p
		}
	}

	var picked *prompt
	if at := slices.IndexFunc(trials, func(p *prompt) bool { return dissent[p.hash] == nil }); at >= 0 {
		picked = trials[at]
	}

	for _, p := range trials {
		reason, other := sameTask, picked

		switch {
		case p == picked:
			continue
		case dissent[p.hash] != nil && p.truth == first[p.hash].truth:
			reason, other = disputedTruth, dissent[p.hash]
		case dissent[p.hash] != nil:
			reason, other = disputedTruth, first[p.hash]
		case p.hash == picked.hash:
			reason = duplicatePrompt
		}

		in.Drop(p.at, dag.Drop{Reason: reason, RelatedID: in.ID(other.at)})
	}

	return picked
}

func adviseOnPrompts(_ context.Context, export dag.Export) error {
	intake.Advise(export)

	for _, advice := range []struct{ reason, finding, help string }{
		{noGroundTruth, "`ground_truth` is null for some trials", "Another trial of the task is used if it has one"},
		{disputedTruth, "some prompts have several ground truths", "If they come from the runs, keep only verified ones"},
		{sameTask, "trials of one task start with different prompts", "`group: input` keeps one for each request"},
		{intake.UnsupportedTurns, "some prompts hold more than roles and text", "The details in meta.drops say what"},
	} {
		if n := export.Dropped(advice.reason); n > 0 {
			export.Warn(fmt.Sprintf("%s (dropped as %s: %d). %s", advice.finding, advice.reason, n, advice.help))
		}
	}

	return nil
}
