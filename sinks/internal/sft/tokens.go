package sft

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/chat"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/sinks/internal/intake"
	"github.com/rowmill/rowmill/sinks/internal/tokenize"
)

// noLoss is the label that PyTorch's cross entropy passes over.
const noLoss = -100

// planTokens returns the format of token ids with their labels, or nil after a mistake.
func planTokens(ctx context.Context, p dag.Planner, options *tokenize.Options, origin []arrow.Field) (*format, error) {
	if options.Tokenizer == "" {
		p.Errorf("format", "the format tokens needs `tokenizer`: a model's folder, or its name on the hub")

		return nil, nil
	}

	tokens, err := options.Plan(ctx, p)
	if tokens == nil {
		return nil, err
	}

	schema := arrow.NewSchema(append(slices.Clip(origin),
		columns.Field("input_ids", arrow.ListOf(arrow.PrimitiveTypes.Int32)),
		columns.Field("attention_mask", arrow.ListOf(arrow.PrimitiveTypes.Int8)),
		columns.Field("labels", arrow.ListOf(arrow.PrimitiveTypes.Int32))), nil)

	return &format{
		files: dag.Parquet, schema: schema, describe: tokens.Describe, advise: tokens.Advise,
		open: func(out dag.Shards) writer {
			return &tokenWriter{tokens: tokens, schema: schema, provenance: arrow.NewSchema(origin, nil), out: out}
		},
	}, nil
}

// tokenWriter gathers the samples of each split into batches.
type tokenWriter struct {
	tokens *tokenize.Tokens
	schema *arrow.Schema
	out    dag.Shards
	held   []*tokenRows

	// provenance is the start of the schema.
	provenance *arrow.Schema
}

// batchTokens is how many tokens fill a batch, at nine bytes each.
const batchTokens = dag.BatchBytes / 9

func (w *tokenWriter) write(row intake.Row, samples []trajectory.Sample) (*dag.Drop, error) {
	at := slices.IndexFunc(w.held, func(rows *tokenRows) bool { return rows.split == row.Split })
	if at < 0 {
		provenance := array.NewRecordBuilder(memory.DefaultAllocator, w.provenance)
		at, w.held = len(w.held), append(w.held, &tokenRows{split: row.Split, provenance: provenance})
	}

	rows := w.held[at]

	return w.tokens.Encode(samples, w.out, func(sample chat.Sample) error {
		if len(rows.ids) > 0 && len(rows.ids)+len(sample.IDs) > batchTokens {
			if err := w.out.WriteRows(rows.split, rows.take(w.schema)); err != nil {
				return err
			}
		}

		rows.add(row, sample)
		row.CountWithdrawn(w.out)

		return nil
	})
}

func (w *tokenWriter) flush() error {
	for _, rows := range w.held {
		if len(rows.ids) > 0 {
			if err := w.out.WriteRows(rows.split, rows.take(w.schema)); err != nil {
				return err
			}
		}
	}

	return nil
}

// tokenRows is a batch in the making. Its lists are plain slices that become Arrow's buffers, as a builder would
// keep a validity bit for every token.
type tokenRows struct {
	split      string
	provenance *array.RecordBuilder

	ids, labels []int32
	ends        []int32
}

func (r *tokenRows) add(row intake.Row, sample chat.Sample) {
	row.AppendProvenance(r.provenance.Fields())

	if r.ids == nil {
		room := max(batchTokens, len(sample.IDs))
		r.ids, r.labels = make([]int32, 0, room), make([]int32, 0, room)
	}

	start := len(r.ids)
	r.ids, r.labels = append(r.ids, sample.IDs...), append(r.labels, sample.IDs...)
	r.ends = append(r.ends, int32(len(r.ids)))

	at := start

	for _, turn := range sample.Turns {
		fill(r.labels[at:start+turn.Start], noLoss)
		at = start + turn.End
	}
}

// fill sets all labels to one, by copies of twice as many each time.
func fill(labels []int32, label int32) {
	for done := copy(labels, []int32{label}); done < len(labels); done *= 2 {
		copy(labels[done:], labels[:done])
	}
}

// take returns the rows, and starts anew.
func (r *tokenRows) take(schema *arrow.Schema) arrow.RecordBatch {
	offsets := append([]int32{0}, r.ends...)
	lists := []arrow.Array{
		columns.Lists(offsets, r.ids), columns.Lists(offsets, slices.Repeat([]int8{1}, len(r.ids))),
		columns.Lists(offsets, r.labels),
	}

	r.ids, r.labels, r.ends = nil, nil, r.ends[:0]

	return array.NewRecordBatch(schema, append(r.provenance.NewRecordBatch().Columns(), lists...), int64(len(offsets)-1))
}
