// Package shuffle moves notes, which are pairs of a key and a value, between tasks: a Writer lays them out in a
// file by bucket, and a Sorter brings a bucket's notes into order in bounded memory.
package shuffle

import (
	"encoding/binary"
	"io"
	"iter"

	"github.com/zeebo/xxh3"
)

// Buckets is the number of buckets that keys are spread over. No result depends on it.
const Buckets = 256

// BucketOf returns the bucket of a key.
func BucketOf(key []byte) int {
	return int(xxh3.Hash(key) % Buckets)
}

// Segment is a stretch of a file that holds whole notes of one bucket.
type Segment struct {
	Bucket int   `json:"b"`
	Offset int64 `json:"o"`
	Length int64 `json:"n"`

	// Notes counts its notes, and ValueBytes sums the sizes of their values.
	Notes      int64 `json:"c"`
	ValueBytes int64 `json:"v"`
}

// Joined yields stretches to load that cover some segments: small ones that lie side by side are read at once.
func Joined(segments []Segment) iter.Seq[Segment] {
	const mostBytes = 256 << 10

	return func(yield func(Segment) bool) {
		for rest := segments; len(rest) > 0; {
			joined := Segment{Offset: rest[0].Offset, Length: rest[0].Length}

			for rest = rest[1:]; len(rest) > 0 && rest[0].Offset == joined.Offset+joined.Length &&
				joined.Length+rest[0].Length <= mostBytes; rest = rest[1:] {
				joined.Length += rest[0].Length
			}

			if !yield(joined) {
				return
			}
		}
	}
}

// Writer writes notes so that those of one bucket can be read without the others.
type Writer struct {
	out      io.Writer
	budget   int64
	held     int64
	written  int64
	buckets  []heldBucket
	segments []Segment
}

// heldBucket has its notes in blocks, since one buffer would be copied several times over as it grew.
type heldBucket struct {
	full [][]byte
	last []byte

	notes, valueBytes int64
}

// add returns the size of the note.
func (b *heldBucket) add(key, value []byte) int {
	const mostBlockBytes = 32 << 10

	if most := 2*binary.MaxVarintLen32 + len(key) + len(value); cap(b.last)-len(b.last) < most {
		b.full, b.last = append(b.full, b.last), make([]byte, 0, max(most, min(2*cap(b.last), mostBlockBytes)))
	}

	before := len(b.last)
	b.last, b.notes, b.valueBytes = appendNote(b.last, key, value), b.notes+1, b.valueBytes+int64(len(value))

	return len(b.last) - before
}

// NewWriter returns a writer that holds about budget bytes at most.
func NewWriter(out io.Writer, budget int64) *Writer {
	return &Writer{out: out, budget: budget}
}

// Add puts a note into a bucket, which may be any small number.
func (w *Writer) Add(bucket int, key, value []byte) error {
	if missing := bucket + 1 - len(w.buckets); missing > 0 {
		w.buckets = append(w.buckets, make([]heldBucket, missing)...)
	}

	if w.held += int64(w.buckets[bucket].add(key, value)); w.held >= w.budget {
		return w.flush()
	}

	return nil
}

// Close writes what is left, and returns where each bucket's notes lie.
func (w *Writer) Close() ([]Segment, error) {
	err := w.flush()

	return w.segments, err
}

func (w *Writer) flush() error {
	for bucket, b := range w.buckets {
		if b.notes == 0 {
			continue
		}

		segment := Segment{Bucket: bucket, Offset: w.written, Notes: b.notes, ValueBytes: b.valueBytes}

		for _, block := range append(b.full, b.last) {
			if _, err := w.out.Write(block); err != nil {
				return err
			}

			segment.Length += int64(len(block))
		}

		w.segments, w.written = append(w.segments, segment), w.written+segment.Length

		// A bucket keeps a block only up to its fair share, or the large ones would add up over time.
		if w.buckets[bucket] = (heldBucket{}); int64(cap(b.last)) <= 2*w.budget/int64(len(w.buckets)) {
			w.buckets[bucket].last = b.last[:0]
		}
	}

	w.held = 0

	return nil
}

// A note is the lengths of its key and its value, as varints, and then the two themselves.
func appendNote(dst, key, value []byte) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(key)))
	dst = binary.AppendUvarint(dst, uint64(len(value)))

	return append(append(dst, key...), value...)
}

// cutNote reads the note at the start of src. Its size is 0 if src does not hold a whole one.
func cutNote(src []byte) (key, value []byte, size int) {
	keyLength, first := binary.Uvarint(src)
	if first <= 0 {
		return nil, nil, 0
	}

	valueLength, second := binary.Uvarint(src[first:])
	if second <= 0 {
		return nil, nil, 0
	}

	body := src[first+second:]
	if keyLength > uint64(len(body)) || valueLength > uint64(len(body))-keyLength {
		return nil, nil, 0
	}

	end := keyLength + valueLength

	return body[:keyLength:keyLength], body[keyLength:end:end], first + second + int(end)
}
