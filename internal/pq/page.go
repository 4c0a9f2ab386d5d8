package pq

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"sync"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
)

// zstdLevel 3 would take half as long again, for files of text a tenth smaller.
const zstdLevel = 1

// page is ready to be written.
type page struct {
	header, body []byte

	// unpacked is the size of the body before compression.
	unpacked int
}

// press compresses pages. Its tables are too large to make for each file.
type press struct {
	zstd           *zstd.Encoder
	joined, packed []byte
}

var presses = sync.Pool{New: func() any {
	// These options are valid. Literals are compressed even in a block without matches, such as one of hex digits.
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.EncoderLevelFromZstd(zstdLevel)),
		zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true), zstd.WithAllLitEntropyCompression(true))

	return &press{zstd: encoder}
}}

// pack returns the body of a page, in memory of its own.
func pack(compression compress.Compression, levels, values []byte) []byte {
	if compression == compress.Codecs.Uncompressed {
		return bytes.Join([][]byte{levels, values}, nil)
	}

	p := presses.Get().(*press)
	defer presses.Put(p)

	p.joined = append(append(p.joined[:0], levels...), values...)

	if compression == compress.Codecs.Snappy {
		p.packed = s2.EncodeSnappy(p.packed[:cap(p.packed)], p.joined)
	} else {
		p.packed = p.zstd.EncodeAll(p.joined, p.packed[:0])
	}

	return bytes.Clone(p.packed)
}

// A page's header is a struct in Thrift's compact protocol. Each field starts with a byte that has its type, and
// how far its number is from that of the field before.
const (
	nextInteger, structType, endOfStruct = 1<<4 | 5, 12, 0

	// The kinds of page, and the distance to the field that describes each.
	dataPage, toDataHeader             = 0, 2
	dictionaryPage, toDictionaryHeader = 2, 4
)

// newDataPage makes a page of version 1, whose levels are in the hybrid encoding.
func newDataPage(c compress.Compression, levels, values []byte, count int, encoding parquet.Encoding) (page, error) {
	rle := int(parquet.Encodings.RLE)

	return newPage(c, levels, values, dataPage, toDataHeader, count, int(encoding), rle, rle)
}

func newDictionaryPage(c compress.Compression, values []byte, count int) (page, error) {
	return newPage(c, nil, values, dictionaryPage, toDictionaryHeader, count, int(parquet.Encodings.Plain))
}

// newPage takes the fields of the inner header last. The first of them is the count of values.
func newPage(c compress.Compression, levels, values []byte, kind int, distance byte, fields ...int) (page, error) {
	// Compression may add a sixth.
	const largest = math.MaxInt32 / 7 * 6

	p := page{unpacked: len(levels) + len(values)}
	if p.unpacked > largest || fields[0] > math.MaxInt32 {
		return p, errors.New("a row is too large for a page")
	}

	p.body = pack(c, levels, values)
	p.header = append(appendIntegers(nil, kind, p.unpacked, len(p.body)), distance<<4|structType)
	p.header = append(appendIntegers(p.header, fields...), endOfStruct, endOfStruct)

	return p, nil
}

func appendIntegers(dst []byte, fields ...int) []byte {
	for _, field := range fields {
		dst = binary.AppendVarint(append(dst, nextInteger), int64(field))
	}

	return dst
}
