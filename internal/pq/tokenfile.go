package pq

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/rowmill/rowmill/internal/columns"
)

const (
	magic = "PAR1"

	// longList is the mean length from which lists of integers are taken for tokens.
	longList = 64
)

// tokenColumns returns the positions of the columns that hold tokens, going by a sample.
func tokenColumns(sample arrow.RecordBatch) (found []int) {
	for i, values := range sample.Columns() {
		lists, ok := values.(*array.List)
		if !ok {
			continue
		}

		inner := items(lists)
		if id := inner.DataType().ID(); (id == arrow.INT32 || id == arrow.INT8) && inner.Len() > longList*lists.Len() {
			found = append(found, i)
		}
	}

	return found
}

// tokenFile writes a file that has columns of tokens, on which pqarrow would spend more time than tokenizing takes.
//
// pqarrow has no way to leave a column to someone else. So it writes each row group as a small file in memory, with
// nulls for the tokens. The chunks of the other columns are copied out of that, and its footer is amended.
type tokenFile struct {
	out    position
	sample arrow.RecordBatch
	tokens []int

	// footer has the row groups that are finished, and is nil before the first.
	footer *metadata.FileMetaData

	// These hold the current row group. chunks goes with tokens.
	small  bytes.Buffer
	others *pqarrow.FileWriter
	chunks []*tokenChunk
}

// position is a writer that knows how far into the file it is.
type position struct {
	io.Writer

	at int64
}

func (p *position) Write(data []byte) (int, error) {
	n, err := p.Writer.Write(data)
	p.at += int64(n)

	return n, err
}

func (p *position) Tell() int64 { return p.at }

func newTokenFile(out io.Writer, sample arrow.RecordBatch, tokens []int) (*tokenFile, error) {
	f := &tokenFile{out: position{Writer: out}, sample: sample, tokens: tokens}
	if _, err := io.WriteString(&f.out, magic); err != nil {
		return nil, err
	}

	return f, f.startGroup()
}

func (f *tokenFile) startGroup() (err error) {
	f.chunks = make([]*tokenChunk, len(f.tokens))
	for i := range f.chunks {
		f.chunks[i] = &tokenChunk{}
	}

	f.small.Reset()
	f.others, err = newArrowFile(&f.small, f.sample, Zstd)

	return err
}

func (f *tokenFile) WriteBuffered(rows arrow.RecordBatch) error {
	others := slices.Clone(rows.Columns())

	for i, at := range f.tokens {
		if err := f.chunks[i].addPage(others[at].(*array.List)); err != nil {
			return err
		}

		others[at] = columns.Nulls(others[at].DataType(), others[at].Len())
	}

	return f.others.WriteBuffered(array.NewRecordBatch(rows.Schema(), others, rows.NumRows()))
}

func (f *tokenFile) NewBufferedRowGroupChecked() error {
	if err := f.finishGroup(); err != nil {
		return err
	}

	return f.startGroup()
}

// finishGroup writes the row group. There is just one in the small file, as groupBytes ends a group well before
// pqarrow's own limit on rows would.
func (f *tokenFile) finishGroup() error {
	if err := f.others.Close(); err != nil {
		return err
	}

	footer, err := f.others.FileMetadata()
	if err != nil {
		return err
	}

	group, start := footer.RowGroups[0], f.out.at
	group.TotalByteSize = 0

	for leaf := range group.Columns {
		if err := f.writeChunk(footer, leaf); err != nil {
			return err
		}

		group.TotalByteSize += group.Columns[leaf].MetaData.TotalUncompressedSize
	}

	group.FileOffset, group.TotalCompressedSize, group.Ordinal = &start, new(f.out.at-start), nil

	if f.footer == nil {
		f.footer = footer

		return nil
	}

	return f.footer.AppendRowGroups(footer)
}

// writeChunk writes one leaf of the row group, and tells the small file's footer where.
func (f *tokenFile) writeChunk(footer *metadata.FileMetaData, leaf int) error {
	column := footer.Schema.Root().FieldIndexByField(footer.Schema.ColumnRoot(leaf))

	if i := slices.Index(f.tokens, column); i >= 0 {
		written, err := f.chunks[i].writeTo(&f.out, footer.Schema.Column(leaf))
		if err == nil {
			footer.RowGroups[0].Columns[leaf] = written.Contents()
		}

		return err
	}

	chunk := footer.RowGroups[0].Columns[leaf]

	from := chunk.MetaData.DataPageOffset
	if dictionary := chunk.MetaData.DictionaryPageOffset; dictionary != nil {
		from, chunk.MetaData.DictionaryPageOffset = *dictionary, new(f.out.at)
	}

	chunk.FileOffset, chunk.MetaData.DataPageOffset = f.out.at, f.out.at+chunk.MetaData.DataPageOffset-from
	_, err := f.out.Write(f.small.Bytes()[from:][:chunk.MetaData.TotalCompressedSize])

	return err
}

func (f *tokenFile) Close() error {
	if err := f.finishGroup(); err != nil {
		return err
	}

	start := f.out.at
	if _, err := f.footer.WriteTo(&f.out, nil); err != nil {
		return err
	}

	_, err := f.out.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(f.out.at-start)), magic...))

	return err
}
