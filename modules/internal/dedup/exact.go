package dedup

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/words"
	"github.com/rowmill/rowmill/modules/internal/rowtext"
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
		Filters: true,
		Options: func() dag.Options { return &exactOptions{} },
	}
}

type exactOptions struct {
	ruleOptions
}

func (o *exactOptions) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	e, rounds := exact{o.bind(p)}, []dag.Round{{Name: "compare", Decide: keepFirst}}

	if e.seen = o.bindSeen(p, e.rules, "exact", enterDigests); e.seen != nil {
		rounds = slices.Insert(rounds, 0, dag.Round{Name: "look up", Decide: e.addSeen, Together: true})
	}

	return &dag.Select{
		Reads:     e.reads(),
		Summarize: e.sendDigests,
		Rounds:    rounds,
		Apply: e.dropTold(func(keptID []byte) dag.Drop {
			return dag.Drop{Reason: "exact_duplicate", RelatedID: string(keptID)}
		}),
	}, nil
}

type exact struct {
	rules
}

// digester makes the digests that texts are compared by. It is for one goroutine.
type digester struct {
	compared []byte
	digest   [sha256.Size]byte
}

// of returns a row's digest, which is valid until the next call, or nil if the row has no text.
func (d *digester) of(textOf rowtext.At, within appendKey, row int) []byte {
	text, ok := textOf(row)
	if !ok {
		return nil
	}

	// No sort key is the start of another, so the two parts cannot run into each other.
	d.compared = words.AppendCollapsed(within(d.compared[:0], row), text)
	d.digest = sha256.Sum256(d.compared)

	return d.digest[:]
}

func (e exact) sendDigests(ctx context.Context, in dag.PlacedBatch, out dag.Outbox) error {
	batch, err := e.open(ctx, in)
	if err != nil {
		return err
	}

	var (
		digests digester
		note    []byte
	)

	for row := range in.Len() {
		if digest := digests.of(batch.text, batch.within, row); digest != nil {
			note = batch.claimNote(note, row, nil)
			out.Send(digest, note)
		} else {
			e.seen.warnOfTextless(in)
		}
	}

	return nil
}

// enterDigests indexes each seen row by the start of its digest. Its note is the whole digest, and its id.
func enterDigests(rows seenBatch, add func(keys []uint64, note []byte)) {
	var (
		digests digester
		note    []byte
	)

	for row := range rows.ids.Len() {
		if digest := digests.of(rows.text, rows.within, row); digest != nil {
			note = append(append(note[:0], digest...), rows.ids.Value(row)...)
			add([]uint64{binary.BigEndian.Uint64(digest)}, note)
		}
	}
}

// addSeen passes the claims on, and sends each seen row that they bring up to its own digest.
func (e exact) addSeen(ctx context.Context, in dag.Inbox, out dag.Outbox) error {
	digests := func(ask func(uint64, dag.Place) bool) {
		for in.NextKey() && ask(binary.BigEndian.Uint64(in.Key()), 0) {
			for in.NextNote() {
				out.Send(in.Key(), in.Note())
			}
		}
	}

	var (
		found []dag.Entry
		note  []byte
	)

	if err := e.seen.Find(ctx, digests, func(_ dag.Place, row dag.Entry) { found = append(found, row) }); err != nil {
		return err
	}

	return e.seen.Load(ctx, inRowOrder(found), func(row dag.Entry, stored []byte) {
		note = append(append(append(note[:0], ofSeen), row[:]...), stored[sha256.Size:]...)
		out.Send(stored[:sha256.Size], note)
	})
}

// keepFirst tells every input row of a digest but the first row which one that is.
func keepFirst(_ context.Context, in dag.Inbox, out dag.Outbox) error {
	var verdict []byte

	for in.NextKey() && in.NextNote() {
		if first := in.Note(); first[0] == ofSeen {
			verdict = append(append(verdict[:0], ofSeen), first[1+dag.EntryBytes:]...)
		} else {
			verdict = append(append(verdict[:0], ofInput), readClaim(first).id...)
		}

		for in.NextNote() {
			if in.Note()[0] == ofInput {
				out.Tell(readClaim(in.Note()).place, verdict)
			}
		}
	}

	return nil
}
