package sft

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/go-faster/jx"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/about"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/sinks/internal/intake"
)

// dialect is a format of lines of JSON, which the trainer renders and tokenizes itself.
type dialect struct {
	// fields are a line's own. Those of its provenance follow them.
	fields []arrow.Field

	// limits are what a sample must keep to for the trainer to get it right.
	limits []limit

	cut cut

	// write writes a line's own fields. It is given only what is within the limits.
	write func(e *jx.Encoder, sample trajectory.Sample)

	// measure, if set, is shown each sample that is exported.
	measure func(out dag.Shards, sample trajectory.Sample)
}

func (d dialect) format(provenance []arrow.Field) *format {
	return &format{
		files:    dag.JSONL,
		schema:   arrow.NewSchema(slices.Concat(d.fields, provenance), nil),
		open:     func(out dag.Shards) writer { return &lineWriter{dialect: d, out: out} },
		describe: d.cut.describe,
		advise: func(export dag.Export) {
			adviseOnLimits(export)
			adviseOnJoins(export)
		},
	}
}

type lineWriter struct {
	dialect dialect
	out     dag.Shards
	line    jx.Encoder
}

func (w *lineWriter) write(row intake.Row, samples []trajectory.Sample) (*dag.Drop, error) {
	for _, sample := range samples {
		for _, exceeded := range w.dialect.limits {
			if why := exceeded(sample); why != nil {
				return why, nil
			}
		}
	}

	for _, sample := range samples {
		if w.dialect.measure != nil {
			w.dialect.measure(w.out, sample)
		}

		for piece := range w.dialect.cut.pieces(sample) {
			if err := w.writeLine(row, piece); err != nil {
				return nil, err
			}
		}
	}

	return nil, nil
}

func (w *lineWriter) writeLine(row intake.Row, sample trajectory.Sample) error {
	w.line.Reset()
	w.line.ObjStart()
	w.dialect.write(&w.line, sample)
	row.WriteProvenance(&w.line)
	w.line.ObjEnd()

	row.CountWithdrawn(w.out)
	w.out.Measure(about.Bytes, int64(len(w.line.Bytes())))

	return w.out.WriteLine(row.Split, w.line.Bytes())
}

func (*lineWriter) flush() error { return nil }

func textField(name string) arrow.Field { return columns.Field(name, arrow.BinaryTypes.String) }

func listField(name string, parts ...arrow.Field) arrow.Field {
	return columns.Field(name, arrow.ListOf(arrow.StructOf(parts...)))
}

func writeText(e *jx.Encoder, name, text string) {
	e.FieldStart(name)
	e.Str(text)
}

// noTools is the JSON of a sample without definitions.
const noTools = "[]"

// toolsOf returns a sample's definitions as a compact JSON array.
func toolsOf(sample trajectory.Sample) string {
	if sample.Tools == "" {
		return noTools
	}

	return jsontext.Compact(sample.Tools)
}
