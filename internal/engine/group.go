package engine

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/services"
	"github.com/rowmill/rowmill/internal/shuffle"
)

// A Group's rows travel as notes: first to the bucket of their key, and then, reduced, back to the place of their
// group's first row. So its output has an order that no bucket count or hash function enters.
const (
	scatteredPort = "scattered"
	reducedPort   = "reduced"
)

// placeGroup adds a Group's stages, and returns the one that makes its rows.
func (f *fuser) placeGroup(o *operator, shape *dag.Group) *stage {
	scatter := f.feed(o, shufflePass)

	reduce := f.add(o, "group", &stage{
		notes: o.port(scatteredPort),
		after: []*stage{scatter},
		run:   func(w *work) error { return w.reduce(o, shape) },
	})

	return f.add(o, "", &stage{
		notes: o.port(reducedPort),
		after: []*stage{reduce},
		run: func(w *work) error {
			cursor, err := w.readNotes()
			if err != nil {
				return err
			}

			return w.decodeRows(cursor, o.out, w.outOf(o))
		},
	})
}

// scatter returns a pipe that sends rows to the buckets of their keys.
func (w *work) scatter(o *operator, keysOf func(context.Context, dag.Batch) ([][]byte, error)) pipe {
	out, next := &noteWriter{work: w, port: o.port(scatteredPort)}, firstPlace(w.task.Index)

	var note []byte

	return func(rows arrow.RecordBatch) error {
		in := w.placed(o, rows, &next)

		var keys [][]byte

		err := w.call(o, func() (err error) {
			if keys, err = keysOf(w.ctx, in); err == nil && len(keys) != in.Len() {
				err = fmt.Errorf("it returned %d keys for %d rows", len(keys), in.Len())
			}

			return err
		})
		if err != nil {
			return err
		}

		kept, err := in.settle()
		encoder := columns.NewEncoder(rows)

		for i := 0; i < len(kept) && err == nil; i++ {
			row := kept[i]
			note = encoder.Append(in.places[row].Append(note[:0]), row)
			err = out.add(shuffle.BucketOf(keys[row]), keys[row], note)
		}

		return err
	}
}

// decodeRows passes on the rows that are the values of sorted notes.
func (w *work) decodeRows(cursor *shuffle.Cursor, schema *arrow.Schema, next pipe) error {
	decoder := columns.NewDecoder(schema)

	for w.ctx.Err() == nil && cursor.Next() {
		if err := decoder.Add(cursor.Value()); err != nil {
			return err
		}

		if decoder.Bytes() >= dag.BatchBytes {
			if err := next(decoder.Flush()); err != nil {
				return err
			}
		}
	}

	if err := cursor.Err(); err != nil || decoder.Len() == 0 {
		return err
	}

	return next(decoder.Flush())
}

// members is the [dag.Members] of one group.
type members struct {
	*batch

	// into has the id that each row was merged into, where the module named any.
	into []string

	// first is the row at whose place the group comes out.
	first int
}

var _ services.Members = (*members)(nil)

func (m *members) StartAt(row int) { m.first = row }

func (m *members) MergeInto(row int, id string) {
	if m.into == nil {
		m.into = make([]string, m.Len())
	}

	m.into[row] = id
}

// reducer reduces the groups of one task, a batch of them at a time.
type reducer struct {
	work     *work
	operator *operator
	shape    *dag.Group
	builder  *array.RecordBuilder
	out      noteWriter

	key, note []byte
}

func (w *work) reduce(o *operator, shape *dag.Group) error {
	r := &reducer{work: w, operator: o, shape: shape, out: noteWriter{work: w, port: o.port(reducedPort)}}
	r.builder = array.NewRecordBuilder(memory.DefaultAllocator, cmp.Or(shape.Schema, o.out))

	return w.readGroups(o.in, r.reduceAll)
}

func (r *reducer) reduceAll(rows arrow.RecordBatch, groups []group) error {
	given, madeEnds := make([]*members, len(groups)), make([]int, len(groups))

	for i, g := range groups {
		in := &members{batch: r.work.newBatch(r.operator, rows.NewSlice(int64(g.start), int64(g.end)))}

		if err := r.work.call(r.operator, func() error { return r.shape.Reduce(r.work.ctx, in, r.builder) }); err != nil {
			return err
		}

		given[i], madeEnds[i] = in, r.builder.Field(0).Len()
	}

	made, err := identified(r.builder.NewRecordBatch(), r.operator.out)
	if err != nil {
		return err
	}

	encoder, ids, start := columns.NewEncoder(made), idsOf(made), 0

	for i, g := range groups {
		if err := r.account(given[i], ids, start, madeEnds[i]); err != nil {
			return err
		}

		place := g.places[given[i].first]

		for row := start; row < madeEnds[i]; row++ {
			r.key = binary.BigEndian.AppendUint32(place.Append(r.key[:0]), uint32(row-start))
			r.note = encoder.Append(r.note[:0], row)

			if err := r.out.add(taskOf(place), r.key, r.note); err != nil {
				return err
			}
		}

		start = madeEnds[i]
	}

	return nil
}

// account records what became of each of a group's rows, given the ids of those that were made of it.
func (r *reducer) account(in *members, made *array.String, from, to int) error {
	left, err := in.settle()
	if err != nil {
		return err
	}

	unmatched := make(map[string]int, to-from)
	for row := from; row < to; row++ {
		unmatched[made.Value(row)]++
	}

	tally := r.work.tally(r.operator)
	tally.Made += int64(to - from)

	for _, row := range left {
		switch id := in.ID(row); {
		case unmatched[id] > 0:
			unmatched[id]--
			tally.Made--
		case from == to:
			return fmt.Errorf("it made nothing of the row %s, and did not drop it", id)
		default:
			into := made.Value(from)
			if in.into != nil {
				into = cmp.Or(in.into[row], into)
			}

			if _, written := unmatched[into]; !written {
				return fmt.Errorf("it merged the row %s into %s, and did not write that", id, into)
			}

			if err := r.work.merge(r.operator, id, into); err != nil {
				return err
			}

			// The step's rows are counted as merged once, and not again for each of the pools that they went into.
			if r.poolsParts() {
				tally.Merged, tally.Made = tally.Merged-1, tally.Made-1
			}
		}
	}

	return nil
}

func (o *operator) pools() bool {
	group, ok := o.shape.(*dag.Group)

	return ok && group.Pools
}

// poolsParts reports whether the rows are pooled right after the same step has split its input into them.
func (r *reducer) poolsParts() bool {
	at := slices.Index(r.operator.step.operators, r.operator)
	if at < 1 || !r.shape.Pools {
		return false
	}

	_, splits := r.operator.step.operators[at-1].shape.(*dag.Expand)

	return splits
}
