package records

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/internal/pq"
)

// Hash is the XXH3-128 of some content.
type Hash [16]byte

// ErrChanged says that a file is no longer what was surveyed.
var ErrChanged = errors.New("the file changed while it was being read")

// Piece is a file, or a part of one, that can be read by itself.
type Piece struct {
	// File is a position in the list that was divided.
	File int

	// Instead, if set, says what the file is, as it is not one that can be read. The piece then has nothing else.
	Instead string

	Format Format

	// From and To bound its bytes in the file. Groups lists its row groups, in Parquet.
	From, To int64
	Groups   []int

	// InArray is set if it starts inside an array of records.
	InArray bool

	Hash Hash

	// Bytes is its size, unpacked. Rows counts its records, unreadable ones too.
	Bytes, Rows, Lines int64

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

// ReadJSON calls visit with each of the piece's records. Whether they were those of the survey is known only when
// it returns.
func (p *Piece) ReadJSON(ctx context.Context, file File, visit func(Record) error) error {
	return withContent(file, func(content Content) error {
		s := openStream(content, p.From, p.To)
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

// scan frames the piece's records, and fills in what that tells about it.
func (p *Piece) scan(ctx context.Context, file File, s *stream, visit func(Record) error) error {
	f := &framer{stream: s, rows: p.RowsBefore, lines: p.LinesBefore, inArray: p.InArray, goesOn: p.To < file.Size}

	err := f.frame(p.Format, func(record Record) error {
		if err := ctx.Err(); err != nil {
			return err
		}

		return visit(record)
	})
	if err != nil {
		return err
	}

	p.Bytes, p.Rows, p.Lines = f.used, f.rows-p.RowsBefore, f.lines-p.LinesBefore
	p.Hash, err = s.raw.sum()

	return err
}

// ReadParquet calls read with the piece's file, and then checks that it is still that of the survey.
func (p *Piece) ReadParquet(file File, read func(*pq.File) error) error {
	return withContent(file, func(content Content) error {
		table, err := pq.Open(content, file.Size)
		if err == nil {
			err = read(table)
		}

		// A change is the better explanation of any other error.
		if hash, hashErr := p.hashParquet(content, file.Size); hashErr != nil || hash != p.Hash {
			return ErrChanged
		}

		return err
	})
}

// hashParquet hashes the piece's bytes and the footer, which says what they mean.
func (p *Piece) hashParquet(content Content, size int64) (Hash, error) {
	var tail [8]byte
	if _, err := io.ReadFull(io.NewSectionReader(content, size-int64(len(tail)), size), tail[:]); err != nil {
		return Hash{}, err
	}

	footer := min(size, int64(binary.LittleEndian.Uint32(tail[:]))+int64(len(tail)))
	both := io.MultiReader(
		io.NewSectionReader(content, p.From, p.To-p.From), io.NewSectionReader(content, size-footer, footer))

	hash := xxh3.New()
	_, err := io.Copy(hash, both)

	return hash.Sum128().Bytes(), err
}

// withContent opens a file for the time of a call, and names it in any error.
func withContent(file File, use func(Content) error) error {
	content, err := file.Open()
	if err == nil {
		defer content.Close()

		err = use(content)
	}

	if err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}

	return nil
}
