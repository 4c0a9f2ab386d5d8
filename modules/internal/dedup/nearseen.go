package dedup

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/jaccard"
	"github.com/rowmill/rowmill/internal/minhash"
	"github.com/rowmill/rowmill/internal/words"
)

// waitingBytes is about how much of small sets is held, so that their seen rows can be read together.
const waitingBytes = 4 << 20

// enterBands indexes each seen row by its band keys. Its note has all that it takes to compare the row, so that its
// text is never read again: the digest of `within`, the length of the id, the id, and the hashes of the grams.
func (n near) enterBands(rows seenBatch, add func(keys []uint64, note []byte)) {
	var (
		scope, note []byte
		grams       []uint64
	)

	signer, splitter := minhash.New(n.ngram, n.layout), words.NewSplitter()

	for row := range rows.ids.Len() {
		text, ok := rows.text(row)
		if !ok || rows.abridged(row) {
			continue
		}

		if grams = splitter.GramSet(grams, text, n.ngram); len(grams) == 0 {
			continue
		}

		scope = rows.within(scope[:0], row)
		digest, id := sha256.Sum256(scope), rows.ids.Value(row)

		note = binary.LittleEndian.AppendUint32(append(note[:0], digest[:]...), uint32(len(id)))
		note = appendGrams(append(note, id...), grams)
		add(signer.Keys(text, scope), note)
	}
}

// readStored shares the note's memory.
func readStored(note []byte) (within [sha256.Size]byte, id, grams []byte) {
	length, rest := binary.LittleEndian.Uint32(note[sha256.Size:]), note[sha256.Size+4:]

	return [sha256.Size]byte(note), rest[:length], rest[length:]
}

// waitingSets are sets whose seen rows have yet to be read. The input's rows are held and the seen ones pass by, and
// not the other way round, so that the grams in memory do not grow with the seen dataset.
type waitingSets struct {
	sets  []*heldSet
	bytes int

	meetings []meeting
}

// meeting is a seen row, and a set that it shares a band with.
type meeting struct {
	row dag.Entry
	set int
}

// heldSet is the rows of a set, in keep order. The grams of a row that is dropped are nil.
type heldSet struct {
	within [sha256.Size]byte
	places []dag.Place
	ids    [][]byte
	grams  [][]uint64
	pool   *jaccard.Pool
}

// add takes the set whose first note, which lists its seen rows, the inbox is on.
func (w *waitingSets) add(in dag.Inbox) {
	set := &heldSet{within: sha256.Sum256(in.Key()[dag.PlaceBytes:])}

	for row := range slices.Chunk(in.Note()[1:], dag.EntryBytes) {
		w.meetings = append(w.meetings, meeting{row: dag.Entry(row), set: len(w.sets)})
	}

	w.sets, w.bytes = append(w.sets, set), w.bytes+len(in.Note())

	for in.NextNote() {
		row := readClaim(in.Note())
		set.places, set.ids = append(set.places, row.place), append(set.ids, bytes.Clone(row.id))
		set.grams, w.bytes = append(set.grams, readGrams(nil, row.body)), w.bytes+len(in.Note())
	}
}

func (w *waitingSets) full() bool { return w.bytes >= waitingBytes }

// settle drops each waiting row for the first seen row that it is like, and then walks what is left of each set.
func (n near) settle(ctx context.Context, waiting *waitingSets, left *walk) error {
	if len(waiting.sets) == 0 {
		return nil
	}

	if err := n.dropSeen(ctx, waiting, left.out); err != nil {
		return err
	}

	for _, set := range waiting.sets {
		left.begin()

		set.pool = nil

		for row := 0; row < len(set.grams) && ctx.Err() == nil; row++ {
			if set.grams[row] != nil {
				left.offer(set.places[row], set.ids[row], set.grams[row])
				set.grams[row] = nil
			}
		}
	}

	*waiting = waitingSets{}

	return ctx.Err()
}

func (n near) dropSeen(ctx context.Context, waiting *waitingSets, out dag.Outbox) error {
	var (
		grams   []uint64
		verdict []byte
	)

	for _, set := range waiting.sets {
		set.pool = jaccard.NewPool(n.threshold, set.grams)
	}

	meetings, rows := waiting.meetings, make([]dag.Entry, len(waiting.meetings))
	slices.SortStableFunc(meetings, func(a, b meeting) int { return bytes.Compare(a.row[:], b.row[:]) })

	for i := range meetings {
		rows[i] = meetings[i].row
	}

	return n.seen.Load(ctx, slices.Compact(rows), func(seenRow dag.Entry, stored []byte) {
		within, id, hashes := readStored(stored)
		grams = readGrams(grams, hashes)

		for ; len(meetings) > 0 && meetings[0].row == seenRow; meetings = meetings[1:] {
			set := waiting.sets[meetings[0].set]
			if set.within != within {
				continue
			}

			set.pool.Take(grams, func(row int, similarity float64) {
				verdict, set.grams[row] = append(appendVerdict(verdict[:0], ofSeen, similarity), id...), nil
				out.Tell(set.places[row], verdict)
			})
		}
	})
}
