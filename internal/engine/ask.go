package engine

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/shuffle"
	"github.com/rowmill/rowmill/llm"
)

// An Ask runs as a Select without rounds. Its first pass poses the questions, and tells each row its answer or its drop
// when they are all in. The first byte of a note says which of the two it is.
const (
	answerNote byte = iota
	dropNote
)

// mostAnswerBytes bounds the answers that a task holds in memory, as many tasks may be waiting for their last ones.
const mostAnswerBytes = 4 << 20

// newParking returns room for the tasks that have given up their threads, which get an eighth of the memory.
func newParking(memory int64) *semaphore.Weighted {
	return semaphore.NewWeighted(max(memory/8/mostAnswerBytes, 4))
}

// placeAsk returns the stage in which the rows meet their answers.
func (f *fuser) placeAsk(o *operator, shape *dag.Ask) *stage {
	asking := f.feed(o, askPass)

	return f.add(o, "", &stage{
		parts: []port{hold(o, asking)},
		notes: o.notesFor(0),
		after: []*stage{asking},
		run:   func(w *work) error { return w.applyAnswers(o, shape) },
	})
}

// questions is those of one task.
type questions struct {
	work     *work
	operator *operator

	ctx    context.Context
	cancel context.CancelFunc
	out    *errgroup.Group

	// The sorter puts the answers into row order, so that equal answers make an equal file whenever they came.
	mutex   sync.Mutex
	answers *shuffle.Sorter
}

func (w *work) intoAsk(o *operator, shape *dag.Ask) pipe {
	q := &questions{work: w, operator: o, answers: shuffle.NewSorter(w.engine.scratch, mostAnswerBytes)}
	q.ctx, q.cancel = context.WithCancel(w.ctx)
	q.out, q.ctx = errgroup.WithContext(q.ctx)

	w.held, w.waits = append(w.held, q), true
	w.atEnd(q.finish)

	next := firstPlace(w.task.Index)

	return func(rows arrow.RecordBatch) error {
		in := &posing{questions: q, in: w.placed(o, rows, &next), asked: make([]bool, rows.NumRows())}

		if err := w.call(o, func() error { return shape.Pose(q.ctx, in.in, in) }); err != nil {
			return cmp.Or(context.Cause(q.ctx), err) // a question that failed says more than what it has cancelled
		}

		return in.tellDrops()
	}
}

// finish waits for the last answers, while another task has the thread.
func (q *questions) finish() error {
	if parking := q.work.engine.parking; parking.Acquire(q.ctx, 1) == nil {
		defer parking.Release(1)

		stepAside(q.ctx)
	}

	if err := q.out.Wait(); err != nil {
		return err
	}

	told, sorted := noteWriter{work: q.work, port: q.operator.notesFor(0), buffer: mostAnswerBytes}, q.answers.Sorted()

	for sorted.Next() {
		if err := told.add(q.work.task.Index, sorted.Key(), sorted.Value()); err != nil {
			return err
		}
	}

	return sorted.Err()
}

// Close gives up the questions that are still out.
func (q *questions) Close() error {
	q.cancel()
	_ = q.out.Wait() // finish has returned it, or the task has failed already

	return q.answers.Close()
}

// asker is a row whose question is out.
type asker struct {
	id    string
	place dag.Place
}

func (q *questions) tell(row asker, answer dag.Answer) error {
	note := append([]byte{answerNote}, answer.Note...)

	if answer.Drop != nil {
		// The run would fail later all the same, but only after it had paid for every other row.
		if err := q.operator.refuses(row.id, *answer.Drop); err != nil {
			return err
		}

		encoded, err := json.Marshal(answer.Drop)
		if err != nil {
			return err
		}

		note = append([]byte{dropNote}, encoded...)
	}

	q.mutex.Lock()
	defer q.mutex.Unlock()

	return q.answers.Add(row.place.Append(nil), note)
}

// hear gets the answers to one question.
func (q *questions) hear(rows []asker, answer func(context.Context) ([]dag.Answer, error)) error {
	answers, err := answer(q.ctx)

	if failure, failed := errors.AsType[*llm.Failure](err); failed {
		answers, err = make([]dag.Answer, len(rows)), nil
		for i := range answers {
			answers[i].Drop = &dag.Drop{Reason: failure.Reason, Fault: true, Detail: failure.Detail}
		}
	}

	if err == nil && len(answers) != len(rows) {
		err = fmt.Errorf("it gave %d answers for %d rows", len(answers), len(rows))
	}

	for i := 0; i < len(rows) && err == nil; i++ {
		// A fault need not be the model's, as when a tool has run out of time.
		if drop := answers[i].Drop; drop != nil && drop.Fault {
			q.work.unanswered.Store(true)
		}

		err = q.tell(rows[i], answers[i])
	}

	return err
}

// posing is the [dag.Questions] of one batch.
type posing struct {
	*questions

	in    *batch
	asked []bool
}

func (p *posing) Ask(rows []int, answer func(context.Context) ([]dag.Answer, error)) error {
	askers := make([]asker, len(rows))

	for i, row := range rows {
		if p.asked[row] {
			return fmt.Errorf("it asked two questions about the row %s", p.in.ID(row))
		}

		p.asked[row], askers[i] = true, asker{strings.Clone(p.in.ID(row)), p.in.Place(row)}
	}

	// Nothing here may keep the batch alive while the question is out.
	q, room := p.questions, p.operator.step.roles[0].room

	if room.Acquire(q.ctx, 1) != nil {
		return context.Cause(q.ctx)
	}

	q.out.Go(func() error {
		defer room.Release(1)

		return q.operator.step.blame(shielded(func() error { return q.hear(askers, answer) }))
	})

	return nil
}

// tellDrops accounts for the rows that no question was asked about.
func (p *posing) tellDrops() (err error) {
	for row := 0; row < len(p.asked) && err == nil; row++ {
		switch {
		case p.asked[row] == p.in.dropped(row):
			err = fmt.Errorf("it must either drop the row %s or ask about it", p.in.ID(row))
		case !p.asked[row]:
			err = p.tell(asker{p.in.ID(row), p.in.Place(row)}, dag.Answer{Drop: p.in.drops[row]})
		}
	}

	return err
}

func (w *work) applyAnswers(o *operator, shape *dag.Ask) error {
	next := w.outOf(o)

	return w.scanTold(o, func(all *batch) error {
		in, err := all.answered()
		if err != nil || in.Len() == 0 {
			return err
		}

		out, err := in.apply(func() (arrow.RecordBatch, error) { return shape.Apply(w.ctx, in) })
		if err != nil {
			return err
		}

		return next(out)
	})
}

// answered records the drops that a batch's rows were told, and returns the other rows with their answers.
func (b *batch) answered() (*batch, error) {
	for row, note := range b.notes {
		if encoded, dropped := bytes.CutPrefix(note, []byte{dropNote}); dropped {
			var why dag.Drop
			if err := json.Unmarshal(encoded, &why); err != nil {
				return nil, err
			}

			b.Drop(row, why)
		}
	}

	kept, err := b.settle()
	if err != nil {
		return nil, err
	}

	in := b.work.newBatch(b.operator, b.rows)
	if len(kept) < b.Len() {
		in = b.work.newBatch(b.operator, columns.Take(b.rows, kept))
	}

	for _, row := range kept {
		in.places, in.notes = append(in.places, b.places[row]), append(in.notes, b.notes[row][1:])
	}

	return in, nil
}
