package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/shuffle"
)

// notesFor names the notes that a round reads. The round after the last is Apply.
func (o *operator) notesFor(round int) port {
	return o.port(fmt.Sprintf("round%d", round))
}

// placeSelect adds a stage for each round, and returns the stage that applies the decisions.
func (f *fuser) placeSelect(o *operator, shape *dag.Select) *stage {
	previous := f.feed(o, summarizePass)
	held := hold(o, previous)

	for i, round := range shape.Rounds {
		s := &stage{notes: o.notesFor(i), together: round.Together, after: []*stage{previous}}

		if round.Decide != nil {
			s.run = func(w *work) error { return w.decide(o, round, w.newOutbox(o, shape, i+1)) }
		} else {
			s.parts, s.onlyTold = []port{held}, true
			s.run = func(w *work) error { return w.revisit(o, round, w.newOutbox(o, shape, i+1)) }
		}

		previous = f.add(o, cmp.Or(round.Name, fmt.Sprint("round ", i+1)), s)
	}

	return f.add(o, "", &stage{
		parts: []port{held},
		notes: o.notesFor(len(shape.Rounds)),
		after: []*stage{previous},
		run:   func(w *work) error { return w.applySelect(o, shape, w.outOf(o)) },
	})
}

// newOutbox returns the outbox of the pass that comes before the round next.
func (w *work) newOutbox(o *operator, shape *dag.Select, next int) *outbox {
	out := &outbox{sent: noteWriter{work: w}, told: noteWriter{work: w}}

	nextLook := next
	for nextLook < len(shape.Rounds) && shape.Rounds[nextLook].Decide != nil {
		nextLook++
	}

	if out.told.port = o.notesFor(nextLook); nextLook > next {
		out.sent.port = o.notesFor(next)
	}

	return out
}

func (w *work) intoSelect(o *operator, shape *dag.Select) pipe {
	out, next := w.newOutbox(o, shape, 0), firstPlace(w.task.Index)

	return func(rows arrow.RecordBatch) error {
		return w.look(w.placed(o, rows, &next), out, shape.Summarize)
	}
}

// placed returns a batch whose rows stand at next, and moves next past them.
func (w *work) placed(o *operator, rows arrow.RecordBatch, next *dag.Place) *batch {
	in := w.newBatch(o, rows)
	in.places = make([]dag.Place, in.Len())

	for row := range in.places {
		in.places[row] = *next
		*next++
	}

	return in
}

// look calls Summarize or Revisit.
func (w *work) look(in *batch, out *outbox, at func(context.Context, dag.PlacedBatch, dag.Outbox) error) error {
	return w.call(in.operator, func() error {
		if err := errors.Join(at(w.ctx, in, out), out.err); err != nil || in.drops == nil {
			return err
		}

		return errors.New("it dropped a row before Apply")
	})
}

func (w *work) decide(o *operator, round dag.Round, out *outbox) error {
	cursor, err := w.readNotes()
	if err != nil {
		return err
	}

	in := w.newInbox(cursor)

	return w.call(o, func() error {
		err := round.Decide(w.ctx, in, out)

		return cmp.Or(in.err(), out.err, err)
	})
}

func (w *work) revisit(o *operator, round dag.Round, out *outbox) error {
	return w.scanTold(o, func(all *batch) error {
		var (
			told   []int
			places []dag.Place
		)

		for row, note := range all.notes {
			if note != nil {
				told, places = append(told, row), append(places, all.places[row])
			}
		}

		if len(told) == 0 {
			return nil
		}

		in := w.newBatch(o, columns.Take(all.rows, told))
		in.places, in.notes = places, slices.DeleteFunc(all.notes, func(note []byte) bool { return note == nil })

		return w.look(in, out, round.Revisit)
	})
}

func (w *work) applySelect(o *operator, shape *dag.Select, next pipe) error {
	return w.scanTold(o, func(in *batch) error {
		out, err := in.apply(func() (arrow.RecordBatch, error) { return shape.Apply(w.ctx, in) })
		if err != nil {
			return err
		}

		return next(out)
	})
}

// scanTold reads the task's part of a Select's input, with what each row was told.
func (w *work) scanTold(o *operator, visit func(*batch) error) error {
	cursor, err := w.readNotes()
	if err != nil {
		return err
	}

	told, next := &toldNotes{cursor: cursor, more: cursor.Next()}, firstPlace(w.task.Part.Task)

	err = w.scanHeld(o, func(rows arrow.RecordBatch) error {
		for rows.NumRows() > 0 {
			notes, err := told.deliver(next, idsOf(rows))
			if err != nil {
				return err
			}

			in := w.placed(o, rows.NewSlice(0, int64(len(notes))), &next)
			in.notes, rows = notes, rows.NewSlice(int64(len(notes)), rows.NumRows())

			if err := visit(in); err != nil {
				return err
			}
		}

		return nil
	})
	if err == nil && told.more {
		err = errors.New("it told something to a place that no row has")
	}

	return err
}

// toldNotes is the notes for a part's rows, in row order.
type toldNotes struct {
	cursor *shuffle.Cursor
	more   bool
}

// deliver returns the notes of the rows that stand from a place on: of all, or of as many as have a batch's worth.
func (t *toldNotes) deliver(first dag.Place, ids *array.String) ([][]byte, error) {
	notes := make([][]byte, ids.Len())
	kept := []byte{} // not nil, so that an empty note is not either

	for ; t.more; t.more = t.cursor.Next() {
		row := int(dag.ReadPlace(t.cursor.Key()) - first)

		switch {
		case row >= len(notes):
			return notes, nil
		case notes[row] != nil:
			return nil, fmt.Errorf("it told the row %s two things", ids.Value(row))
		case len(kept) >= dag.BatchBytes:
			return notes[:row], nil
		}

		start := len(kept)
		kept = append(kept, t.cursor.Value()...)
		notes[row] = slices.Clip(kept[start:])
	}

	return notes, t.cursor.Err()
}
