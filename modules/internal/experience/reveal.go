package experience

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/layout"
	"github.com/rowmill/rowmill/internal/redact"
	"github.com/rowmill/rowmill/internal/reveal"
	"github.com/rowmill/rowmill/internal/trials"
	"github.com/rowmill/rowmill/modules/internal/secrets"
	"github.com/rowmill/rowmill/specs"
)

// Reveal returns the module that picks what a prompt shows of a workspace.
func Reveal() dag.Module {
	return dag.Module{
		Name:    "reveal",
		Summary: "Adds the view of a workspace's listing that best fits each row's task and a budget.",
		Doc: "Adds the text `view`, the paths of its files as `view_files`, and the number of the others as " +
			"`view_left_out`. They are null for a row without a listing, and one whose listing cannot be read is dropped " +
			"as `bad_listing`. First lines are redacted. It reads no file system. See [Views of a workspace](reveal.md).",
		Example: "task: problem_statement\nlisting: files\nbudget: 2400",
		Options: func() dag.Options { return &revealOptions{Budget: 2400, Output: "view"} },
	}
}

type revealOptions struct {
	Task    specs.Expr `spec:"task,required" doc:"The text of the task."`
	Listing specs.Expr `spec:"listing,required" doc:"Paths, structs, their JSON, or the output of find or ls -R."`
	Budget  int        `spec:"budget" min:"100" max:"20000" doc:"The most characters in a view."`
	Output  string     `spec:"output" pattern:"[a-z][a-z0-9_]*" doc:"The view's column, and the start of the others'."`

	Redact secrets.Options `spec:"redact" doc:"What to remove from a view, besides credentials."`
}

func (o *revealOptions) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	r := &revealer{
		task: p.Text(o.Task), listing: p.Text(o.Listing), budget: o.Budget, redactor: o.Redact.Redactor(p, "redact"),
		table: layout.NewTable(
			layout.Of(o.Output, layout.Optional(layout.Text()), func(r *viewRow) **string { return &r.text }),
			layout.Of(o.Output+"_files", layout.Optional(layout.List(layout.Text())),
				func(r *viewRow) **[]string { return &r.files }),
			layout.Of(o.Output+"_left_out", layout.Optional(layout.Int[int]()), func(r *viewRow) **int { return &r.leftOut }),
		),
	}

	for _, name := range columns.Names(p.Schema()) {
		if slices.Contains(columns.Names(r.table.Schema()), strings.ToLower(name)) {
			p.Errorf("output", "the rows have a column %q, which would be lost; give another `output`", name)
		}
	}

	r.schema = columns.Extend(p.Schema(), r.table.Schema().Fields()...)

	return &dag.Map{Schema: r.schema, Reads: append(trials.ColumnsOf(r.task, r.listing), dag.ID), Apply: r.apply}, nil
}

// viewRow is what the module adds to a row.
type viewRow struct {
	text    *string
	files   *[]string
	leftOut *int
}

type revealer struct {
	task, listing dag.Expr
	budget        int
	redactor      *redact.Redactor

	table  layout.Table[viewRow]
	schema *arrow.Schema
}

func (r *revealer) apply(ctx context.Context, in dag.Batch) (arrow.RecordBatch, error) {
	taskAt, taskErr := trials.Texts(ctx, r.task, in.Rows())
	listings, listingErr := r.listing.Eval(ctx, in.Rows())

	if err := errors.Join(taskErr, listingErr); err != nil {
		return nil, err
	}

	out := array.NewRecordBuilder(memory.DefaultAllocator, r.table.Schema())

	for row := range in.Len() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}

		var added viewRow

		if listings.IsNull(row) {
			in.Warn("rows without a listing have no view")
		} else if entries, err := reveal.Parse(listings.(*array.String).Value(row)); err != nil {
			in.Drop(row, dag.Drop{Reason: "bad_listing", Fault: true, Detail: err.Error()})
		} else {
			view := reveal.Choose(taskAt(row), entries, r.budget, r.redactor)
			added = viewRow{text: &view.Text, files: &view.Paths, leftOut: &view.LeftOut}
		}

		r.table.Append(out, &added)
	}

	return columns.Assemble(r.schema, in.Rows(), columns.ByName(out.NewRecordBatch())), nil
}
