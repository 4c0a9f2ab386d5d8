package answers

import (
	"context"
	"errors"

	"github.com/rowmill/rowmill/internal/lake"
)

// writer makes a segment of records that come in order. Of those with one label it keeps the first.
type writer struct {
	upload  lake.Upload
	segment *segment
	last    label

	// unwritten is all of the segment while that is small.
	unwritten []byte
}

// write stores the segment that fill makes, which is nil if that has no records. After an error it may be there all
// the same. Fill is called again if gc takes the unfinished file for a dead process's.
func write(ctx context.Context, files lake.AnswerFiles, name string, fill func(*writer) error) (*segment, error) {
	for try := 1; ; try++ {
		upload, err := files.Create(ctx, name)
		if err != nil {
			return nil, err
		}

		w := &writer{upload: upload, segment: &segment{Listed: lake.Listed{Name: name}, files: files, index: &index{}}}

		if err = fill(w); err == nil && w.segment.index.records() > 0 {
			if err = w.finish(); err == nil {
				return w.segment, nil
			}
		}

		if upload.Abort(); !errors.Is(err, lake.ErrStale) || try == mostTries {
			return nil, err
		}
	}
}

func (w *writer) add(r record) error {
	x := w.segment.index
	if x.records() > 0 && r.label() == w.last {
		return nil
	}

	x.add(r, x.end)
	w.last, w.unwritten = r.label(), append(w.unwritten, r...)

	if len(w.unwritten) <= smallBytes {
		return nil
	}

	_, err := w.upload.Write(w.unwritten)
	w.unwritten = w.unwritten[:0]

	return err
}

func (w *writer) finish() error {
	s := w.segment
	tail := s.index.encode()

	// The index has grown with room to spare.
	s.index, s.Bytes = decodeIndex(tail, s.index.end), s.index.end+int64(len(tail))

	if w.unwritten = append(w.unwritten, tail...); s.Bytes <= smallBytes {
		s.content = w.unwritten
	}

	if _, err := w.upload.Write(w.unwritten); err != nil {
		return err
	}

	return w.upload.Commit()
}
