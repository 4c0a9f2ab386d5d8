package trajectory

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/services"
	"github.com/rowmill/rowmill/internal/span"
)

// Spans wait for the others of their run in packed form, without the history that they repeat. These are their columns
// between the shapes of assemble.
const (
	traceColumn   = "_trace"
	summaryColumn = "_summary"
	spanColumn    = "_span"
	toldColumn    = "_told"
)

func packedSchema() *arrow.Schema { return bytesSchema(traceColumn, summaryColumn, spanColumn) }
func toldSchema() *arrow.Schema   { return bytesSchema(toldColumn, spanColumn) }

func bytesSchema(names ...string) *arrow.Schema {
	fields := []arrow.Field{columns.Field(dag.ID, arrow.BinaryTypes.String)}
	for _, name := range names {
		fields = append(fields, columns.Field(name, arrow.BinaryTypes.Binary))
	}

	return arrow.NewSchema(fields, nil)
}

func bytesOf(in dag.Batch, column string) *array.Binary {
	return columns.Named(in.Rows(), column).(*array.Binary)
}

func newBytes() *array.BinaryBuilder {
	return array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary)
}

// packer is what [assembler.pack] keeps through a task.
type packer struct {
	span.Packer

	summary, packed []byte
}

func packerOf(in dag.Batch) *packer {
	scratch := in.(services.Batch).Scratch()
	if *scratch == nil {
		*scratch = &packer{}
	}

	return (*scratch).(*packer)
}

// pack leaves the summary of a span without ids empty.
func (a *assembler) pack(_ context.Context, in dag.Batch) (arrow.RecordBatch, error) {
	p, traces, summaries, spans := packerOf(in), newBytes(), newBytes(), newBytes()
	spans.ReserveData(dag.BatchBytes / 4)

	for _, s := range span.Read(in.Rows()) {
		p.summary, p.packed = p.summary[:0], p.packed[:0]

		if s.TraceID != "" && (s.SpanID != "" || s.Part == span.Log) {
			p.summary, p.packed = a.AppendSummary(p.summary, s), p.Append(p.packed, s)
		}

		traces.AppendString(s.TraceID)
		summaries.Append(p.summary)
		spans.Append(p.packed)
	}

	return columns.Assemble(packedSchema(), in.Rows(), map[string]arrow.Array{
		traceColumn: traces.NewArray(), summaryColumn: summaries.NewArray(), spanColumn: spans.NewArray(),
	}), nil
}

// unpack drops a group's repeated spans, and returns the others with their rows.
func unpack(group dag.Members) (spans []*span.Span, rows []int, err error) {
	var unpacker span.Unpacker

	told, packed := bytesOf(group, toldColumn), bytesOf(group, spanColumn)

	for row := range group.Len() {
		s, err := unpacker.Unpack(packed.ValueString(row))
		if err != nil {
			return nil, nil, err
		}

		if repeat := told.Value(row)[groupIDBytes:]; len(repeat) > 0 {
			group.Drop(row, dag.Drop{Reason: "repeated_span", RelatedID: string(repeat[1:])})
		} else {
			s.ID, spans, rows = group.ID(row), append(spans, s), append(rows, row)
		}
	}

	// A repeated span has no say in the order of trajectories.
	group.(services.Members).StartAt(rows[0])

	return spans, rows, nil
}
