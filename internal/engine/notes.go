package engine

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/services"
	"github.com/rowmill/rowmill/internal/shuffle"
)

// mostNoteBuffer bounds what a task holds of the notes that it writes. More would not make the reads any larger.
const mostNoteBuffer = 32 << 20

// A place is the index of the task that a row came in by, and then the row's number within that task.
const rowBits = 40

func firstPlace(task int) dag.Place { return dag.Place(task) << rowBits }
func taskOf(place dag.Place) int    { return int(place >> rowBits) }

// noteWriter writes a task's notes for one port. It makes no file unless there are any.
type noteWriter struct {
	work *work
	port port

	// These two are optional: the split whose rows the notes are, and how much to hold before writing.
	split  string
	buffer int64

	writer *shuffle.Writer
}

func (n *noteWriter) add(bucket int, key, value []byte) error {
	if n.work.repeats() {
		return nil
	}

	if n.writer == nil {
		file, err := n.work.attempt.CreateWork(n.work.ctx, ".notes")
		if err != nil {
			return err
		}

		n.writer = shuffle.NewWriter(file, cmp.Or(n.buffer, min(n.work.engine.taskMemory()/8, mostNoteBuffer)))
		n.work.atEnd(func() error {
			segments, err := n.writer.Close()
			if err != nil {
				return err
			}

			stored, err := file.Finish()
			notes := n.work.result.Notes
			notes[n.port] = append(notes[n.port], noteFile{File: stored, Split: n.split, Segments: segments})

			return err
		})
	}

	return n.writer.Add(bucket, key, value)
}

// outbox is a [dag.Outbox].
type outbox struct {
	sent, told noteWriter
	key        []byte
	err        error
}

func (o *outbox) Send(key, note []byte) {
	switch {
	case o.err != nil:
	case o.sent.port == "":
		o.err = errors.New("it sent a note, but no round with Decide comes next")
	default:
		o.err = o.sent.add(shuffle.BucketOf(key), key, note)
	}
}

func (o *outbox) Tell(row dag.Place, note []byte) {
	if o.err == nil {
		o.key = row.Append(o.key[:0])
		o.err = o.told.add(taskOf(row), o.key, note)
	}
}

// readNotes returns the task's notes in order.
func (w *work) readNotes() (*shuffle.Cursor, error) {
	sorter := w.newSorter()

	if err := w.loadNotes(sorter, w.task.Notes); err != nil {
		return nil, err
	}

	return sorter.Sorted(), nil
}

func (w *work) loadNotes(into *shuffle.Sorter, files []noteFile) error {
	for _, file := range files {
		if err := w.loadFile(into, file); err != nil {
			return err
		}
	}

	return nil
}

func (w *work) loadFile(into *shuffle.Sorter, file noteFile) error {
	object, err := w.engine.Lake.Read(w.ctx, file.File)
	if err != nil {
		return err
	}
	defer object.Close()

	for segment := range shuffle.Joined(file.Segments) {
		if err := errors.Join(w.ctx.Err(), into.Load(object, segment)); err != nil {
			return err
		}
	}

	return nil
}

// inbox is a [dag.Inbox].
type inbox struct {
	work   *work
	cursor *shuffle.Cursor
	key    []byte
	moves  int

	more   bool // the cursor is on a note
	inKey  bool // that note belongs to key
	unread bool // and has not been handed out
}

func (w *work) newInbox(cursor *shuffle.Cursor) *inbox {
	return &inbox{work: w, cursor: cursor, more: cursor.Next()}
}

func (in *inbox) Key() []byte  { return in.key }
func (in *inbox) Note() []byte { return in.cursor.Value() }

var _ services.Inbox = (*inbox)(nil)

func (in *inbox) Room() (bytes int64, scratch string) {
	return in.work.engine.taskMemory() / 2, in.work.engine.scratch
}

func (in *inbox) NextKey() bool {
	for in.inKey {
		in.move()
	}

	if in.more {
		in.key, in.inKey, in.unread = append(in.key[:0], in.cursor.Key()...), true, true
	}

	return in.more
}

func (in *inbox) NextNote() bool {
	if in.inKey && !in.unread {
		in.move()
	}

	in.unread = false

	return in.inKey
}

func (in *inbox) move() {
	const movesPerCheck = 256

	in.moves++
	in.more = in.cursor.Next() && (in.moves%movesPerCheck != 0 || in.work.ctx.Err() == nil)
	in.inKey = in.more && bytes.Equal(in.cursor.Key(), in.key)
}

// err returns what ended the inbox early, if anything did.
func (in *inbox) err() error {
	return errors.Join(in.cursor.Err(), in.work.ctx.Err())
}
