// Package lookup stores a note for each of many rows, so that a few of the notes can be found by their keys and read.
//
// There are two files. The one of keys is small and is read whole, against a [Wanted] set. The one of notes is read
// only where a key was found. Every piece of both has its own checksum, so nothing is read just to be checked.
package lookup

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"

	"github.com/zeebo/xxh3"
)

// Format changes whenever the files would.
const Format = 1

// ErrDamaged says that a file is not what was written.
var ErrDamaged = errors.New("the file is damaged")

const (
	// Only the low bytes of a key are stored. Of a million rows with 20 keys each, looked up among a hundred million,
	// about 140 then find a row by chance.
	keyBytes = 6
	keyMask  = 1<<(8*keyBytes) - 1

	// A frame is a length, a checksum that is seeded with the frame's offset, and then the content. The file of notes
	// has a frame for each note. That of keys has one for each block of entries: the number of a row's keys and the
	// length of its note, as varints, and then the keys.
	headBytes  = 4 + 8
	blockBytes = 64 << 10

	// slack lets the last key of a block be loaded as eight bytes.
	slack = 8 - keyBytes
)

// Span is where a note's frame lies in its file. A later row's has a greater Offset.
type Span struct {
	Offset, Length int64
}

// End returns the offset after the span.
func (s Span) End() int64 { return s.Offset + s.Length }

// Note returns the note in what was read from the span.
func (s Span) Note(frame []byte) ([]byte, error) {
	if len(frame) < headBytes || binary.LittleEndian.Uint32(frame) != uint32(len(frame)-headBytes) ||
		binary.LittleEndian.Uint64(frame[4:]) != xxh3.HashSeed(frame[headBytes:], uint64(s.Offset)) {
		return nil, ErrDamaged
	}

	return frame[headBytes:], nil
}

// Writer writes the two files. The same rows give the same bytes.
type Writer struct {
	keys, notes frameWriter
	block       []byte
}

// NewWriter returns a writer, which the caller must Close.
func NewWriter(keys, notes io.Writer) *Writer {
	return &Writer{keys: frameWriter{out: keys}, notes: frameWriter{out: notes}}
}

// Add adds a row. The bits of its keys should look random. A failure is reported by Close.
func (w *Writer) Add(keys []uint64, note []byte) {
	w.notes.write(note)
	w.block = binary.AppendUvarint(binary.AppendUvarint(w.block, uint64(len(keys))), uint64(len(note)))

	for _, key := range keys {
		w.block = binary.LittleEndian.AppendUint64(w.block, key)[:len(w.block)+keyBytes]
	}

	if len(w.block) >= blockBytes {
		w.flush()
	}
}

// Close writes what is left. It closes neither file.
func (w *Writer) Close() error {
	if len(w.block) > 0 {
		w.flush()
	}

	return errors.Join(w.keys.err, w.notes.err)
}

func (w *Writer) flush() {
	w.keys.write(w.block)
	w.block = w.block[:0]
}

type frameWriter struct {
	out    io.Writer
	offset int64
	head   [headBytes]byte
	err    error
}

func (f *frameWriter) write(content []byte) {
	const mostBytes = 1<<32 - 1 - headBytes

	if f.err == nil && int64(len(content)) > mostBytes {
		f.err = errors.New("a row's note is larger than 4 GiB")
	}

	binary.LittleEndian.PutUint32(f.head[:], uint32(len(content)))
	binary.LittleEndian.PutUint64(f.head[4:], xxh3.HashSeed(content, uint64(f.offset)))
	f.offset += headBytes + int64(len(content))

	for _, piece := range [][]byte{f.head[:], content} {
		if f.err == nil {
			_, f.err = f.out.Write(piece)
		}
	}
}

// Scanner reads files of keys, one after another. It is for one goroutine.
type Scanner struct {
	in    bufio.Reader
	frame []byte
}

// Scan reads a file of keys, and calls found for each of them that is wanted, in row order. Whatever it has found
// before it fails is true.
func (s *Scanner) Scan(keys io.ReaderAt, size int64, wanted *Wanted, found func(tag uint64, note Span)) error {
	s.in.Reset(io.NewSectionReader(keys, 0, size))

	var block, note Span

	for block.End() < size {
		if block.Offset = block.End(); size-block.Offset < headBytes {
			return ErrDamaged
		}

		entries, err := s.readBlock(&block, size)
		if err != nil {
			return err
		}

		for len(entries) > 0 {
			var rowKeys []byte
			if rowKeys, entries = cutEntry(entries, &note); rowKeys == nil {
				return ErrDamaged
			}

			wanted.match(rowKeys, note, found)
		}
	}

	return nil
}

// readBlock reads the frame at the block's offset, and sets its length. The content has room for slack after it.
func (s *Scanner) readBlock(block *Span, size int64) ([]byte, error) {
	head, err := s.in.Peek(headBytes)
	if err != nil {
		return nil, err
	}

	if block.Length = headBytes + int64(binary.LittleEndian.Uint32(head)); block.End() > size {
		return nil, ErrDamaged
	}

	if int64(len(s.frame)) < block.Length+slack {
		s.frame = make([]byte, block.Length+block.Length/8+slack)
	}

	if _, err := io.ReadFull(&s.in, s.frame[:block.Length]); err != nil {
		return nil, err
	}

	return block.Note(s.frame[:block.Length])
}

// cutEntry returns the keys of the first entry, and moves note on to that entry's. They are nil if it is not whole.
func cutEntry(entries []byte, note *Span) (keys, rest []byte) {
	count, first := binary.Uvarint(entries)
	if first <= 0 {
		return nil, nil
	}

	length, second := binary.Uvarint(entries[first:])
	if second <= 0 || length >= 1<<32 {
		return nil, nil
	}

	if rest = entries[first+second:]; count > uint64(len(rest)/keyBytes) {
		return nil, nil
	}

	*note = Span{Offset: note.End(), Length: headBytes + int64(length)}

	return rest[:count*keyBytes], rest[count*keyBytes:]
}
