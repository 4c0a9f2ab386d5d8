package pq

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

const magic = "PAR1"

// fileWriter makes pages straight from Arrow's buffers. Arrow's own writer goes through levels and slices for each
// value, which takes longer than compressing does, and for tokens longer than tokenizing. The schema and the footer
// are still Arrow's work.
type fileWriter struct {
	out    position
	leaves *schema.Schema
	styles []style
	footer *metadata.FileMetaDataBuilder

	// These are of the row group that is open.
	chunks []leafChunk
	rows   int
	group  int
}

// position is a writer that knows how far into the file it is. It writes nothing after an error, which it keeps.
type position struct {
	to  io.Writer
	at  int64
	err error
}

func (p *position) Write(data []byte) (int, error) {
	p.put(data)

	return len(data), p.err
}

func (p *position) put(data []byte) {
	if p.err == nil {
		_, p.err = p.to.Write(data)
		p.at += int64(len(data))
	}
}

func newFileWriter(out io.Writer, sample arrow.RecordBatch, codec Codec) (*fileWriter, error) {
	empty, err := emptyFooter(sample.Schema())
	if err != nil {
		return nil, err
	}

	f := &fileWriter{out: position{to: out}, leaves: empty.Schema}
	for _, values := range sample.Columns() {
		f.styles = append(f.styles, chooseStyles(values, codec)...)
	}

	f.footer = metadata.NewFileMetadataBuilder(f.leaves, properties(), empty.KeyValueMetadata())
	f.startGroup()
	f.out.put([]byte(magic))

	return f, f.out.err
}

func properties() *parquet.WriterProperties {
	return parquet.NewWriterProperties(
		parquet.WithCreatedBy("rowmill"), parquet.WithRootRepetition(parquet.Repetitions.Required))
}

// emptyFooter returns the footer that Arrow gives a file of those columns without rows.
func emptyFooter(columns *arrow.Schema) (*metadata.FileMetaData, error) {
	// The stored schema holds what Parquet's own cannot: time zones, seconds as a unit, and narrow decimal256s.
	stored := pqarrow.NewArrowWriterProperties(pqarrow.WithStoreSchema())

	empty, err := pqarrow.NewFileWriter(columns, io.Discard, properties(), stored)
	if err != nil {
		return nil, err
	}

	if err := empty.Close(); err != nil {
		return nil, err
	}

	return empty.FileMetadata()
}

func (f *fileWriter) startGroup() {
	f.chunks, f.rows = make([]leafChunk, len(f.styles)), 0
	for i, chosen := range f.styles {
		f.chunks[i] = leafChunk{style: chosen, leaf: f.leaves.Column(i)}
	}
}

func (f *fileWriter) add(rows arrow.RecordBatch) error {
	next, all := 0, []run{{stretch: stretch{to: int(rows.NumRows())}}}

	for i, values := range rows.Columns() {
		err := shred(rows.Schema().Field(i), values, all, depth{}, func(leaf arrow.Array, runs []run, at depth) error {
			next++

			return f.chunks[next-1].add(leaf, runs, at)
		})
		if err != nil {
			return fmt.Errorf("column %q: %w", rows.ColumnName(i), err)
		}
	}

	f.rows += int(rows.NumRows())

	return nil
}

func (f *fileWriter) endGroup() error {
	defer f.startGroup()

	if f.rows == 0 {
		return nil
	}

	entry := f.footer.AppendRowGroup()
	entry.SetNumRows(f.rows)

	for i := range f.chunks {
		column := entry.NextColumnChunk()
		setCompression(&column.Contents().MetaData.Codec, f.styles[i])

		if err := f.chunks[i].writeTo(&f.out, column); err != nil {
			return err
		}
	}

	if err := entry.Finish(0, int16(f.group)); err != nil {
		return err
	}

	f.group++

	return f.out.err
}

// setCompression is generic because Arrow does not export the type of the field.
func setCompression[Field ~int64](field *Field, s style) { *field = Field(s.compression) }

func (f *fileWriter) close() error {
	if err := f.endGroup(); err != nil {
		return err
	}

	footer, err := f.footer.Finish()
	if err != nil {
		return err
	}

	start := f.out.at
	if _, err := footer.WriteTo(&f.out, nil); err != nil {
		return err
	}

	f.out.put(append(binary.LittleEndian.AppendUint32(nil, uint32(f.out.at-start)), magic...))

	return f.out.err
}
