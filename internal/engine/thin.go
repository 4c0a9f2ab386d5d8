package engine

import (
	"context"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
)

// About how much of a source an estimate works on, if it can take single rows and if it must take whole splits. The
// rows of a split are alike, as in their time, so it takes more of those.
const (
	rowSampleBytes   = 32 << 20
	splitSampleBytes = 256 << 20
)

func bytesOf(splits []dag.Split) (total int64) {
	for _, split := range splits {
		total += split.Bytes
	}

	return total
}

// someRows returns a source of rows from all over another, drawn by their ids, and how many each stands for.
func someRows(source dag.Source) (sample *dag.Source, scale float64) {
	all, oneIn := source.Splits, uint64(math.Ceil(float64(bytesOf(source.Splits))/rowSampleBytes))
	if oneIn <= 1 {
		return &source, 1
	}

	source.Splits = nil

	for _, split := range all {
		read := split.Read
		split.Read = func(ctx context.Context, out dag.Feed) error { return read(ctx, thinningFeed{out, oneIn}) }
		split.Bytes /= int64(oneIn)
		source.Splits = append(source.Splits, split)
	}

	return &source, float64(oneIn)
}

type thinningFeed struct {
	dag.Feed

	oneIn uint64
}

func (f thinningFeed) Emit(rows arrow.RecordBatch) error {
	var drawn []int

	for ids, row := idsOf(rows), 0; row < ids.Len(); row++ {
		if xxh3.HashString(ids.Value(row))%f.oneIn == 0 {
			drawn = append(drawn, row)
		}
	}

	return f.Feed.Emit(columns.Take(rows, drawn))
}

// someSplits is like someRows for rows that belong with their neighbours. It takes evenly spaced splits.
func someSplits(source dag.Source) (sample *dag.Source, scale float64) {
	all, total := source.Splits, bytesOf(source.Splits)
	if total <= splitSampleBytes {
		return &source, 1
	}

	n := int(math.Ceil(float64(len(all)) * splitSampleBytes / float64(total)))
	source.Splits = nil

	for i := range n {
		source.Splits = append(source.Splits, all[(2*i+1)*len(all)/(2*n)])
	}

	return &source, float64(total) / float64(max(bytesOf(source.Splits), 1))
}
