package answers

import (
	"bytes"
	"context"
	"io"
	"sync/atomic"

	"github.com/rowmill/rowmill/internal/lake"
)

// smallBytes is the size up to which a segment is held in memory.
const smallBytes = 64 << 10

// segment is a file of records in order, with its index. It holds nothing open, so any read may find it gone.
type segment struct {
	lake.Listed

	files lake.AnswerFiles
	index *index

	// content is all of a small one.
	content []byte

	damaged atomic.Bool
}

// load reads a segment's index, or if that is damaged makes it again.
func load(ctx context.Context, files lake.AnswerFiles, file lake.Listed) (s *segment, err error) {
	s = &segment{Listed: file, files: files}

	if s.Bytes <= smallBytes {
		if s.content, err = s.read(ctx, 0, s.Bytes); err != nil {
			return nil, err
		}
	}

	if s.index, err = s.readIndex(ctx); s.index != nil || err != nil {
		return s, err
	}

	s.damaged.Store(true)
	s.index = &index{}

	return s, s.each(ctx, s.Bytes, s.index.add)
}

func (s *segment) readIndex(ctx context.Context) (*index, error) {
	if s.Bytes < footerBytes {
		return nil, nil
	}

	footer, err := s.read(ctx, s.Bytes-footerBytes, s.Bytes)
	if err != nil {
		return nil, err
	}

	// A damaged footer must not have the whole file read into memory. Every record is longer than its share of the index.
	end := s.Bytes - tailBytes(footer)
	if end < s.Bytes/2 {
		return nil, nil
	}

	tail, err := s.read(ctx, end, s.Bytes)
	if err != nil {
		return nil, err
	}

	return decodeIndex(tail, end), nil
}

func (s *segment) read(ctx context.Context, from, to int64) ([]byte, error) {
	if s.content != nil {
		return s.content[from:to], nil
	}

	p := make([]byte, to-from)

	return p, s.files.ReadRange(ctx, s.Listed, p, from)
}

// find returns the record with a label, or nil.
func (s *segment) find(ctx context.Context, wanted label) (record, error) {
	from, to := s.index.locate(wanted)
	if from == to {
		return nil, nil
	}

	block, err := s.read(ctx, from, to)
	if err != nil {
		return nil, err
	}

	found, damaged := search(block, wanted)
	if damaged {
		s.damaged.Store(true)
	}

	return found, nil
}

// scan starts to read the records before an offset. The caller must call done.
func (s *segment) scan(ctx context.Context, end int64) (_ *scanner, done func(), _ error) {
	if s.content != nil {
		return newScanner(bytes.NewReader(s.content), end), func() {}, nil
	}

	object, err := s.files.Open(ctx, s.Listed)
	if err != nil {
		return nil, nil, err
	}

	return newScanner(io.NewSectionReader(object, 0, end), end), func() { _ = object.Close() }, nil
}

// each visits the sound records before an offset, with the offset of each.
func (s *segment) each(ctx context.Context, end int64, visit func(record, int64)) error {
	records, done, err := s.scan(ctx, end)
	if err != nil {
		return err
	}
	defer done()

	for records.next() {
		if err := context.Cause(ctx); err != nil {
			return err
		}

		visit(records.record, records.offset-int64(len(records.record)))
	}

	if records.damaged {
		s.damaged.Store(true)
	}

	return records.err
}
