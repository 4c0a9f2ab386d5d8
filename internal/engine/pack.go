package engine

import (
	"encoding/binary"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/draw"
	"github.com/rowmill/rowmill/internal/lake"
)

// A sink with a Packing does not write shards, but spools its rows as notes. Once all are counted, tasks can each
// take a range of them: to pack it into shards, or first to send each row to the place that its number draws.
// Drawing by number keeps equal rows apart, and leaves the order independent of the tasks that made the rows.
const (
	spooledPort  = "spooled"
	shuffledPort = "shuffled"
)

// spoolBytes is the size of a spool's segments, which are the least that a later task can read.
const spoolBytes = 1 << 20

// placePacking adds the stages that make shards of what a sink has spooled.
func (f *fuser) placePacking(o *operator, sink *dag.Sink, spooling *stage) {
	if !packs(sink) {
		return
	}

	from, previous := o.port(spooledPort), spooling

	if sink.Packing.Shuffle {
		previous = f.add(o, "shuffle", &stage{
			notes:  from,
			ranges: &ranging{packing: dag.Packing{Rows: 1}},
			after:  []*stage{previous},
			run:    func(w *work) error { return w.shuffleRows(o, sink.Packing.Seed) },
		})
		from = o.port(shuffledPort)
	}

	f.add(o, "pack", &stage{
		notes:  from,
		ranges: &ranging{packing: sink.Packing, byBucket: sink.Packing.Shuffle},
		after:  []*stage{previous},
		run:    func(w *work) error { return w.pack(sink) },
	})
}

// packs reports whether a sink's rows must be spooled.
func packs(sink *dag.Sink) bool {
	return sink.Packing.Rows > 0 || sink.Packing.Bytes > 0 || sink.Packing.Shuffle
}

// spool is a [rowWriter] that keeps one split's rows as notes, in order.
type spool struct {
	notes    noteWriter
	count    uint64
	key, row []byte
}

func (w *work) newSpool(o *operator, split string) *spool {
	return &spool{notes: noteWriter{work: w, port: o.port(spooledPort), split: split, buffer: spoolBytes}}
}

func (s *spool) WriteRows(rows arrow.RecordBatch) (err error) {
	encoder := columns.NewEncoder(rows)

	for row := 0; row < int(rows.NumRows()) && err == nil; row++ {
		s.row = encoder.Append(s.row[:0], row)
		err = s.WriteLine(s.row)
	}

	return err
}

func (s *spool) WriteLine(line []byte) error {
	s.key = binary.BigEndian.AppendUint64(s.key[:0], s.count)
	s.count++

	return s.notes.add(0, s.key, line)
}

// shuffleRows sends each row of the task's range to its ticket. Buckets are in the order of their tickets.
func (w *work) shuffleRows(o *operator, seed int64) error {
	out := noteWriter{work: w, port: o.port(shuffledPort), split: w.task.Range.Split}

	return w.readRange(func(number int64, row []byte) error {
		ticket := draw.NewTicket("shuffle", seed, strconv.FormatInt(number, 10))

		return out.add(int(ticket[0]), ticket[:], row)
	})
}

// pack writes the shards of the task's range.
func (w *work) pack(sink *dag.Sink) error {
	p := &packer{work: w, sink: sink, schema: columns.PlainSchema(sink.Schema)}
	if sink.Format != dag.JSONL {
		p.decoder = columns.NewDecoder(p.schema)
	}

	err := w.readRange(func(offset int64, row []byte) error {
		if number := offset / w.task.Range.Shard; p.shard == nil || number != p.number {
			if err := p.begin(number); err != nil {
				return err
			}
		}

		return p.add(row)
	})
	if err != nil {
		return err
	}

	return p.finish()
}

// packer writes shards one after another.
type packer struct {
	work    *work
	sink    *dag.Sink
	schema  *arrow.Schema
	decoder *columns.Decoder // nil for JSONL

	shard  *lake.ShardWriter // nil before the first row
	number int64
}

func (p *packer) begin(number int64) (err error) {
	if err := p.finish(); err != nil {
		return err
	}

	p.number = number
	p.shard, err = p.work.createShard(p.sink, p.work.task.Range.Split, p.schema)

	return err
}

func (p *packer) add(row []byte) error {
	if p.decoder == nil {
		return p.shard.WriteLine(row)
	}

	if err := p.decoder.Add(row); err != nil || p.decoder.Bytes() < dag.BatchBytes {
		return err
	}

	return p.shard.WriteRows(p.decoder.Flush())
}

func (p *packer) finish() error {
	if p.shard == nil {
		return nil
	}

	if p.decoder != nil && p.decoder.Len() > 0 {
		if err := p.shard.WriteRows(p.decoder.Flush()); err != nil {
			return err
		}
	}

	return p.work.finishShard(p.sink.Dataset, p.shard)
}
