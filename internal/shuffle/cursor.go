package shuffle

import (
	"bufio"
	"container/heap"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
)

const (
	runBuffer     = 32 << 10
	touchedAtOnce = 64
)

// Cursor walks sorted notes.
type Cursor struct {
	waiting []run // not yet started
	heads   heads
	err     error
}

// Next moves to the next note. After it returns false, Err says whether the notes ran out.
func (c *Cursor) Next() bool {
	switch {
	case c.err != nil:
	case c.waiting != nil:
		for _, r := range c.waiting {
			if h := (head{run: r}); c.advance(&h) {
				c.heads = append(c.heads, h)
			}
		}

		c.waiting = nil
		heap.Init(&c.heads)
	case len(c.heads) == 0:
	case !c.advance(&c.heads[0]):
		heap.Pop(&c.heads)
	case len(c.heads) > 1:
		heap.Fix(&c.heads, 0)
	}

	return c.err == nil && len(c.heads) > 0
}

// Key returns the note's key, which is valid until the next call of Next.
func (c *Cursor) Key() []byte { return c.heads[0].key }

// Value returns the note's value, which is valid until the next call of Next.
func (c *Cursor) Value() []byte { return c.heads[0].value }

// Values yields the values of the notes that are left, each valid until the next.
func (c *Cursor) Values() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for c.Next() {
			if !yield(c.Value()) {
				return
			}
		}
	}
}

// Err returns the error that ended the walk, if any.
func (c *Cursor) Err() error { return c.err }

func (c *Cursor) advance(h *head) bool {
	var err error

	if h.note, err = h.run.next(); err != nil && !errors.Is(err, errEnd) {
		c.err = fmt.Errorf("sorting on disk: %w", err)
	}

	return err == nil
}

// head is a run and its first unread note.
type head struct {
	note
	run run
}

type heads []head

func (h heads) Len() int           { return len(h) }
func (h heads) Less(i, j int) bool { return h[i].compare(h[j].note) < 0 }
func (h heads) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *heads) Push(x any)        { *h = append(*h, x.(head)) }

func (h *heads) Pop() any {
	*h = (*h)[:len(*h)-1]

	return nil
}

// run is a sorted sequence of notes. It ends with errEnd, so that a file cut short is never taken for its end.
type run interface {
	next() (note, error)
}

var errEnd = errors.New("no more notes")

type memoryRun struct {
	sorter  *Sorter
	entries []entry

	// touched keeps the compiler from leaving out the loads of touch.
	touched byte
}

// touch loads a byte of each of the next notes. In sorted order they lie all over memory, and the processor can
// wait for many such loads at once, but only for one note that is being read.
func (r *memoryRun) touch(n int) {
	sum := r.touched
	for _, e := range r.entries[:n] {
		sum += r.sorter.chunks[e.chunk][e.offset]
	}

	r.touched = sum
}

func (r *memoryRun) next() (note, error) {
	if len(r.entries) == 0 {
		return note{}, errEnd
	}

	if len(r.entries)%touchedAtOnce == 0 {
		r.touch(touchedAtOnce)
	}

	first := r.entries[0]
	r.entries = r.entries[1:]

	return r.sorter.note(first), nil
}

type fileRun struct {
	unread *io.LimitedReader
	in     *bufio.Reader
	body   []byte
}

func newFileRun(file io.ReaderAt, at spilled) *fileRun {
	unread := &io.LimitedReader{R: io.NewSectionReader(file, at.offset, at.length), N: at.length}

	return &fileRun{unread: unread, in: bufio.NewReaderSize(unread, runBuffer)}
}

func (r *fileRun) next() (note, error) {
	if r.unread.N == 0 && r.in.Buffered() == 0 {
		return note{}, errEnd
	}

	keyLength, err := binary.ReadUvarint(r.in)
	if err != nil {
		return note{}, err
	}

	valueLength, err := binary.ReadUvarint(r.in)
	if err != nil {
		return note{}, err
	}

	size := int(keyLength + valueLength)
	r.body = slices.Grow(r.body[:0], size)[:size]
	_, err = io.ReadFull(r.in, r.body)

	return note{r.body[:keyLength], r.body[keyLength:]}, err
}
