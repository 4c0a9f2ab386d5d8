package pq

import (
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/zeebo/xxh3"
)

// Codec says what a file is made for.
type Codec int

const (
	// Zstd is for files that are kept: compressed, with dictionaries and statistics where they pay.
	Zstd Codec = iota

	// Plain is for files that are read once: no compression, no dictionaries and no statistics.
	Plain
)

const (
	// zstdLevel 1 would take a fifth less time, for files up to a tenth larger.
	zstdLevel = 3

	// longText is the mean length from which a column's least and greatest values help no query.
	longText = 128
)

// fileWriter takes a file's rows chunk by chunk. Its methods are those of [pqarrow.FileWriter].
type fileWriter interface {
	WriteBuffered(chunk arrow.RecordBatch) error
	NewBufferedRowGroupChecked() error
	Close() error
}

// newFileWriter starts a file whose encodings suit the sample.
func newFileWriter(out io.Writer, sample arrow.RecordBatch, codec Codec) (fileWriter, error) {
	if tokens := tokenColumns(sample); codec == Zstd && len(tokens) > 0 {
		return newTokenFile(out, sample, tokens)
	}

	return newArrowFile(out, sample, codec)
}

func newArrowFile(out io.Writer, sample arrow.RecordBatch, codec Codec) (*pqarrow.FileWriter, error) {
	options := []parquet.WriterProperty{
		parquet.WithCreatedBy("rowmill"),
		parquet.WithRootRepetition(parquet.Repetitions.Required),
		parquet.WithDataPageSize(chunkBytes / 2),
		parquet.WithDictionaryDefault(false),
		parquet.WithStats(codec == Zstd),
	}

	if codec == Zstd {
		options = append(options, parquet.WithCompression(compress.Codecs.Zstd), parquet.WithCompressionLevel(zstdLevel))

		for i, values := range sample.Columns() {
			options = append(options, textOptions(sample.ColumnName(i), values)...)
		}
	}

	// The stored schema holds what Parquet's own cannot: time zones, seconds as a unit, and narrow decimal256s.
	return pqarrow.NewFileWriter(sample.Schema(), out, parquet.NewWriterProperties(options...),
		pqarrow.NewArrowWriterProperties(pqarrow.WithStoreSchema()))
}

// textOptions chooses encodings for the text and binary leaves below a path.
func textOptions(path string, values arrow.Array) []parquet.WriterProperty {
	switch values := values.(type) {
	case *array.Struct:
		var options []parquet.WriterProperty
		for i, field := range values.DataType().(*arrow.StructType).Fields() {
			options = append(options, textOptions(path+"."+field.Name, values.Field(i))...)
		}

		return options
	case *array.Map:
		return textOptions(path+".key_value", items(values))
	case *array.List:
		return textOptions(path+".list.element", items(values))
	case *array.String:
		return leafOptions(path, values, func(i int) (uint64, int) {
			return xxh3.HashString(values.Value(i)), values.ValueLen(i)
		})
	case *array.Binary:
		return leafOptions(path, values, func(i int) (uint64, int) {
			return xxh3.Hash(values.Value(i)), values.ValueLen(i)
		})
	default:
		return nil
	}
}

// items returns the values inside a slice of lists.
func items(lists array.ListLike) arrow.Array {
	if lists.Len() == 0 {
		return array.NewSlice(lists.ListValues(), 0, 0)
	}

	from, _ := lists.ValueOffsets(0)
	_, to := lists.ValueOffsets(lists.Len() - 1)

	return array.NewSlice(lists.ListValues(), from, to)
}

// leafOptions gives a dictionary to a leaf that is mostly repeats, and statistics to one whose values are short.
func leafOptions(path string, values arrow.Array, measure func(int) (hash uint64, size int)) []parquet.WriterProperty {
	var count, total, distinct int

	seen := map[uint64]bool{}

	for i := range values.Len() {
		if values.IsNull(i) {
			continue
		}

		hash, size := measure(i)
		if !seen[hash] {
			seen[hash] = true
			distinct += size
		}

		count++
		total += size
	}

	return []parquet.WriterProperty{
		parquet.WithDictionaryFor(path, 4*distinct < total),
		parquet.WithStatsFor(path, total <= longText*count),
	}
}
