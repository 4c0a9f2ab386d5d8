package engine

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/lake"
)

func (w *work) intoSink(o *operator, sink *dag.Sink) pipe {
	next := w.outOf(o)
	out := &shards{work: w, step: o.step.ID, sink: sink, schema: columns.PlainSchema(sink.Schema)}

	return func(rows arrow.RecordBatch) error {
		in := w.newBatch(o, rows)
		if err := w.call(o, func() error { return sink.Write(w.ctx, in, out) }); err != nil {
			return err
		}

		exported, err := in.settle()
		if err != nil {
			return err
		}

		// The dropped rows flow on with the others, but are not among those that the sink put out.
		w.tally(o).RowsOut -= int64(in.Len() - len(exported))

		return next(rows)
	}
}

// shards is a [dag.Shards]. A task writes one file for each split that it has rows of.
type shards struct {
	work    *work
	step    string
	sink    *dag.Sink
	schema  *arrow.Schema
	writers map[string]*lake.ShardWriter
}

func (s *shards) WriteRows(split string, rows arrow.RecordBatch) error {
	rows, err := columns.Conform(rows, s.schema)
	if err != nil || rows.NumRows() == 0 {
		return err
	}

	writer, err := s.writer(split)
	if err != nil {
		return err
	}

	return writer.WriteRows(rows)
}

func (s *shards) WriteLine(split string, line []byte) error {
	if bytes.IndexByte(line, '\n') >= 0 {
		return errors.New("it wrote a line with a line break in it")
	}

	writer, err := s.writer(split)
	if err != nil {
		return err
	}

	return writer.WriteLine(line)
}

func (s *shards) Measure(name string, value int64) {
	s.work.result.tally(s.step).Measures.Add(name, value)
}

func (s *shards) writer(split string) (*lake.ShardWriter, error) {
	if writer := s.writers[split]; writer != nil {
		return writer, nil
	}

	if !splitName.MatchString(split) {
		return nil, fmt.Errorf("a split's name must be letters, digits and underscores, not %q", split)
	}

	writer, err := s.work.attempt.CreateShard(s.work.ctx, s.sink.Dataset, offer(s.sink).Format, split, s.schema)
	if err != nil {
		return nil, err
	}

	if s.writers == nil {
		s.writers = map[string]*lake.ShardWriter{}
	}

	s.writers[split] = writer
	s.work.atEnd(func() error {
		shard, err := writer.Finish()
		s.work.result.Shards[s.step] = append(s.work.result.Shards[s.step], shard)

		return err
	})

	return writer, nil
}

// export is a [dag.Export].
type export struct {
	step     string
	tally    *Tally
	warnings *[]string
}

func (e export) Exported() int64             { return e.tally.RowsOut }
func (e export) Dropped(reason string) int64 { return e.tally.DropReasons[reason] }
func (e export) Warn(message string)         { *e.warnings = append(*e.warnings, e.step+": "+message) }

func (e export) Measured(name string) dag.Measure {
	m := e.tally.Measures[name]

	return dag.Measure{Count: m.Count, Sum: m.Sum, Max: m.Max}
}
