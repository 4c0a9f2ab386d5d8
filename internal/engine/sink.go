package engine

import (
	"bytes"
	"cmp"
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
		fed := f.feed(o, "")
		f.placePacking(o, sink, fed)

		return fed
	}

	fed := f.feed(o, shufflePass)
	f.placePacking(o, sink, f.placeGather(o, sink, fed))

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
	work     *work
	operator *operator
	sink     *dag.Sink
	schema   *arrow.Schema
	writers  map[string]rowWriter
}

// rowWriter takes the rows of one split: a shard, or a spool.
type rowWriter interface {
	WriteRows(rows arrow.RecordBatch) error
	WriteLine(line []byte) error
}

func (w *work) newShards(o *operator, sink *dag.Sink) *shards {
	return &shards{
		work: w, operator: o, sink: sink, schema: columns.PlainSchema(sink.Schema), writers: map[string]rowWriter{},
	}
}

func (s *shards) WriteRows(split string, rows arrow.RecordBatch) error {
	if s.sink.Format == dag.JSONL {
		return errors.New("a JSONL dataset takes lines, not rows")
	}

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
	if s.sink.Format != dag.JSONL {
		return errors.New("a Parquet dataset takes rows, not lines")
	}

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
	s.work.tally(s.operator).Measures.Add(name, value)
}

func (s *shards) writer(split string) (rowWriter, error) {
	if writer := s.writers[split]; writer != nil {
		return writer, nil
	}

	if !splitName.MatchString(split) {
		return nil, fmt.Errorf("a split's name must be letters, digits and underscores, not %q", split)
	}

	if packs(s.sink) {
		s.writers[split] = s.work.newSpool(s.operator, split)

		return s.writers[split], nil
	}

	shard, err := s.work.createShard(s.sink, split, s.schema)
	if err != nil {
		return nil, err
	}

	s.writers[split] = shard
	s.work.atEnd(func() error { return s.work.finishShard(s.sink.Dataset, shard) })

	return shard, nil
}

func (w *work) createShard(sink *dag.Sink, split string, schema *arrow.Schema) (*lake.ShardWriter, error) {
	shard, err := w.attempt.CreateShard(w.ctx, sink.Dataset, string(cmp.Or(sink.Format, dag.Parquet)), split, schema)
	if err == nil {
		shard.DateBy(sink.Retention.By)
	}

	return shard, err
}

func (w *work) finishShard(dataset string, writer *lake.ShardWriter) error {
	shard, err := writer.Finish()
	w.result.Shards[dataset] = append(w.result.Shards[dataset], shard)

	return err
}

// export is a [dag.Export].
type export struct {
	step     string
	tally    *Tally
	shards   []lake.NewShard
	warnings *[]string
}

func (e export) Exported() int64             { return e.tally.RowsOut }
func (e export) Dropped(reason string) int64 { return e.tally.DropReasons[reason] }
func (e export) Warn(message string)         { *e.warnings = append(*e.warnings, e.step+": "+message) }

func (e export) Written(split string) (rows int64) {
	for _, shard := range e.shards {
		if shard.Split == split {
			rows += shard.Rows
		}
	}

	return rows
}

func (e export) Measured(name string) dag.Measure {
	m := e.tally.Measures[name]

	return dag.Measure{Count: m.Count, Sum: m.Sum, Max: m.Max}
}
