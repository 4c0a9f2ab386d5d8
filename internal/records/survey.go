package records

import (
	"context"
	"io"

	"github.com/rowmill/rowmill/internal/pq"
)

// Observer is shown what a survey passes. Either function may be nil; without the second, Parquet is not read.
type Observer struct {
	// JSON sees every record. Its row and line count from the start of its piece.
	JSON func(Record)

	// Parquet sees the file of every piece in that format.
	Parquet func(File, *pq.File)
}

// Survey reads the task's files and returns their pieces, in order. A file has several only if it is the task's only
// one.
func (t Task) Survey(ctx context.Context, observer Observer) ([]*Piece, error) {
	v := &surveyor{ctx: ctx, observer: observer, splitSize: t.splitSize}

	if t.part != nil {
		v.file = t.files[t.part.File]
		err := withContent(v.file, func(content Content) error { return v.part(content, *t.part) })

		return v.pieces, err
	}

	for i := t.first; i <= t.last; i++ {
		v.file = t.files[i]
		if err := withContent(v.file, func(content Content) error { return v.whole(content, i) }); err != nil {
			return nil, err
		}
	}

	return v.pieces, nil
}

// surveyor is the state of one Survey.
type surveyor struct {
	ctx       context.Context
	observer  Observer
	splitSize int64

	file   File
	pieces []*Piece
}

func (v *surveyor) whole(content Content, index int) error {
	s := openStream(content, 0, v.file.Size)
	defer s.release()

	p := Piece{File: index, To: v.file.Size}

	switch p.Format, p.Instead = sniff(s, v.file); {
	case s.raw.err != nil:
		return s.raw.err
	case p.Instead != "":
		v.pieces = append(v.pieces, &Piece{File: index, Instead: p.Instead})

		return nil
	case p.Format == Parquet:
		return v.parquet(content, p)
	case s.decoded || v.file.Size <= v.splitSize:
		return v.json(s, p)
	}

	parts, err := v.cutDocuments(s, p)

	for _, part := range parts {
		if err == nil {
			err = v.json(openStream(content, part.From, part.To), part)
		}
	}

	return err
}

// cutDocuments cuts a file where records start.
func (v *surveyor) cutDocuments(s *stream, whole Piece) ([]Piece, error) {
	parts, f := []Piece{whole}, &framer{stream: s}

	err := f.frame(whole.Format, func(Record) error {
		if last := &parts[len(parts)-1]; f.start-last.From >= v.splitSize {
			last.To, whole.From, whole.InArray = f.start, f.start, f.inArray
			parts = append(parts, whole)
		}

		return v.ctx.Err()
	})

	return parts, err
}

func (v *surveyor) part(content Content, p Piece) (err error) {
	if p.Format == Parquet {
		return v.parquet(content, p)
	}

	// A line belongs to the piece that it starts in.
	if p.From, err = lineStart(content, p.From, p.To); err == nil && p.From < p.To {
		p.To, err = lineStart(content, p.To, v.file.Size)
	}

	if err != nil {
		return err
	}

	return v.json(openStream(content, p.From, p.To), p)
}

// lineStart returns the first position from there on at which a line starts, or the limit.
func lineStart(content Content, from, limit int64) (int64, error) {
	if from == 0 {
		return 0, nil
	}

	const probe = 16 << 10

	raw := io.NewSectionReader(content, from-1, limit-from+1)
	f := &framer{stream: &stream{window: newWindow(raw, probe)}}

	if f.skipLine(); f.end != nil && f.end != io.EOF { //nolint:errorlint // A Reader returns io.EOF itself.
		return 0, f.end
	}

	return max(from, from-1+f.used), nil
}

func (v *surveyor) json(s *stream, p Piece) error {
	v.pieces = append(v.pieces, &p)

	return p.scan(v.ctx, v.file, s, func(record Record) error {
		if v.observer.JSON != nil {
			v.observer.JSON(record)
		}

		return nil
	})
}

func (v *surveyor) parquet(content Content, p Piece) (err error) {
	v.pieces = append(v.pieces, &p)

	if v.observer.Parquet == nil {
		p = Piece{File: p.File, Instead: "Parquet"}

		return nil
	}

	// The hash comes first, so that a change from here on is noticed.
	if p.Hash, err = p.hashParquet(content, v.file.Size); err != nil {
		return err
	}

	table, err := pq.Open(content, v.file.Size)
	if err != nil {
		return err
	}

	if p.Groups == nil {
		for _, group := range table.RowGroups() {
			p.Bytes, p.Rows = p.Bytes+group.Bytes, p.Rows+group.Rows
		}
	}

	v.observer.Parquet(v.file, table)

	return v.ctx.Err()
}
