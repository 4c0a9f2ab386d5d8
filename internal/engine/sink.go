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

// placeSink adds a sink's stages, and returns the one through which its input flows on.
func (f *fuser) placeSink(o *operator, sink *dag.Sink) *stage {
	if sink.Keys == nil {
		return f.feed(o, "")
	}

	fed := f.feed(o, "shuffle")
	f.placeGather(o, sink, fed)

	return fed
}

func (w *work) intoSink(o *operator, sink *dag.Sink) pipe {
	next, out := w.outOf(o), w.newShards(o, sink)

	take := func(rows arrow.RecordBatch) error {
		in := w.newBatch(o, rows)

		return in.export(func() error { return sink.Write(w.ctx, in, out) })
	}
	if sink.Keys != nil {
		take = w.scatter(o, sink.Keys)
	}

	return func(rows arrow.RecordBatch) error {
		if err := take(rows); err != nil {
			return err
		}

		return next(rows)
	}
}

// export calls a sink's function, and counts the rows that it did not drop as put out.
func (b *batch) export(write func() error) error {
	if err := b.work.call(b.operator, write); err != nil {
		return err
	}

	exported, err := b.settle()
	b.work.tally(b.operator).RowsOut += int64(len(exported))

	return err
}

// shards is a [dag.Shards]. A task writes one file for each split that it has rows of.
type shards struct {
	work    *work
	step    string
	sink    *dag.Sink
	schema  *arrow.Schema
	writers map[string]*lake.ShardWriter
}

func (w *work) newShards(o *operator, sink *dag.Sink) *shards {
	return &shards{work: w, step: o.step.ID, sink: sink, schema: columns.PlainSchema(sink.Schema)}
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
