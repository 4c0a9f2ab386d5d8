package pq

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet/compress"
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

// style is how one leaf of a column is written.
type style struct {
	compression compress.Compression

	// tokens is for long lists of small integers. Snappy finds their shared prompts and histories as zstd does, in a
	// fraction of the time.
	tokens bool

	// With repeats the leaf has a dictionary, and with bounded it has statistics.
	repeats, bounded bool
}

// chooseStyles returns a style for each leaf of a column.
func chooseStyles(sample arrow.Array, codec Codec) (styles []style) {
	if codec == Zstd && holdsTokens(sample) {
		return []style{{compression: compress.Codecs.Snappy, tokens: true}}
	}

	for _, leaf := range leavesOf(sample) {
		var chosen style

		if codec == Zstd {
			chosen = style{compression: compress.Codecs.Zstd, bounded: true}

			if arrow.IsBaseBinary(leaf.DataType().ID()) {
				chosen.repeats, chosen.bounded = lookAtText(leaf)
			}
		}

		styles = append(styles, chosen)
	}

	return styles
}

func leavesOf(values arrow.Array) (leaves []arrow.Array) {
	switch values := values.(type) {
	case *array.Struct:
		for i := range values.NumField() {
			leaves = append(leaves, leavesOf(values.Field(i))...)
		}

		return leaves
	case array.ListLike:
		return leavesOf(items(values))
	default:
		return []arrow.Array{values}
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

// lookAtText tells whether the first values of a leaf are mostly repeats, and whether they are short. The least and
// the greatest of long texts help no query.
func lookAtText(values arrow.Array) (repeats, short bool) {
	const enough, longText = 4096, 128

	var count, total, distinct int

	all, seen := textsOf(values), map[uint64]bool{}

	for i := 0; i < values.Len() && count < enough; i++ {
		if values.IsNull(i) {
			continue
		}

		text := all.at(i)
		if hash := xxh3.Hash(text); !seen[hash] {
			seen[hash] = true
			distinct += len(text)
		}

		count++
		total += len(text)
	}

	return 4*distinct < total, total <= longText*count
}
