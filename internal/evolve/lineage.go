package evolve

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/adhoc"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/evolve/search"
	"github.com/rowmill/rowmill/internal/items"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/layout"
	"github.com/rowmill/rowmill/internal/shards"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// Row is one candidate of the lineage.
type Row struct {
	Candidate int  `json:"candidate"`
	Parent    *int `json:"parent"`

	// Text is the Component as it was rewritten, and Model the rewriter's. The seed has none of them.
	Component string `json:"component,omitempty"`
	Text      string `json:"text,omitempty"`
	Model     string `json:"model,omitempty"`

	// Mean is nil unless it was tried on all tasks.
	Mean       *float64 `json:"mean"`
	Violations int64    `json:"violations"`
	Status     string   `json:"status"`
	Why        string   `json:"why,omitempty"`

	id, tenant string
	texts      []namedText
	scores     []score

	// shown has the item_id of each task that the rewriter read.
	shown []string
}

type namedText struct{ name, text string }

type score struct {
	item  string
	share float64
}

// The columns that a model wrote.
const textColumn, textsColumn = "text", "texts"

var lineageTable = layout.NewTable(
	layout.OfText(dag.ID, func(r *Row) *string { return &r.id }),
	layout.Of("candidate", layout.Int[int](), func(r *Row) *int { return &r.Candidate }),
	layout.Of("parent", layout.Optional(layout.Int[int]()), func(r *Row) **int { return &r.Parent }),
	layout.OfText("component", func(r *Row) *string { return &r.Component }),
	layout.OfText(textColumn, func(r *Row) *string { return &r.Text }),
	layout.Of(textsColumn, layout.TextMap(func(t *namedText) (_, _ *string) { return &t.name, &t.text }),
		func(r *Row) *[]namedText { return &r.texts }),
	layout.Of("shown", layout.List(layout.Text()), func(r *Row) *[]string { return &r.shown }),
	layout.Of("scores", layout.List(layout.Struct(
		layout.OfText("item_id", func(s *score) *string { return &s.item }),
		layout.Of("score", layout.Float(), func(s *score) *float64 { return &s.share }),
	)), func(r *Row) *[]score { return &r.scores }),
	layout.Of("mean", layout.Optional(layout.Float()), func(r *Row) **float64 { return &r.Mean }),
	layout.Of("violations", layout.Int[int64](), func(r *Row) *int64 { return &r.Violations }),
	layout.OfText("status", func(r *Row) *string { return &r.Status }),
	layout.OfText("why", func(r *Row) *string { return &r.Why }),
	layout.OfText(trajectory.TenantColumn, func(r *Row) *string { return &r.tenant }),
)

func (r *run) rowOf(c *search.Candidate) Row {
	row := Row{
		Candidate: c.Number, Component: c.Component, Text: c.Texts[c.Component], Model: c.Model, Status: c.Status,
		Why: c.Why, id: fmt.Sprintf("%s#%d", r.id(), c.Number), tenant: r.items.tenant,
	}

	if c.Parent != nil {
		row.Parent = &c.Parent.Number
	}

	if c.Complete() {
		row.Mean = new(c.Mean(r.Trials))
	}

	for _, name := range r.Evolve {
		row.texts = append(row.texts, namedText{name, c.Texts[name]})
	}

	for _, task := range c.Shown {
		row.shown = append(row.shown, r.items.tasks[task].ID)
	}

	for task, o := range c.Outcomes {
		if o != nil {
			row.scores = append(row.scores, score{r.items.tasks[task].ID, float64(o.Passes) / float64(r.Trials)})
			row.Violations += o.Violations
		}
	}

	return row
}

func (f *File) pipeline() string { return "evolve-" + f.Name }

// checkDataset refuses to publish over a dataset that something else has made.
func (r *run) checkDataset(ctx context.Context) error {
	version, err := r.catalog.Find(ctx, r.dataset())
	if errors.Is(err, lake.ErrUnknown) || errors.Is(err, lake.ErrGone) {
		return nil
	} else if err != nil {
		return err
	}

	if slices.ContainsFunc(version.Segments, func(s lake.Segment) bool { return s.Pipeline != r.pipeline() }) {
		return lake.Refusef("the lineage would replace the dataset %s, which something else has made; "+
			"give the evolution another name", r.dataset())
	}

	return nil
}

// publish returns the version that holds the rows.
func (r *run) publish(ctx context.Context, rows []Row) (string, error) {
	type with = map[string]any

	record, err := adhoc.Run(ctx, r.config, adhoc.Spec{
		Name: r.pipeline(), Blame: "the lineage of " + r.Name,
		Steps: []adhoc.Step{
			{ID: "items", Uses: "read", With: with{"dataset": r.items.version.Ref()}},
			{ID: "lineage", Uses: "evolve_lineage", Plan: r.planLineage(r.batchOf(rows))},
			{Uses: "dataset", With: with{"name": r.dataset()}},
		},
	})
	if err != nil {
		return "", err
	}

	return fmt.Sprintf("%s@%d", r.dataset(), record.Outputs[0].Version), nil
}

// planLineage plans a step that pools the tuning items into one row, and makes the candidates of that. So erasing any
// of those items erases every candidate, as each may have learnt from it.
func (r *run) planLineage(candidates arrow.RecordBatch) func(dag.Planner) (dag.Shape, error) {
	pool := &dag.Group{
		Schema: arrow.NewSchema([]arrow.Field{columns.Field(dag.ID, arrow.BinaryTypes.String)}, nil), Pools: true,
		Keys: func(_ context.Context, in dag.Batch) ([][]byte, error) {
			for row := range in.Len() {
				if !items.ForTuning(shards.Batch{Rows: in.Rows()}, row) {
					in.Drop(row, dag.Drop{Reason: "held_out"})
				}
			}

			return slices.Repeat([][]byte{[]byte("tuning")}, in.Len()), nil
		},
		Reduce: func(_ context.Context, _ dag.Members, out *array.RecordBuilder) error {
			out.Field(0).(*array.StringBuilder).Append(r.id())

			return nil
		},
	}

	expand := &dag.Expand{
		Schema: candidates.Schema(),
		Apply: func(_ context.Context, _ dag.Batch, out dag.Products) error {
			return out.Emit(candidates, make([]int, candidates.NumRows()))
		},
	}

	return func(p dag.Planner) (dag.Shape, error) {
		for row := range int(candidates.NumRows()) {
			p.DependsOn(label.Hash(string(columns.AppendRowJSON(nil, candidates, row))))
		}

		return dag.Chain{pool, expand}, nil
	}
}

// id starts the _id of each candidate.
func (r *run) id() string { return r.purse.search[:16] }

// batchOf lays out the rows, with the marks of what a model wrote.
func (r *run) batchOf(rows []Row) arrow.RecordBatch {
	out := array.NewRecordBuilder(memory.DefaultAllocator, lineageTable.Schema())
	marks := label.NewBuilder(r.rewriter())

	for i := range rows {
		if lineageTable.Append(out, &rows[i]); rows[i].Parent == nil {
			marks.AppendNull()
		} else {
			marks.Append(rows[i].Model)
		}
	}

	by := marks.NewArray()

	return columns.Assemble(
		columns.Extend(lineageTable.Schema(), label.Field(textColumn), label.Field(textsColumn)), out.NewRecordBatch(),
		map[string]arrow.Array{label.By(textColumn): by, label.By(textsColumn): by})
}
