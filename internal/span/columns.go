package span

import (
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/layout"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// Schema returns the columns of spans, `_id` first.
func Schema() *arrow.Schema { return table.Schema() }

// Check returns an error unless rows of that schema hold whole spans. They may have other columns too.
func Check(schema *arrow.Schema) error { return table.Check(schema, columns.Names(Schema())...) }

// Append adds a span to a builder of [Schema].
func Append(out *array.RecordBuilder, s *Span) { table.Append(out, s) }

// Reserve makes room in a builder of [Schema] for about that many bytes of attributes, which spares it growing.
func Reserve(out *array.RecordBuilder, bytes int) {
	attributes := out.Field(Schema().FieldIndices("attributes")[0]).(*array.MapBuilder)
	attributes.ItemBuilder().(*array.StringBuilder).ReserveData(bytes)
}

// Read returns the spans of a batch. Their strings share its memory.
func Read(rows arrow.RecordBatch) []*Span {
	read, all := table.Reader(rows), make([]Span, rows.NumRows())

	spans := make([]*Span, len(all))
	for row := range all {
		spans[row] = &all[row]
		read(row, spans[row])
	}

	return spans
}

func nanos[T any](name string, at func(*T) *int64) layout.Field[T] {
	return layout.Of(name, layout.NullIfZero(layout.Int[int64]()), at)
}

func attributes[T any](name string, at func(*T) *Attributes) layout.Field[T] {
	codec := layout.TextMap(func(a *Attribute) (key, value *string) { return &a.Key, &a.Value })

	return layout.Of(name, codec, func(holder *T) *[]Attribute { return (*[]Attribute)(at(holder)) })
}

var table = layout.NewTable(
	layout.OfText("_id", func(s *Span) *string { return &s.ID }),
	layout.OfText("trace_id", func(s *Span) *string { return &s.TraceID }),
	layout.OfText("span_id", func(s *Span) *string { return &s.SpanID }),
	layout.OfText("parent_span_id", func(s *Span) *string { return &s.ParentID }),
	layout.OfText("part", func(s *Span) *string { return &s.Part }),
	layout.OfText("name", func(s *Span) *string { return &s.Name }),
	layout.OfText("kind", func(s *Span) *string { return &s.Kind }),
	layout.OfText("scope", func(s *Span) *string { return &s.Scope }),
	layout.Derived("started_at", layout.Time(), func(s *Span) time.Time { return Time(s.Start) }),
	layout.Derived("duration_ms", layout.Optional(layout.Float()), func(s *Span) *float64 {
		return trajectory.Milliseconds(Time(s.Start), Time(s.End))
	}),
	nanos("start_unix_nano", func(s *Span) *int64 { return &s.Start }),
	nanos("end_unix_nano", func(s *Span) *int64 { return &s.End }),
	layout.OfText("status", func(s *Span) *string { return &s.Status }),
	layout.OfText("status_message", func(s *Span) *string { return &s.StatusMessage }),
	attributes("attributes", func(s *Span) *Attributes { return &s.Attributes }),
	attributes("resource", func(s *Span) *Attributes { return &s.Resource }),
	layout.Of("events", layout.List(eventCodec), func(s *Span) *[]Event { return &s.Events }),
	layout.Of("dropped_attributes", layout.Int[int64](), func(s *Span) *int64 { return &s.DroppedAttributes }),
	layout.Of("dropped_events", layout.Int[int64](), func(s *Span) *int64 { return &s.DroppedEvents }),
	layout.OfText("content_level", func(s *Span) *string { return &s.Content }),
)

var eventCodec = layout.Struct(
	layout.OfText("name", func(e *Event) *string { return &e.Name }),
	nanos("time_unix_nano", func(e *Event) *int64 { return &e.Time }),
	attributes("attributes", func(e *Event) *Attributes { return &e.Attributes }),
)
