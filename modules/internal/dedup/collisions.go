package dedup

import (
	"context"
	"slices"

	"github.com/rowmill/rowmill/dag"
)

// placesPerNote keeps notes small where very many rows share a band key.
const placesPerNote = 1024

// sendCollisions sends the later rows of each band key to its first row. A row that is alone there sends nothing.
func sendCollisions(_ context.Context, in dag.Inbox, out dag.Outbox) error {
	var first, later []byte

	for in.NextKey() && in.NextNote() {
		first, later = append(first[:0], in.Note()...), later[:0]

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

	return nil
}

// tellSets joins colliding rows into connected sets, and tells each row the place of its set's first row.
func tellSets(_ context.Context, in dag.Inbox, out dag.Outbox) error {
	sets := forest{nodes: map[dag.Place]int{}}

	for in.NextKey() {
		first := sets.node(dag.ReadPlace(in.Key()))

		for in.NextNote() {
			for later := range slices.Chunk(in.Note(), dag.PlaceBytes) {
				sets.join(first, sets.node(dag.ReadPlace(later)))
			}
		}
	}

	var note []byte

	for node, place := range sets.places {
		note = sets.places[sets.root(node)].Append(note[:0])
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
