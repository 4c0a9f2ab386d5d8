package shuffle

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

const (
	chunkBytes = 1 << 20
	entryBytes = 32 // an entry, and its room in the sort's second buffer
)

// Sorter orders notes by key and then by value, both as bytes. What does not fit its budget goes to a temporary file.
type Sorter struct {
	scratch string
	budget  int64

	held    int64
	chunks  [][]byte
	entries []entry

	spill *os.File
	runs  []spilled
}

// entry locates a note in memory. Most comparisons are settled by prefix, the first eight bytes of its key.
type entry struct {
	prefix        uint64
	chunk, offset uint32
}

// NewSorter returns a sorter that holds about budget bytes at most, and spills to the folder scratch.
func NewSorter(scratch string, budget int64) *Sorter {
	return &Sorter{scratch: scratch, budget: budget}
}

// Add adds one note.
func (s *Sorter) Add(key, value []byte) error {
	size := 2*binary.MaxVarintLen32 + len(key) + len(value)
	if err := s.reserve(int64(size)); err != nil {
		return err
	}

	if last := len(s.chunks) - 1; last < 0 || cap(s.chunks[last])-len(s.chunks[last]) < size {
		s.chunks = append(s.chunks, make([]byte, 0, max(size, int(min(chunkBytes, s.budget)))))
	}

	last := len(s.chunks) - 1
	s.index(key, len(s.chunks[last]))
	s.chunks[last] = appendNote(s.chunks[last], key, value)

	return nil
}

// Load adds the notes in a segment of a file that a [Writer] wrote.
func (s *Sorter) Load(file io.ReaderAt, segment Segment) error {
	if err := s.reserve(segment.Length); err != nil {
		return err
	}

	chunk := make([]byte, segment.Length)
	if _, err := io.ReadFull(io.NewSectionReader(file, segment.Offset, segment.Length), chunk); err != nil {
		return fmt.Errorf("reading notes: %w", err)
	}

	s.chunks = append(s.chunks, chunk)

	for at := 0; at < len(chunk); {
		key, _, size := cutNote(chunk[at:])
		if size == 0 {
			return errors.New("reading notes: the file is damaged")
		}

		s.index(key, at)
		at += size
	}

	return nil
}

// index records a note that lies in the last chunk.
func (s *Sorter) index(key []byte, offset int) {
	var prefix [8]byte

	copy(prefix[:], key)
	s.entries = append(s.entries, entry{binary.BigEndian.Uint64(prefix[:]), uint32(len(s.chunks) - 1), uint32(offset)})
	s.held += entryBytes
}

// reserve makes room for size more bytes.
func (s *Sorter) reserve(size int64) error {
	if s.held+size > s.budget && len(s.entries) > 0 {
		if err := s.spillRun(&Cursor{waiting: []run{s.sortHeld()}}); err != nil {
			return err
		}

		s.chunks, s.entries, s.held = nil, s.entries[:0], 0
	}

	s.held += size

	return nil
}

// Sorted returns a cursor over all the notes. It may be called again, but nothing may be added after it.
func (s *Sorter) Sorted() *Cursor {
	if err := s.thin(); err != nil {
		return &Cursor{err: err}
	}

	return &Cursor{waiting: append(s.open(s.runs), s.sortHeld())}
}

// Close removes the temporary file.
func (s *Sorter) Close() error {
	if s.spill == nil {
		return nil
	}

	return errors.Join(s.spill.Close(), os.Remove(s.spill.Name()))
}

// sortHeld sorts the notes that are in memory.
func (s *Sorter) sortHeld() run {
	s.radixSort(s.entries, make([]entry, len(s.entries)), 56)

	return &memoryRun{sorter: s, entries: s.entries}
}

// radixSort sorts entries whose prefixes agree above the byte at shift. Spare is a buffer of the same length.
func (s *Sorter) radixSort(entries, spare []entry, shift int) {
	if len(entries) < 64 || shift < 0 {
		slices.SortFunc(entries, s.compare)

		return
	}

	var next [256]int
	for _, e := range entries {
		next[byte(e.prefix>>shift)]++
	}

	start := 0
	for digit, count := range next {
		next[digit], start = start, start+count
	}

	for _, e := range entries {
		spare[next[byte(e.prefix>>shift)]] = e
		next[byte(e.prefix>>shift)]++
	}

	copy(entries, spare)

	start = 0

	for _, end := range next {
		if end-start > 1 {
			s.radixSort(entries[start:end], spare[start:end], shift-8)
		}

		start = end
	}
}

func (s *Sorter) compare(a, b entry) int {
	if a.prefix != b.prefix {
		return cmp.Compare(a.prefix, b.prefix)
	}

	return s.note(a).compare(s.note(b))
}

func (s *Sorter) note(e entry) note {
	key, value, _ := cutNote(s.chunks[e.chunk][e.offset:])

	return note{key, value}
}

type note struct{ key, value []byte }

func (n note) compare(other note) int {
	if order := bytes.Compare(n.key, other.key); order != 0 {
		return order
	}

	return bytes.Compare(n.value, other.value)
}
