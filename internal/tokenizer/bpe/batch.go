package bpe

import (
	"slices"

	"github.com/rowmill/rowmill/internal/tokenizer/split"
)

// Most pieces are short and known, and their cost is the wait for memory and the branches on their lengths. So the
// entries of many are fetched at once, and more of each key and result is copied than is needed.

// batchPieces is how many pieces are looked up together. Their entries fit the processor's first cache.
const batchPieces = 128

// lookup is the key of a piece, and the number of its set. If the cache grows meanwhile, the lookup merely fails.
type lookup struct {
	key key
	set int
}

// batch is the lookups of some pieces.
type batch struct {
	lookups [batchPieces]lookup

	// touched takes a number from each entry, so that the compiler does not leave out the fetching.
	touched int32
}

// fetch returns the lookups of a batch of pieces, whose entries are then at hand. A long piece has the key of no entry,
// and so has one too near the end of the text's memory.
func (b *batch) fetch(c *cache, text []byte, pieces []split.Range) []lookup {
	lookups, text, sets := b.lookups[:len(pieces)], text[:cap(text)], c.sets

	for i, piece := range pieces {
		k := key{low: 1}
		if piece.Start+16 <= len(text) {
			k = shortKey((*[16]byte)(text[piece.Start:piece.Start+16]), piece.End-piece.Start)
		}

		lookups[i] = lookup{k, int(k.hash()) & (len(sets) - 1)}
	}

	// The shorter this loop, the more of its reads the processor has under way at once.
	var touched int32

	for i := range lookups {
		touched += sets[lookups[i].set][0].count
	}

	b.touched = touched

	return lookups
}

// appendLeading appends the ids of the leading pieces that are first in their set and not spilled, and counts them.
func (c *cache) appendLeading(ids []int32, lookups []lookup) (out []int32, done int) {
	ids = slices.Grow(ids, inlineIDs*len(lookups))
	count, room, sets := len(ids), ids[:cap(ids)], c.sets

	for i := range lookups {
		held := &sets[lookups[i].set][0]
		if held.key != lookups[i].key || held.count > inlineIDs {
			return room[:count], i
		}

		*(*[inlineIDs]int32)(room[count : count+inlineIDs]) = held.ids
		count += int(held.count)
	}

	return room[:count], len(lookups)
}
