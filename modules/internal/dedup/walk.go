package dedup

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/jaccard"
	"github.com/rowmill/rowmill/internal/services"
	"github.com/rowmill/rowmill/internal/shuffle"
)

// walkSets goes through each set in keep order, and tells each row that is like a kept one its verdict.
func (n near) walkSets(ctx context.Context, in dag.Inbox, out dag.Outbox) (err error) {
	var waiting waitingSets

	w := &walk{threshold: n.threshold, out: out}
	w.room, w.scratch = in.(services.Inbox).Room()

	for err == nil && in.NextKey() && in.NextNote() {
		if in.Note()[0] != ofSeen {
			err = w.through(ctx, notesFromHere(in))
		} else if waiting.add(in); waiting.full() {
			err = n.settle(ctx, &waiting, w)
		}
	}

	if err != nil {
		return err
	}

	return n.settle(ctx, &waiting, w)
}

// notesFromHere yields the note that the inbox is on, and the key's others.
func notesFromHere(in dag.Inbox) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for more := true; more && yield(in.Note()); {
			more = in.NextNote()
		}
	}
}

// walk keeps the first of each kind among the rows of a set.
type walk struct {
	threshold float64
	out       dag.Outbox
	room      int64
	scratch   string

	// These hold the kept rows.
	sieve   *jaccard.Sieve
	keptIDs []string
	idBytes int

	grams   []uint64
	verdict []byte
}

// through takes a set's claims in laps. Once the kept rows fill the room, the later rows are only held against them,
// and those that are like none wait on disk for the next lap. Each row thus still meets the kept ones in order.
func (w *walk) through(ctx context.Context, claims iter.Seq[[]byte]) error {
	left, err := w.lap(ctx, claims)

	for left != nil && err == nil {
		last, cursor := left, left.Sorted()

		left, err = w.lap(ctx, cursor.Values())
		err = errors.Join(err, cursor.Err(), last.Close())
	}

	if left != nil {
		err = errors.Join(err, left.Close())
	}

	return err
}

// lap returns the claims that must wait, or nil. The caller must Close them.
func (w *walk) lap(ctx context.Context, claims iter.Seq[[]byte]) (left *shuffle.Sorter, err error) {
	const waitingShare = 16

	w.begin()

	for note := range claims {
		row := readClaim(note)
		w.grams = readGrams(w.grams, row.body)

		if left == nil && w.full() {
			left = shuffle.NewSorter(w.scratch, w.room/waitingShare)
		}

		if left == nil {
			w.offer(row.place, row.id, w.grams)
		} else if match, found := w.sieve.Find(w.grams); found {
			w.drop(row.place, match)
		} else {
			err = left.Add(nil, note)
		}

		if err = cmp.Or(err, ctx.Err()); err != nil {
			break
		}
	}

	return left, err
}

// begin forgets the kept rows.
func (w *walk) begin() {
	w.sieve, w.keptIDs, w.idBytes = jaccard.NewSieve(w.threshold), nil, 0
}

func (w *walk) full() bool {
	return len(w.keptIDs) > 0 && int64(w.sieve.Bytes()+w.idBytes) >= w.room
}

func (w *walk) offer(place dag.Place, id []byte, grams []uint64) {
	const stringBytes = 24

	if match, found := w.sieve.Offer(grams); found {
		w.drop(place, match)
	} else {
		w.keptIDs, w.idBytes = append(w.keptIDs, string(id)), w.idBytes+len(id)+stringBytes
	}
}

func (w *walk) drop(place dag.Place, match jaccard.Match) {
	w.verdict = append(appendVerdict(w.verdict[:0], ofInput, match.Similarity), w.keptIDs[match.Kept]...)
	w.out.Tell(place, w.verdict)
}
