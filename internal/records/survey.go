package records

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/rowmill/rowmill/internal/delimited"
)

// Observer is shown what a survey passes. Any of its functions may be nil. Rows and lines count from the start of
// their piece.
type Observer struct {
	// JSON sees every record as [Piece.ReadJSON] gives it, but for those of the formats that another function sees.
	JSON func(Record)

	// Delimited sees every row of CSV and its like, as [Piece.ReadRecords] gives it.
	Delimited func(File, *delimited.Layout, Record)

	// Table sees the file of every piece of Parquet or Arrow.
	Table func(File, Table)
}

// Survey reads the task's files and returns their pieces, in order. A file has several only if it is the task's only
// one.
func (t Task) Survey(ctx context.Context, observer Observer) ([]*Piece, error) {
	v := &surveyor{ctx: ctx, observer: observer, splitSize: t.splitSize, options: t.options}

	if t.part != nil {
		v.file = t.files[t.part.File]
		err := withContent(v.file, func(content Content) error { return v.part(content, *t.part) })

		return v.pieces, err
	}

	for i, file := range Ahead(t.files[t.first : t.last+1]) {
		v.file = file
		if err := withContent(file, func(content Content) error { return v.whole(content, t.first+i) }); err != nil {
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
	options   Options

	file   File
	pieces []*Piece
}

func (v *surveyor) whole(content Content, index int) error {
	s := openStream(content, 0, v.file.Size)
	defer s.release()

	p := sniff(s, v.file, v.options)
	p.File = index

	switch {
	case s.raw.err != nil:
		return s.raw.err
	case p.Instead != "":
		v.pieces = append(v.pieces, &p)

		return nil
	case p.Format.Table():
		return v.table(content, p)
	case s.decoded || p.Whole || v.file.Size <= v.splitSize:
		return v.records(s, p)
	}

	parts, err := v.cut(s, p)

	for _, part := range parts {
		if err == nil {
			err = v.records(part.open(content), part)
		}
	}

	return err
}

// cut reads a file, to cut it where records start.
func (v *surveyor) cut(s *stream, whole Piece) ([]Piece, error) {
	parts, f := []Piece{whole}, whole.framer(s, v.file.Size)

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
	if p.Format.Table() {
		return v.table(content, p)
	}

	// A line belongs to the piece that it starts in.
	if p.From, err = lineStart(content, p.From, p.To); err == nil && p.From < p.To {
		p.To, err = lineStart(content, p.To, v.file.Size)
	}

	if err != nil {
		return err
	}

	return v.records(p.open(content), p)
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

func (v *surveyor) records(s *stream, p Piece) error {
	v.pieces = append(v.pieces, &p)

	visit := v.observeJSON

	switch {
	case p.Format != Delimited:
	case v.observer.Delimited != nil:
		visit = func(record Record) error {
			v.observer.Delimited(v.file, p.Layout, record)

			return nil
		}
	case v.observer.JSON != nil:
		visit = p.rowsAsJSON(visit)
	}

	return p.scan(v.ctx, v.file, s, p.stamping(visit))
}

func (v *surveyor) observeJSON(record Record) error {
	if v.observer.JSON != nil {
		v.observer.JSON(record)
	}

	return nil
}

func (v *surveyor) table(content Content, p Piece) error {
	v.pieces = append(v.pieces, &p)

	opened, err := openTable(content, v.file, p.Format)
	if err != nil {
		return err
	}

	if p.Groups == nil {
		for i, group := range opened.groups {
			p.Groups, p.Bytes, p.Rows = append(p.Groups, i), p.Bytes+group.Bytes, p.Rows+group.Rows
		}

		if p.First, err = stampTable(content, v.file.Size); err != nil {
			return err
		}

		p.Last = p.First
	}

	if p.Hash, err = p.hashTable(content, opened); err != nil {
		return err
	}

	if v.observer.Table != nil {
		v.observer.Table(v.file, opened)
	} else if v.observer.JSON != nil {
		err = p.readBatches(v.ctx, opened, nil, p.batchesAsJSON(v.observeJSON))
	}

	// Reading the piece will come to the same refusal, and make a drop of it.
	if _, refused := errors.AsType[*Refusal](err); refused {
		err = nil
	}

	return cmp.Or(err, v.ctx.Err())
}
