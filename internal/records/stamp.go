package records

import (
	"context"
	"io"

	"github.com/zeebo/xxh3"
)

// A stamp is a hash by which a record can be known again in a later survey. Parquet and Arrow have no records of
// their own to hash, and cannot grow, so there every row has the stamp of the whole file.

// stampOf hashes a record's ends and its length, which costs next to nothing however long it is.
func stampOf(text []byte) uint64 {
	const end = 512

	if len(text) <= 2*end {
		return xxh3.Hash(text)
	}

	return xxh3.HashSeed(text[len(text)-end:], xxh3.HashSeed(text[:end], uint64(len(text))))
}

// stamping returns a visitor that notes the stamps of the piece's first and last records, and calls another.
func (p *Piece) stamping(visit func(Record) error) func(Record) error {
	return func(record Record) error {
		if p.Last = stampOf(record.Text); record.Row == p.RowsBefore+1 {
			p.First = xxh3.Hash(record.Text)
		}

		return visit(record)
	}
}

// stampTable hashes the ends of a file, which hold its first values and its index.
func stampTable(content Content, size int64) (uint64, error) {
	end, hash := min(size, 16<<10), xxh3.NewSeed(uint64(size))
	head, tail := io.NewSectionReader(content, 0, end), io.NewSectionReader(content, size-end, end)

	_, err := io.Copy(hash, io.MultiReader(head, tail))

	return hash.Sum64(), err
}

// StampAt returns the stamp of one of the piece's records, by its number in the file.
func (p *Piece) StampAt(ctx context.Context, file File, row int64) (stamp uint64, err error) {
	if p.Format.Table() || row == p.RowsBefore+p.Rows {
		return p.Last, nil
	}

	err = p.ReadRecords(ctx, file, func(record Record) error {
		if record.Row == row {
			stamp = stampOf(record.Text)
		}

		return nil
	})

	return stamp, err
}
