package dedup

import (
	"context"
	"crypto/sha256"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/words"
)

// Exact returns the dedup_exact module.
func Exact() dag.Module {
	return dag.Module{
		Name:    "dedup_exact",
		Summary: "Drops rows whose text is that of a row that is kept.",
		Doc: "Texts are equal if they are the same after NFC, trimming and collapsing white space. Case and symbols " +
			"count, and null equals nothing. A row is dropped as `exact_duplicate`, and its `related_id` is the row " +
			"that stays.\n\n" + rulesDoc,
		Example: "text: question\nkeep: quality\n",
		Options: func() dag.Options { return &exactOptions{} },
	}
}

type exactOptions struct {
	ruleOptions
}

func (o *exactOptions) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	e := exact{o.bind(p)}

	return &dag.Select{
		Reads:     e.reads(),
		Summarize: e.sendDigests,
		Rounds:    []dag.Round{{Name: "compare", Decide: keepFirst}},
		Apply: dropTold(func(keptID []byte) dag.Drop {
			return dag.Drop{Reason: "exact_duplicate", RelatedID: string(keptID)}
		}),
	}, nil
}

type exact struct {
	rules
}

func (e exact) sendDigests(ctx context.Context, in dag.PlacedBatch, out dag.Outbox) error {
	batch, err := e.open(ctx, in)
	if err != nil {
		return err
	}

	var (
		compared, note []byte
		digest         [sha256.Size]byte
	)

	for row := range in.Len() {
		text, ok := batch.text(row)
		if !ok {
			continue
		}

		// No sort key is the start of another, so the two parts cannot run into each other.
		compared = words.AppendCollapsed(batch.within(compared[:0], row), text)
		digest, note = sha256.Sum256(compared), batch.claimNote(note, row, nil)
		out.Send(digest[:], note)
	}

	return nil
}

// keepFirst tells every row of a digest but the first which row that is.
func keepFirst(_ context.Context, in dag.Inbox, out dag.Outbox) error {
	var keptID []byte

	for in.NextKey() && in.NextNote() {
		keptID = append(keptID[:0], readClaim(in.Note()).id...)

		for in.NextNote() {
			out.Tell(readClaim(in.Note()).place, keptID)
		}
	}

	return nil
}
