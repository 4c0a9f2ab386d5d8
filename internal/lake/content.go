package lake

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"io"
	"maps"
	"math/bits"
	"slices"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/counted"
)

// Content hashes are defined in docs/format.md, and must never change.

// Seal makes a segment of new shards, which are in row order within each split.
func (l *Lake) Seal(ctx context.Context, layout Layout, shards []NewShard) (Segment, error) {
	bySplit := map[string][]NewShard{}
	for _, shard := range shards {
		bySplit[shard.Split] = append(bySplit[shard.Split], shard)
	}

	ordered, unordered := sha256.New(), sha256.New()
	both := io.MultiWriter(ordered, unordered)
	_, _ = both.Write(appendColumns(counted.Append(counted.Append(nil, "rows"), layout.Format), layout.Columns))

	segment := Segment{Shards: make([]Shard, 0, len(shards))}

	for _, split := range slices.Sorted(maps.Keys(bySplit)) {
		var (
			rows int64
			sum  digestSum
		)

		for _, shard := range bySplit[split] {
			segment.Shards, rows = append(segment.Shards, shard.Shard), rows+shard.Rows
		}

		_, _ = both.Write(binary.AppendUvarint(counted.Append(nil, split), uint64(rows)))

		for _, shard := range bySplit[split] {
			if err := l.Copy(ctx, io.MultiWriter(ordered, &sum), shard.Digests); err != nil {
				return Segment{}, err
			}
		}

		unordered.Write(sum.bytes())
		segment.Rows += rows
	}

	segment.ContentSHA256 = hex.EncodeToString(ordered.Sum(nil))
	segment.UnorderedSHA256 = hex.EncodeToString(unordered.Sum(nil))

	return segment, nil
}

// digestSum adds up the digests that are written to it, as little-endian numbers of 256 bits.
type digestSum struct {
	words   [sha256.Size / 8]uint64
	pending []byte
}

func (s *digestSum) Write(p []byte) (int, error) {
	s.pending = append(s.pending, p...)

	rest := s.pending
	for ; len(rest) >= sha256.Size; rest = rest[sha256.Size:] {
		var carry uint64
		for i := range s.words {
			s.words[i], carry = bits.Add64(s.words[i], binary.LittleEndian.Uint64(rest[8*i:]), carry)
		}
	}

	s.pending = append(s.pending[:0], rest...)

	return len(p), nil
}

func (s *digestSum) bytes() (sum []byte) {
	for _, word := range s.words {
		sum = binary.LittleEndian.AppendUint64(sum, word)
	}

	return sum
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
