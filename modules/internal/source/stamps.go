package source

import (
	"context"
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/records"
)

// sourceFiles describes the files that have records.
func (in *input) sourceFiles() []dag.SourceFile {
	pieces := make([][]*records.Piece, len(in.files))

	for _, piece := range slices.Concat(in.splits...) {
		if piece.Rows > 0 {
			pieces[piece.File] = append(pieces[piece.File], piece)
		}
	}

	var files []dag.SourceFile

	for i, its := range pieces {
		if len(its) == 0 {
			continue
		}

		last := its[len(its)-1]

		files = append(files, dag.SourceFile{
			Name: in.files[i].Name, Records: last.RowsBefore + last.Rows, First: its[0].First, Last: last.Last,
			Stamp: func(ctx context.Context, record int64) (uint64, error) {
				holds := func(p *records.Piece) bool { return record <= p.RowsBefore+p.Rows }

				return its[slices.IndexFunc(its, holds)].StampAt(ctx, in.files[i], record)
			},
		})
	}

	return files
}
