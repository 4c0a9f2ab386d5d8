package dedup

import (
	"context"
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
)

// claim is a row's bid to stay. As notes, claims sort in the order in which rows are taken.
type claim struct {
	place dag.Place
	id    []byte

	// grams holds 64-bit hashes, and is empty in exact dedup.
	grams []byte
}

// claimNote writes over a buffer: the inverted keep key, the place, the id, the grams, and at last where the place
// and the grams start.
func (b ruledBatch) claimNote(buffer []byte, row int, grams []uint64) []byte {
	note := b.keep(buffer[:0], row)
	for i := range note {
		note[i] = ^note[i]
	}

	placeAt := len(note)
	note = append(b.Place(row).Append(note), b.ID(row)...)

	gramsAt := len(note)
	for _, gram := range grams {
		note = binary.LittleEndian.AppendUint64(note, gram)
	}

	return binary.LittleEndian.AppendUint64(note, uint64(placeAt)<<32|uint64(gramsAt))
}

// readClaim shares the note's memory.
func readClaim(note []byte) claim {
	end := len(note) - 8
	starts := binary.LittleEndian.Uint64(note[end:])
	placeAt, gramsAt := starts>>32, uint32(starts)
	idAt := placeAt + dag.PlaceBytes

	return claim{place: dag.ReadPlace(note[placeAt:]), id: note[idAt:gramsAt], grams: note[gramsAt:end]}
}

// dropTold returns the Apply that drops each row that was told something.
func dropTold(why func(note []byte) dag.Drop) func(context.Context, dag.PlacedBatch) (arrow.RecordBatch, error) {
	return func(_ context.Context, in dag.PlacedBatch) (arrow.RecordBatch, error) {
		for row := range in.Len() {
			if note := in.Note(row); note != nil {
				in.Drop(row, why(note))
			}
		}

		return in.Rows(), nil
	}
}
