package engine

import (
	"fmt"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
)

// The rows of a sink with Keys make the two trips that a Group's do, but unchanged. So the sink sees its groups in
// the order in which it is to write them, and writes as any other does.
const gatheredPort = "gathered"

// placeGather adds the stages that follow the scattering of a sink's rows, and returns the one that writes them.
func (f *fuser) placeGather(o *operator, sink *dag.Sink, scatter *stage) *stage {
	gather := f.add(o, "group", &stage{
		notes: o.port(scatteredPort),
		after: []*stage{scatter},
		run:   func(w *work) error { return w.gather(o) },
	})

	return f.add(o, "", &stage{
		notes: o.port(gatheredPort),
		after: []*stage{gather},
		run:   func(w *work) error { return w.writeGroups(o, sink) },
	})
}

// gather sends each row on to the place of its group's first row.
func (w *work) gather(o *operator) error {
	cursor, err := w.readNotes()
	if err != nil {
		return err
	}

	in, out := w.newInbox(cursor), noteWriter{work: w, port: o.port(gatheredPort)}

	var key []byte

	for in.NextKey() {
		first := dag.ReadPlace(in.Note())
		key = first.Append(key[:0])

		for in.NextNote() {
			if err := out.add(taskOf(first), key, in.Note()); err != nil {
				return err
			}
		}
	}

	return in.err()
}

func (w *work) writeGroups(o *operator, sink *dag.Sink) error {
	out := w.newShards(o, sink)

	return w.readGroups(o.in, func(rows arrow.RecordBatch, groups []group) error {
		in := groupedBatch{w.newBatch(o, rows), groups}

		return in.export(func() error { return sink.WriteGroups(w.ctx, in, out) })
	})
}

// group is one group within a batch of them.
type group struct {
	places     []dag.Place
	start, end int
}

// readGroups reads the task's notes, each a place and a row, as batches of whole groups.
func (w *work) readGroups(schema *arrow.Schema, visit func(arrow.RecordBatch, []group) error) error {
	cursor, err := w.readNotes()
	if err != nil {
		return err
	}

	var groups []group

	in, decoder := w.newInbox(cursor), columns.NewDecoder(schema)

	for in.NextKey() {
		g := group{start: decoder.Len()}

		for in.NextNote() {
			g.places = append(g.places, dag.ReadPlace(in.Note()))

			if err := decoder.Add(in.Note()[dag.PlaceBytes:]); err != nil {
				return fmt.Errorf("one group is too large: %w", err)
			}
		}

		if err := in.err(); err != nil {
			return err
		}

		g.end = decoder.Len()

		if groups = append(groups, g); !in.more || decoder.Bytes() >= dag.BatchBytes {
			if err := visit(decoder.Flush(), groups); err != nil {
				return err
			}

			groups = nil
		}
	}

	return in.err()
}

// groupedBatch is a [dag.GroupedBatch].
type groupedBatch struct {
	*batch
	groups []group
}

func (b groupedBatch) Groups() iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for _, g := range b.groups {
			if !yield(g.start, g.end) {
				return
			}
		}
	}
}
