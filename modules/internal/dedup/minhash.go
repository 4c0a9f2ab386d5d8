package dedup

import (
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/jaccard"
	"github.com/rowmill/rowmill/internal/minhash"
	"github.com/rowmill/rowmill/internal/words"
)

// MinHash returns the dedup_minhash module.
func MinHash() dag.Module {
	return dag.Module{
		Name:    "dedup_minhash",
		Summary: "Drops rows whose text is nearly that of a row that is kept.",
		Doc: "A row is dropped only if the true Jaccard similarity of its word n-grams to those of a kept row reaches " +
			"`threshold`, and 99% or more of such rows are found. It is dropped as `near_duplicate`, with that row as " +
			"`related_id` and the similarity as `score`. A text without words matches nothing.\n\n" + rulesDoc,
		Example: "text: question || ' ' || answer\nthreshold: 0.7\n",
		Options: func() dag.Options { return &minhashOptions{Threshold: 0.8, Ngram: 5} },
	}
}

type minhashOptions struct {
	ruleOptions

	Threshold float64 `spec:"threshold" min:"0.5" max:"1" doc:"The similarity from which a row is a duplicate."`
	Ngram     int     `spec:"ngram" min:"1" max:"64" doc:"The number of words in a gram."`
}

// Plan narrows all pairs of rows down to sets of rows that share bands of their signatures, and compares the grams
// only within each set. Sharing a band never drops a row.
func (o *minhashOptions) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	n := near{rules: o.bind(p), threshold: o.Threshold, ngram: o.Ngram, layout: minhash.LayoutFor(o.Threshold)}

	return &dag.Select{
		Reads:     n.reads(),
		Summarize: n.sendBands,
		Rounds: []dag.Round{
			{Name: "collide", Decide: sendCollisions},
			{Name: "connect", Decide: tellSets, Together: true},
			{Name: "reread", Revisit: n.sendGrams},
			{Name: "compare", Decide: n.walkSets},
		},
		Apply: dropTold(readVerdict),
	}, nil
}

type near struct {
	rules

	threshold float64
	ngram     int
	layout    minhash.Layout
}

// sendBands sends each row's place to each of its band keys.
func (n near) sendBands(ctx context.Context, in dag.PlacedBatch, out dag.Outbox) error {
	textOf, err := n.text.open(ctx, in.Rows())
	if err != nil {
		return err
	}

	within, err := n.within.open(ctx, in.Rows())
	if err != nil {
		return err
	}

	var scope, key, place []byte

	signer, abridged := minhash.New(n.ngram, n.layout), n.text.abridged(in.Rows())

	for row := range in.Len() {
		if abridged(row) {
			in.Warn("trajectories that were read without `content: full` have no words to compare, and all stay; " +
				"dedup_exact finds the equal ones")

			continue
		}

		text, ok := textOf(row)
		if !ok {
			continue
		}

		scope, place = within(scope[:0], row), in.Place(row).Append(place[:0])

		for _, band := range signer.Keys(text, scope) {
			key = binary.BigEndian.AppendUint64(key[:0], band)
			out.Send(key, place)
		}
	}

	return nil
}

// sendGrams sends the claim of each row that collided to its set.
func (n near) sendGrams(ctx context.Context, in dag.PlacedBatch, out dag.Outbox) error {
	batch, err := n.open(ctx, in)
	if err != nil {
		return err
	}

	var (
		key, note []byte
		grams     []uint64
	)

	splitter := words.NewSplitter()

	for row := range in.Len() {
		text, _ := batch.text(row)
		grams = splitter.GramSet(grams, text, n.ngram)

		// With `within` itself in the key, keeping tenants apart does not rest on a hash.
		key, note = batch.within(append(key[:0], in.Note(row)...), row), batch.claimNote(note, row, grams)
		out.Send(key, note)
	}

	return nil
}

// walkSets goes through each set in keep order, and tells each row that is like a kept one its verdict. It holds
// the grams and ids of one set's kept rows.
func (n near) walkSets(ctx context.Context, in dag.Inbox, out dag.Outbox) error {
	var (
		keptIDs []string
		grams   []uint64
		verdict []byte
	)

	for in.NextKey() {
		sieve := jaccard.NewSieve(n.threshold)
		keptIDs = keptIDs[:0]

		for in.NextNote() {
			if err := ctx.Err(); err != nil {
				return err
			}

			row := readClaim(in.Note())

			grams = grams[:0]
			for gram := range slices.Chunk(row.grams, 8) {
				grams = append(grams, binary.LittleEndian.Uint64(gram))
			}

			if match, found := sieve.Offer(grams); found {
				verdict = appendVerdict(verdict[:0], match.Similarity, keptIDs[match.Kept])
				out.Tell(row.place, verdict)
			} else {
				keptIDs = append(keptIDs, string(row.id))
			}
		}
	}

	return nil
}

func appendVerdict(dst []byte, similarity float64, keptID string) []byte {
	return append(binary.LittleEndian.AppendUint64(dst, math.Float64bits(similarity)), keptID...)
}

func readVerdict(note []byte) dag.Drop {
	similarity := math.Float64frombits(binary.LittleEndian.Uint64(note))

	return dag.Drop{Reason: "near_duplicate", RelatedID: string(note[8:]), Score: &similarity}
}
