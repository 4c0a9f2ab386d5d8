package dedup

import (
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/vectors"
	"github.com/rowmill/rowmill/modules/internal/rowvector"
)

// ofLinked starts what a row is told of its set, and sets that apart from a verdict.
const ofLinked = ofInput + 1

// offerNote returns a row's claim, which is valid until the next call. Its body is the size of the visits, those, and
// the vector.
func (b *vectorBatch) offerNote(row int, visits []byte) []byte {
	b.body = append(binary.LittleEndian.AppendUint32(b.body[:0], uint32(len(visits))), visits...)
	b.body = vectors.Pack(b.body, b.vectors.At(row))
	b.note = b.claimNote(b.note, row, b.body)

	return b.note
}

// readOffer shares the body's memory.
func readOffer(body []byte) vectors.Offer {
	vectorAt := 4 + binary.LittleEndian.Uint32(body)
	offer := vectors.Offer{Vector: body[vectorAt:], Home: math.MaxUint32}

	for visit := range slices.Chunk(body[4:vectorAt], visitBytes) {
		bucket, home := readVisit(visit)
		if offer.Visits = append(offer.Visits, bucket); home {
			offer.Home = bucket
		}
	}

	return offer
}

// sendOffers sends each linked row's offer to its set. A row that has its verdict already passes it on to Apply.
func (s semantic) sendOffers(ctx context.Context, in dag.PlacedBatch, out dag.Outbox) error {
	batch, err := s.open(ctx, in)
	if err != nil {
		return err
	}

	for row := range in.Len() {
		if told := in.Note(row); told[0] == ofLinked {
			out.Send(told[1:][:dag.PlaceBytes], batch.offerNote(row, told[1+dag.PlaceBytes:]))
		} else {
			out.Tell(in.Place(row), told)
		}
	}

	return nil
}

func (s semantic) siftSets(_ context.Context, in dag.Inbox, out dag.Outbox) error {
	var block rowvector.Block

	for in.NextKey() {
		s.sift(in, out, &block)
	}

	return nil
}

// sift walks the offers of the inbox's key in keep order, and tells each row that is like a kept one its verdict.
func (s semantic) sift(in dag.Inbox, out dag.Outbox, block *rowvector.Block) {
	var (
		keptIDs []string
		note    []byte
	)

	sieve := vectors.NewSieve(s.threshold)

	for block.Fill(in) {
		offers := make([]vectors.Offer, len(block.Notes))
		for i, note := range block.Notes {
			offers[i] = readOffer(readClaim(note).body)
		}

		for i, verdict := range sieve.Sift(offers) {
			if row := readClaim(block.Notes[i]); verdict.Like < 0 {
				keptIDs = append(keptIDs, string(row.id))
			} else {
				note = append(appendVerdict(note[:0], ofInput, verdict.Cosine), keptIDs[verdict.Like]...)
				out.Tell(row.place, note)
			}
		}
	}
}
