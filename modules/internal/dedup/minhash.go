package dedup

import (
	"context"
	"fmt"

	"github.com/rowmill/rowmill/dag"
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
		Filters: true,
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
	n := near{
		rules: o.bind(p), threshold: o.Threshold, ngram: o.Ngram, layout: minhash.LayoutFor(o.Threshold),
		binners: &binners{},
	}
	n.seen = o.bindSeen(p, n.rules, fmt.Sprint("minhash ", n.ngram, n.layout), n.enterBands)

	return &dag.Select{
		Reads:     n.reads(),
		Summarize: n.sendBands,
		Rounds: []dag.Round{
			{Name: "collide", Decide: n.sendCollisions},
			{Name: "connect", Decide: n.tellSets, Together: true},
			{Name: "reread", Revisit: n.sendGrams},
			{Name: "compare", Decide: n.walkSets},
		},
		Apply: n.dropTold(func(note []byte) dag.Drop { return readVerdict("near_duplicate", note) }),
	}, nil
}

type near struct {
	rules

	threshold float64
	ngram     int
	layout    minhash.Layout
	binners   *binners
}

// sendBands sends each band key of each row to its bin.
func (n near) sendBands(ctx context.Context, in dag.PlacedBatch, out dag.Outbox) error {
	textOf, err := n.text.Open(ctx, in.Rows())
	if err != nil {
		return err
	}

	within, err := n.within.open(ctx, in.Rows())
	if err != nil {
		return err
	}

	var scope []byte

	signer, abridged := minhash.New(n.ngram, n.layout), n.text.Abridged(in.Rows())
	binned := n.binners.get(in.Place(0))

	for row := range in.Len() {
		if abridged(row) {
			in.Warn("trajectories that were read without `content: full` have no words to compare, and all stay; " +
				"dedup_exact finds the equal ones")

			continue
		}

		var bands []uint64

		if text, ok := textOf(row); ok {
			scope = within(scope[:0], row)
			bands = signer.Keys(text, scope)
		}

		if bands == nil {
			n.seen.warnOfTextless(in)
		}

		binned.add(in.Place(row), bands)
	}

	n.binners.send(binned, out)

	return nil
}

// sendGrams sends the claim of each row that collided to its set, and with a set's first row, the set's seen rows.
func (n near) sendGrams(ctx context.Context, in dag.PlacedBatch, out dag.Outbox) error {
	batch, err := n.open(ctx, in)
	if err != nil {
		return err
	}

	var (
		key, note, body []byte
		grams           []uint64
	)

	splitter := words.NewSplitter()

	for row := range in.Len() {
		text, _ := batch.text(row)
		grams = splitter.GramSet(grams, text, n.ngram)
		body = appendGrams(body[:0], grams)

		// With `within` itself in the key, keeping tenants apart does not rest on a hash.
		set, seenRows := in.Note(row)[:dag.PlaceBytes], in.Note(row)[dag.PlaceBytes:]
		key, note = batch.within(append(key[:0], set...), row), batch.claimNote(note, row, body)
		out.Send(key, note)

		if len(seenRows) > 0 {
			note = append(append(note[:0], ofSeen), seenRows...)
			out.Send(key, note)
		}
	}

	return nil
}
