package dedup

import (
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
)

// The first byte of a note to a key, and of a verdict, says which kind of row it is about. Seen rows sort first.
const (
	ofSeen byte = iota
	ofInput
)

// claim is a row's bid to stay. As notes, claims sort in the order in which rows are taken.
type claim struct {
	place dag.Place
	id    []byte

	// body is what is compared: grams or a vector. It is empty in exact dedup.
	body []byte
}

// claimNote writes over a buffer: ofInput, the inverted keep key, the place, the id, the body, and at last where
// the place and the body start.
func (b orderedBatch) claimNote(buffer []byte, row int, body []byte) []byte {
	note := b.keep(append(buffer[:0], ofInput), row)
	for i := 1; i < len(note); i++ {
		note[i] = ^note[i]
	}

	placeAt := len(note)
	note = append(b.Place(row).Append(note), b.ID(row)...)

	bodyAt := len(note)

	return binary.LittleEndian.AppendUint64(append(note, body...), uint64(placeAt)<<32|uint64(bodyAt))
}

func appendGrams(note []byte, grams []uint64) []byte {
	for _, gram := range grams {
		note = binary.LittleEndian.AppendUint64(note, gram)
	}

	return note
}

// readGrams writes over a buffer, which may be nil.
func readGrams(buffer []uint64, note []byte) []uint64 {
	grams := slices.Grow(buffer[:0], len(note)/8)[:len(note)/8]
	for i := range grams {
		grams[i] = binary.LittleEndian.Uint64(note[8*i:])
	}

	return grams
}

// readClaim shares the note's memory.
func readClaim(note []byte) claim {
	end := len(note) - 8
	starts := binary.LittleEndian.Uint64(note[end:])
	placeAt, bodyAt := starts>>32, uint32(starts)
	idAt := placeAt + dag.PlaceBytes

	return claim{place: dag.ReadPlace(note[placeAt:]), id: note[idAt:bodyAt], body: note[bodyAt:end]}
}

// appendVerdict appends all of a verdict but the id of the kept row, which ends it.
func appendVerdict(dst []byte, kind byte, similarity float64) []byte {
	return binary.LittleEndian.AppendUint64(append(dst, kind), math.Float64bits(similarity))
}

func readVerdict(reason string, note []byte) dag.Drop {
	similarity := math.Float64frombits(binary.LittleEndian.Uint64(note))

	return dag.Drop{Reason: reason, RelatedID: string(note[8:]), Score: &similarity}
}

// dropTold returns the Apply that drops each row that was told a verdict. Why reads what follows its first byte.
func (r rules) dropTold(why func([]byte) dag.Drop) func(context.Context, dag.PlacedBatch) (arrow.RecordBatch, error) {
	return func(_ context.Context, in dag.PlacedBatch) (arrow.RecordBatch, error) {
		for row := range in.Len() {
			verdict := in.Note(row)
			if verdict == nil {
				continue
			}

			drop := why(verdict[1:])
			if verdict[0] == ofSeen {
				drop.Detail = "the related row is in the dataset " + r.seen.ref
			}

			in.Drop(row, drop)
		}

		return in.Rows(), nil
	}
}
