package dedup

import (
	"context"
	"slices"

	"github.com/rowmill/rowmill/dag"
)

// placesPerNote keeps notes small where very many rows share a band key.
const placesPerNote = 1024

const (
	// An ask is a band key and the place of its first row.
	askBytes = 8 + dag.PlaceBytes

	// asksKey is no place. Where it comes after all places, the sets are whole by then, and less is held.
	asksKey = "\xffasks"
)

// sendCollisions sends the later rows of each band key to its first row. With `seen`, it also sends every band key
// and its first row to asksKey, many in a note, as the one task that reads them must sort the notes.
func (n near) sendCollisions(_ context.Context, in dag.Inbox, out dag.Outbox) error {
	var first, later, asks []byte

	for in.NextKey() && in.NextNote() {
		first, later = append(first[:0], in.Note()...), later[:0]

		if n.seen != nil {
			if len(asks) == placesPerNote*askBytes {
				out.Send([]byte(asksKey), asks)
				asks = asks[:0]
			}

			asks = append(append(asks, in.Key()...), first...)
		}

		for in.NextNote() {
			if len(later) == placesPerNote*dag.PlaceBytes {
				out.Send(first, later)
				later = later[:0]
			}

			later = append(later, in.Note()...)
		}

		if len(later) > 0 {
			out.Send(first, later)
		}
	}

	if len(asks) > 0 {
		out.Send([]byte(asksKey), asks)
	}

	return nil
}

// tellSets joins colliding rows into connected sets, and tells each row the place of its set's first row. That row
// is also told the seen rows that share a band with any of the set, which may be the row alone. Seen rows join no
// sets, so that no history can make one of them larger.
func (n near) tellSets(ctx context.Context, in dag.Inbox, out dag.Outbox) error {
	sets := forest{nodes: map[dag.Place]int{}}
	found := map[int][]dag.Entry{} // by a node that was a root at the time

	for in.NextKey() {
		if string(in.Key()) == asksKey {
			err := n.seen.Find(ctx, asksIn(in), func(asker dag.Place, row dag.Entry) {
				root := sets.root(sets.node(asker))
				if rows := found[root]; len(rows) == 0 || rows[len(rows)-1] != row {
					found[root] = append(rows, row)
				}
			})
			if err != nil {
				return err
			}

			continue
		}

		first := sets.node(dag.ReadPlace(in.Key()))

		for in.NextNote() {
			for later := range slices.Chunk(in.Note(), dag.PlaceBytes) {
				sets.join(first, sets.node(dag.ReadPlace(later)))
			}
		}
	}

	byRoot := map[int][]dag.Entry{}
	for node, rows := range found {
		byRoot[sets.root(node)] = append(byRoot[sets.root(node)], rows...)
	}

	var note []byte

	// The nodes are in the order in which seen rows were found, which varies.
	for _, place := range slices.Sorted(slices.Values(sets.places)) {
		node := sets.nodes[place]

		note = sets.places[sets.root(node)].Append(note[:0])
		for _, row := range inRowOrder(byRoot[node]) {
			note = append(note, row[:]...)
		}

		out.Tell(place, note)
	}

	return nil
}

// forest is a union-find over rows. The root of a tree is its first row, whatever the order of the joins.
type forest struct {
	nodes   map[dag.Place]int
	places  []dag.Place
	parents []int
}

func (f *forest) node(place dag.Place) int {
	node, known := f.nodes[place]
	if !known {
		node = len(f.places)
		f.nodes[place], f.places, f.parents = node, append(f.places, place), append(f.parents, node)
	}

	return node
}

// root halves the path as it goes.
func (f *forest) root(node int) int {
	for f.parents[node] != node {
		f.parents[node] = f.parents[f.parents[node]]
		node = f.parents[node]
	}

	return node
}

func (f *forest) join(a, b int) {
	if a, b = f.root(a), f.root(b); f.places[a] < f.places[b] {
		f.parents[b] = a
	} else {
		f.parents[a] = b
	}
}
