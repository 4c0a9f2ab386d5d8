package dedup

import (
	"context"
	"encoding/binary"
	"iter"
	"slices"

	"github.com/rowmill/rowmill/dag"
)

// The notes to connect are lists of pairs. A link is the first row of a band key and a later one, and an ask is a band
// key and its first row. Asks come last, when the sets are whole and less must be held.
const (
	linksKey, asksKey = "1 links", "2 asks"

	pairBytes    = 16
	pairsPerNote = 1024
)

// pairSender sends pairs to a key, many in a note.
type pairSender struct {
	out       dag.Outbox
	key, note []byte
}

func (p *pairSender) add(a uint64, b dag.Place) {
	if p.note = b.Append(binary.BigEndian.AppendUint64(p.note, a)); len(p.note) == pairsPerNote*pairBytes {
		p.flush()
	}
}

func (p *pairSender) flush() {
	if len(p.note) > 0 {
		p.out.Send(p.key, p.note)
		p.note = p.note[:0]
	}
}

// pairsIn yields the pairs in the notes of a key.
func pairsIn(in dag.Inbox) iter.Seq2[uint64, dag.Place] {
	return func(yield func(uint64, dag.Place) bool) {
		for in.NextNote() {
			for pair := range slices.Chunk(in.Note(), pairBytes) {
				if !yield(binary.BigEndian.Uint64(pair), dag.ReadPlace(pair[8:])) {
					return
				}
			}
		}
	}
}

// sendCollisions links the later rows of each band key to its first row. With `seen`, it also asks for every band key.
func (n near) sendCollisions(_ context.Context, in dag.Inbox, out dag.Outbox) error {
	var (
		firsts firstRows
		keys   []bandKey
	)

	links, asks := pairSender{out: out, key: []byte(linksKey)}, pairSender{out: out, key: []byte(asksKey)}

	for in.NextKey() {
		for in.NextNote() {
			keys = readBands(keys, in.Note())
			firsts.prepare(keys)

			for _, key := range keys {
				if first, taken := firsts.claim(key.band, key.row); taken {
					links.add(uint64(first), key.row)
				} else if n.seen != nil {
					asks.add(key.band, key.row)
				}
			}
		}

		firsts.reset()
		links.flush()
		asks.flush()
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
			err := n.seen.Find(ctx, pairsIn(in), func(asker dag.Place, row dag.Entry) {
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

		for first, later := range pairsIn(in) {
			sets.join(sets.node(dag.Place(first)), sets.node(later))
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
