package records

import (
	"context"
	"errors"
	"fmt"

	"github.com/rowmill/rowmill/internal/delimited"
)

// Hash is the XXH3-128 of some content.
type Hash [16]byte

// ErrChanged says that a file is no longer what was surveyed.
var ErrChanged = errors.New("the file changed while it was being read")

// Piece is a file, or a part of one, that can be read by itself.
type Piece struct {
	// File is a position in the list that was divided.
	File int

	// Instead, if set, says what the file is, as it is not one that can be read. The piece then has no format.
	Instead string

	// Lost is set if such a file evidently holds records. One drop should stand for them.
	Lost bool

	Format Format

	// Encoding is the label of [Options], and Layout is that of a delimited file.
	Encoding string
	Layout   *delimited.Layout

	// Whole is set if its records are delivered as one; see [Options].
	Whole bool

	// From and To bound its bytes in the file. Groups lists its row groups in Parquet, or its batches in Arrow.
	From, To int64
	Groups   []int

	// InArray is set if it starts inside an array of records.
	InArray bool

	Hash Hash

	// First and Last are hashes of its first record and its last; see [Piece.StampAt].
	First, Last uint64

	// Bytes is its size, unpacked. Rows counts its records, unreadable ones too.
	Bytes, Rows, Lines int64

	// Empty counts the lines of a delimited piece that are no records, but could be rows of nulls.
	Empty delimited.Tally

	// RowsBefore and LinesBefore count those of the file's earlier pieces. [Number] sets them.
	RowsBefore, LinesBefore int64
}

// Number tells each piece where in its file it starts. The pieces are in order, from the first.
func Number(pieces []*Piece) {
	for i := 1; i < len(pieces); i++ {
		if before, p := pieces[i-1], pieces[i]; before.File == p.File {
			p.RowsBefore, p.LinesBefore = before.RowsBefore+before.Rows, before.LinesBefore+before.Lines
		}
	}
}

// ReadJSON is [Piece.ReadRecords] for every format: a row of CSV, Parquet or Arrow comes as a JSON object. Only a
// protobuf message comes as it is. The error may be a [Refusal].
func (p *Piece) ReadJSON(ctx context.Context, file File, visit func(Record) error) error {
	switch {
	case p.Format.Table():
		return p.ReadBatches(ctx, file, nil, p.batchesAsJSON(visit))
	case p.Format == Delimited:
		return p.ReadRecords(ctx, file, p.rowsAsJSON(visit))
	default:
		return p.ReadRecords(ctx, file, visit)
	}
}

// ReadRecords calls visit with each record of a piece that is no table, as it is in the file: JSON, a delimited row
// with its line end, or a message. Whether they were those of the survey is known only when it returns.
func (p *Piece) ReadRecords(ctx context.Context, file File, visit func(Record) error) error {
	return withContent(file, func(content Content) error {
		s := p.open(content)
		defer s.release()

		again := *p
		if err := again.scan(ctx, file, s, visit); err != nil {
			return err
		}

		if again.Hash != p.Hash {
			return ErrChanged
		}

		return nil
	})
}

func (p *Piece) open(content Content) *stream {
	s := openStream(content, p.From, p.To)
	if p.From == 0 && !p.Format.Binary() {
		s.decodeText(p.Encoding)
	}

	return s
}

// framer returns a framer at the piece's first record.
func (p *Piece) framer(s *stream, size int64) *framer {
	f := &framer{
		stream: s, rows: p.RowsBefore, lines: p.LinesBefore, inArray: p.InArray, goesOn: p.To < size,
		size: size, layout: p.Layout,
	}

	if p.Format == Delimited && p.From == 0 {
		f.skipHeader()
	}

	return f
}

// scan frames the piece's records, and fills in what that tells about it.
func (p *Piece) scan(ctx context.Context, file File, s *stream, visit func(Record) error) error {
	f := p.framer(s, file.Size)

	frame := f.frame
	if p.Whole {
		frame = f.frameWhole
	}

	err := frame(p.Format, func(record Record) error {
		if err := ctx.Err(); err != nil {
			return err
		}

		return visit(record)
	})
	if err != nil {
		return err
	}

	p.Bytes, p.Rows, p.Lines = max(f.used, f.unpacked), f.rows-p.RowsBefore, f.lines-p.LinesBefore
	p.Empty = f.empty
	p.Hash, err = s.raw.sum()

	return err
}

// withContent opens a file for the time of a call, and names it in any error.
func withContent(file File, use func(Content) error) error {
	content, err := file.Open()
	if err == nil {
		defer content.Close()

		w := &watched{Content: content}
		if err = use(w); w.failure.Load() != nil {
			err = *w.failure.Load()
		}
	}

	if err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}

	return nil
}
