package sft

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/go-faster/jx"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/sinks/internal/intake"
)

// dialect is a format that writes each sample as a line of JSON, for the trainer to render and tokenize.
type dialect struct {
	// fields are a line's own. Those of its provenance follow them.
	fields []arrow.Field

	write func(e *jx.Encoder, sample trajectory.Sample)
}

func (d dialect) format() *format {
	return &format{
		files:  dag.JSONL,
		schema: arrow.NewSchema(append(d.fields, intake.ProvenanceFields()...), nil),
		open:   func(out dag.Shards) writer { return &lineWriter{dialect: d, out: out} },
	}
}

type lineWriter struct {
	dialect dialect
	out     dag.Shards
	line    jx.Encoder
}

func (w *lineWriter) write(row intake.Row, samples []trajectory.Sample) (*dag.Drop, error) {
	for _, sample := range samples {
		w.line.Reset()
		w.line.ObjStart()
		w.dialect.write(&w.line, sample)
		row.WriteProvenance(&w.line)
		w.line.ObjEnd()

		if err := w.out.WriteLine(row.Split, w.line.Bytes()); err != nil {
			return nil, err
		}

		w.out.Measure("bytes", int64(len(w.line.Bytes())))
	}

	return nil, nil
}

func (*lineWriter) flush() error { return nil }
