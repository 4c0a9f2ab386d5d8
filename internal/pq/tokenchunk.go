package pq

import (
	"errors"
	"io"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/klauspost/compress/s2"
)

// tokenChunk is one row group of a column of lists of int32 or int8. Its pages wait in memory, compressed, because the
// dictionary must come before them. They are compressed with Snappy, which finds the shared prompts and histories as
// zstd does, in a fifth of the time.
type tokenChunk struct {
	dictionary dictionary

	// plain is set once the dictionary could not take a page's values. All later pages do without it.
	plain bool
	pages []file.DataPage

	// page and compressed are used again for each page.
	page, compressed []byte
}

func (c *tokenChunk) addPage(lists *array.List) error {
	var count int

	c.page, count = appendLevels(c.page[:0], lists)

	switch inner := lists.ListValues().(type) {
	case *array.Int8:
		appendValues(c, present(lists, inner.Int8Values()))
	case *array.Int32:
		appendValues(c, present(lists, inner.Int32Values()))
	}

	if len(c.page) > math.MaxInt32/2 || count > math.MaxInt32 {
		return errors.New("a list is too long for a page")
	}

	encoding := parquet.Encodings.RLEDict
	if c.plain {
		encoding = parquet.Encodings.Plain
	}

	c.compressed = s2.EncodeSnappy(c.compressed[:cap(c.compressed)], c.page)
	c.pages = append(c.pages, file.NewDataPageV1(memory.NewBufferBytes(slices.Clone(c.compressed)), int32(count),
		encoding, parquet.Encodings.RLE, parquet.Encodings.RLE, int32(len(c.page))))

	return nil
}

func appendValues[T token](c *tokenChunk, values []T) {
	if !c.plain {
		if page, fits := appendIndices(c.page, &c.dictionary, values); fits {
			c.page = page

			return
		}
	}

	c.page, c.plain = appendPlain(c.page, values), true
}

// present returns the items of the lists that are not null. All is what the lists' offsets refer to.
func present[T token](lists *array.List, all []T) (found []T) {
	inner := lists.ListValues()

	if lists.NullN() == 0 && inner.NullN() == 0 {
		from, _ := lists.ValueOffsets(0)
		_, to := lists.ValueOffsets(lists.Len() - 1)

		return all[from:to]
	}

	for row := range lists.Len() {
		from, to := lists.ValueOffsets(row)

		for at := int(from); at < int(to) && lists.IsValid(row); at++ {
			if inner.IsValid(at) {
				found = append(found, all[at])
			}
		}
	}

	return found
}

// writeTo writes the chunk, and returns its entry for the footer.
func (c *tokenChunk) writeTo(out *position, leaf *schema.Column) (*metadata.ColumnChunkMetaDataBuilder, error) {
	properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy))
	entry, sink := metadata.NewColumnChunkMetaDataBuilder(properties, leaf), *out

	pages, err := file.NewPageWriter(&sink, compress.Codecs.Snappy, compress.DefaultCompressionLevel, entry, 0, 0,
		memory.DefaultAllocator, false, nil, nil)
	if err != nil {
		return nil, err
	}

	indexed := parquet.Encoding(c.pages[0].Encoding()) == parquet.Encodings.RLEDict
	if indexed {
		values := memory.NewBufferBytes(arrow.GetBytes(c.dictionary.values))
		_, err = pages.WriteDictionaryPage(
			file.NewDictionaryPage(values, int32(len(c.dictionary.values)), parquet.Encodings.Plain))
	}

	for i := 0; i < len(c.pages) && err == nil; i++ {
		_, err = pages.WriteDataPage(c.pages[i])
	}

	if err != nil {
		return nil, err
	}

	// Close fills in the entry. The copy of it that Close writes is read by no one, and its counts of pages by
	// encoding are optional. Both go, since those counts come in a map's random order.
	out.at, sink.Writer = sink.at, io.Discard
	err = pages.Close(indexed, indexed && c.plain)
	entry.Contents().MetaData.EncodingStats = nil

	return entry, err
}
