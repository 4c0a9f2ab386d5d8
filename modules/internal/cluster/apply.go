package cluster

import (
	"context"
	"encoding/json"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/label"
)

func (c *clusterer) apply(ctx context.Context, in dag.PlacedBatch) (arrow.RecordBatch, error) {
	numbers, ranks := array.NewInt64Builder(memory.DefaultAllocator), array.NewInt64Builder(memory.DefaultAllocator)
	similarities := array.NewFloat64Builder(memory.DefaultAllocator)

	for row := range in.Len() {
		if in.Note(row) == nil {
			numbers.AppendNull()
			similarities.AppendNull()
			ranks.AppendNull()

			continue
		}

		placed := readPlacing(in.Note(row))
		if placed.short {
			in.Warn("there are fewer clusters than `k`, as too few of the vectors differ")
		}

		numbers.Append(int64(placed.cluster))
		similarities.Append(placed.similarity())
		ranks.Append(placed.rank)
	}

	added := map[string]arrow.Array{
		c.Output:                    numbers.NewArray(),
		c.Output + similaritySuffix: similarities.NewArray(),
		c.Output + rankSuffix:       ranks.NewArray(),
	}

	if c.namer != nil {
		if err := c.namer.addNames(in, c.Output+nameSuffix, added); err != nil {
			return nil, err
		}
	}

	err := c.vectors.Vet(ctx, in, "rows whose vector is null, empty or all zeros are in no cluster")

	return columns.Assemble(c.schema, in.Rows(), added), err
}

// addNames adds the column of names, and its mark.
func (n *namer) addNames(in dag.PlacedBatch, column string, added map[string]arrow.Array) error {
	names, marks := array.NewStringBuilder(memory.DefaultAllocator), label.NewBuilder(n.hash)

	for row := range in.Len() {
		var named naming

		if note := in.Note(row); len(note) == placingBytes {
			named.Problem = "its examples have no text"
		} else if note != nil {
			if err := json.Unmarshal(note[placingBytes:], &named); err != nil {
				return err
			}
		}

		if named.Problem != "" {
			in.Warn("a cluster's name is null: " + named.Problem)
		}

		if named.Name == "" {
			names.AppendNull()
			marks.AppendNull()
		} else {
			names.Append(named.Name)
			marks.Append(named.Model)
		}
	}

	added[column], added[label.By(column)] = names.NewArray(), marks.NewArray()

	return nil
}
