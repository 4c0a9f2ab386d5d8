package pq

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// leafChunk is one row group of one leaf. Its pages wait in memory, compressed, until the group ends.
type leafChunk struct {
	style

	leaf    *schema.Column
	encoder encoder // nil before the first values

	// These are of the page that is open.
	repetitions, definitions levels
	count                    int

	pages          []page
	values, nulls  int64
	indexed, plain bool // whether it has such pages

	present []stretch
}

func (c *leafChunk) start(t arrow.DataType) encoder {
	switch {
	case c.tokens && t.ID() == arrow.INT8:
		return &tokenEncoder[int8]{}
	case c.tokens:
		return &tokenEncoder[int32]{}
	case c.repeats:
		return &indexEncoder{places: map[string]uint32{}}
	default:
		return newEncoder(t, c.leaf)
	}
}

// add takes whole rows.
func (c *leafChunk) add(values arrow.Array, runs []run, at depth) error {
	if c.encoder == nil {
		c.encoder = c.start(values.DataType())
		c.repetitions.most, c.definitions.most = at.repeated, at.defined
	}

	c.present = c.present[:0]

	for _, r := range runs {
		c.addRun(r, at)
	}

	if len(c.present) > 0 {
		if err := c.encoder.add(values, c.present); err != nil {
			return err
		}

		if c.bounded {
			c.encoder.widen(values, c.present)
		}
	}

	if c.encoder.full() || len(c.repetitions.runs)+len(c.definitions.runs) >= pageBytes {
		return c.endPage()
	}

	return nil
}

func (c *leafChunk) addRun(r run, at depth) {
	count := r.to - r.from
	c.count += count

	c.repetitions.add(r.first, 1)
	c.repetitions.add(r.rest, count-1)

	if r.ended {
		c.definitions.add(r.defined, count)
		c.nulls += int64(count)

		return
	}

	c.definitions.add(at.defined, count)

	if last := len(c.present) - 1; last >= 0 && c.present[last].to == r.from {
		c.present[last].to = r.to
	} else {
		c.present = append(c.present, r.stretch)
	}
}

func (c *leafChunk) endPage() error {
	if c.count == 0 {
		return nil
	}

	both := c.definitions.moveTo(c.repetitions.moveTo(nil))
	values, indexed := c.encoder.cut()
	encoding := parquet.Encodings.Plain

	if indexed {
		encoding = parquet.Encodings.RLEDict
	}

	made, err := newDataPage(c.compression, both, values, c.count, encoding)
	c.pages, c.values, c.count = append(c.pages, made), c.values+int64(c.count), 0
	c.indexed, c.plain = c.indexed || indexed, c.plain || !indexed

	return err
}

// writeTo writes the chunk, and fills in its entry for the footer.
func (c *leafChunk) writeTo(out *position, entry *metadata.ColumnChunkMetaDataBuilder) error {
	if err := c.endPage(); err != nil {
		return err
	}

	info := metadata.ChunkMetaInfo{NumValues: c.values, IndexPageOffset: -1}

	if c.indexed {
		values, count := c.encoder.dictionary()

		first, err := newDictionaryPage(c.compression, values, count)
		if err != nil {
			return err
		}

		info.DictPageOffset = out.at
		writePages(out, &info, first)
	}

	info.DataPageOffset = out.at
	writePages(out, &info, c.pages...)

	if c.bounded {
		entry.SetStats(c.statistics())
	}

	// The counts of pages by encoding are optional.
	err := entry.Finish(info, c.indexed, c.indexed && c.plain, metadata.EncodingStats{})
	entry.Contents().MetaData.EncodingStats = nil

	return err
}

func writePages(out *position, info *metadata.ChunkMetaInfo, pages ...page) {
	for _, p := range pages {
		out.put(p.header)
		out.put(p.body)

		info.CompressedSize += int64(len(p.header) + len(p.body))
		info.UncompressedSize += int64(len(p.header) + p.unpacked)
	}
}

func (c *leafChunk) statistics() (s metadata.EncodedStatistics) {
	s.SetNullCount(c.nulls)

	if least, most := c.encoder.bounds(); least != nil {
		s.SetMin(least).SetMax(most).Signed = c.leaf.SortOrder() == schema.SortSIGNED
	}

	return s
}
