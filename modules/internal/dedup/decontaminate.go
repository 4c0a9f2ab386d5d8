package dedup

import (
	"context"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/contamination"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/modules/internal/rowtext"
	"github.com/rowmill/rowmill/specs"
)

// Decontaminate returns the decontaminate module.
func Decontaminate() dag.Module {
	return dag.Module{
		Name:    "decontaminate",
		Summary: "Labels and drops rows that hold the text of a benchmark's items.",
		Doc: "Adds `contamination`. A row is `contaminated` if it holds at least half of one reference item's word " +
			"n-grams, `suspected` if it holds any, `unknown` if its text is null, and otherwise `clean`. A gram that " +
			"more than 10 items share counts for none of them, unless an item has no other. An item of fewer than " +
			"`ngram` words matches only a text or message of exactly those words.\n\n" +
			"A dropped row's `related_id` is the item of which it holds the largest share, and `score` is that share. " +
			"On trajectories, `text` is by default every message but the system prompts, tool results included.",
		Example: "against:\n  - {step: gsm8k, text: question}\ndrop: contaminated\n",
		Filters: true,
		Options: func() dag.Options { return &decontaminateOptions{Ngram: 8, Drop: contamination.Suspected} },
	}
}

type decontaminateOptions struct {
	Text    specs.Expr         `spec:"text" doc:"What is searched. Only trajectories have a default."`
	Against []referenceOptions `spec:"against,required" doc:"The steps whose rows are the reference items."`
	Ngram   int                `spec:"ngram" min:"1" max:"64" doc:"The number of words in a gram."`

	Drop string `spec:"drop" enum:"suspected,contaminated,none" doc:"The mildest label that is dropped."`
}

type referenceOptions struct {
	Step specs.StepRef `spec:"step,required" doc:"A step that has one item in each row."`
	Text specs.Expr    `spec:"text" doc:"An item's text. Only trajectories have a default."`
}

const (
	labelColumn = "contamination"

	// unknown is the label of a row without text.
	unknown = "unknown"
)

func (o *decontaminateOptions) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	s := &screen{
		ngram: o.Ngram, drop: o.Drop, text: rowtext.Bind(p, p, "text", o.Text),
		schema: columns.Extend(p.Schema(), columns.Field(labelColumn, arrow.BinaryTypes.String)),
	}

	for i, against := range o.Against {
		table := p.Table(against.Step)
		text := rowtext.Bind(p, table, fmt.Sprintf("against.%d.text", i), against.Text)
		s.references = append(s.references, reference{step: against.Step.ID, table: table, text: text})
	}

	return &dag.Map{Schema: s.schema, Reads: s.text.Reads(), Prepare: s.load, Apply: s.apply}, nil
}

type screen struct {
	ngram      int
	drop       string
	text       rowtext.Texts
	references []reference
	schema     *arrow.Schema

	// The rest is set by load.
	index    *contamination.Index
	items    []item
	warnings []string
}

type reference struct {
	step  string
	table dag.Table
	text  rowtext.Texts
}

type item struct {
	step, id string
}

func (s *screen) load(ctx context.Context) error {
	builder := contamination.NewBuilder(s.ngram)

	for _, r := range s.references {
		items, err := r.addTo(ctx, builder)
		if err != nil {
			return fmt.Errorf("reading the items of step %q: %w", r.step, err)
		}

		if s.items = append(s.items, items...); len(items) == 0 {
			s.warnings = append(s.warnings,
				fmt.Sprintf("step %q has no item with words in its `text`, so no row was checked against it", r.step))
		}
	}

	s.index = builder.Index()

	return nil
}

// addTo returns the items that the builder took.
func (r reference) addTo(ctx context.Context, builder *contamination.Builder) (items []item, err error) {
	err = r.table.Scan(ctx, func(rows arrow.RecordBatch) error {
		textOf, err := r.text.Open(ctx, rows)
		if err != nil {
			return err
		}

		ids, abridged := columns.Named(rows, dag.ID).(*array.String), r.text.Abridged(rows)

		for row := range ids.Len() {
			if text, ok := textOf(row); ok && !abridged(row) && builder.Add(text) {
				items = append(items, item{step: r.step, id: strings.Clone(ids.Value(row))})
			}
		}

		return nil
	})

	return items, err
}

func (s *screen) apply(ctx context.Context, in dag.Batch) (arrow.RecordBatch, error) {
	for _, warning := range s.warnings {
		in.Warn(warning)
	}

	scanner := contamination.NewScanner(s.index)

	scan, err := s.open(ctx, in.Rows(), scanner)
	if err != nil {
		return nil, err
	}

	labels := array.NewStringBuilder(memory.DefaultAllocator)

	for row := range in.Len() {
		hasText := scan(row)
		match := scanner.Finish()

		label := match.Label()
		if !hasText {
			label = unknown
		}

		labels.Append(label)

		if label == s.drop || label == contamination.Contaminated && s.drop == contamination.Suspected {
			in.Drop(row, s.explain(label, match))
		}
	}

	return columns.Assemble(s.schema, in.Rows(), map[string]arrow.Array{labelColumn: labels.NewArray()}), nil
}

// open returns a function that gives the scanner a row's texts, and reports whether there were any.
func (s *screen) open(ctx context.Context, rows arrow.RecordBatch, to *contamination.Scanner) (func(int) bool, error) {
	if s.text.OfMessages() {
		reader, abridged := trajectory.NewReader(rows, trajectory.MessagesColumn), s.text.Abridged(rows)

		return func(row int) bool { return !abridged(row) && to.ScanMessages(reader.At(row).Messages) }, nil
	}

	textOf, err := s.text.Open(ctx, rows)

	return func(row int) bool {
		text, ok := textOf(row)
		if ok {
			// A nested column arrives as JSON, and a text column may hold some.
			to.ScanEscaped(text)
		}

		return ok
	}, err
}

func (s *screen) explain(label string, match contamination.Match) dag.Drop {
	item, share := s.items[match.Item], match.Share()

	return dag.Drop{
		Reason: label, RelatedID: item.id, Score: &share,
		Detail: fmt.Sprintf("holds %d of the %d grams that count for an item of step %q", match.Held, match.Of, item.step),
	}
}
