package lake

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/counted"
)

// Content hashes are defined in docs/lake.md, and must never change.

// Seal makes a segment of new shards, which are in row order within each split.
func (l *Lake) Seal(ctx context.Context, layout Layout, shards []NewShard) (Segment, error) {
	shards = slices.Clone(shards)
	slices.SortStableFunc(shards, func(a, b NewShard) int { return cmp.Compare(a.Split, b.Split) })

	rows := map[string]int64{}
	for _, shard := range shards {
		rows[shard.Split] += shard.Rows
	}

	hash := sha256.New()
	hash.Write(appendColumns(counted.Append(counted.Append(nil, "rows"), layout.Format), layout.Columns))

	segment := Segment{Shards: make([]Shard, len(shards))}

	for i, shard := range shards {
		if i == 0 || shard.Split != shards[i-1].Split {
			hash.Write(binary.AppendUvarint(counted.Append(nil, shard.Split), uint64(rows[shard.Split])))
		}

		if err := l.copyChecked(ctx, hash, shard.Digests); err != nil {
			return Segment{}, err
		}

		segment.Shards[i] = shard.Shard
		segment.Rows += shard.Rows
	}

	segment.ContentSHA256 = hex.EncodeToString(hash.Sum(nil))

	return segment, nil
}

// extendContent returns the hash of a version, given the hash of the segments before its last.
func extendContent(before string, last Segment) string {
	if before == "" {
		return last.ContentSHA256
	}

	hashed := counted.Append(counted.Append(nil, "segments"), before)
	sum := sha256.Sum256(counted.Append(hashed, last.ContentSHA256))

	return hex.EncodeToString(sum[:])
}

func appendColumns(dst []byte, described []columns.Description) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(described)))
	for _, d := range described {
		dst = appendColumns(counted.Append(counted.Append(dst, d.Name), d.Type), d.Fields)
	}

	return dst
}
