package cluster

import (
	"cmp"
	"context"
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/vectors"
	"github.com/rowmill/rowmill/modules/internal/rowvector"
)

// All notes of a round go to one key. Those about whole clusters sort first, so that no row's has to be held.
const (
	ofCluster byte = iota
	ofRow
)

// sendMembers finds each row's centre. It sends how many rows of a part each centre has, and for each row its centre,
// how far its score is below the highest, its number in the draw and its place.
func sendMembers(_ context.Context, in dag.Inbox, out dag.Outbox) error {
	var note []byte

	rowvector.Follow(in, func(_, lesson []byte) func(rowvector.Dealt) {
		var centres *vectors.Set

		return func(rows rowvector.Dealt) {
			if centres == nil {
				centres = vectors.NewSet(slices.Collect(slices.Chunk(vectors.Code(lesson), len(rows.Codes[0])))...)
			}

			counted := []byte{ofCluster}

			for row, match := range centres.Nearest(rows.Codes) {
				counted = binary.BigEndian.AppendUint16(counted, uint16(match.Position))

				note = binary.BigEndian.AppendUint16(append(note[:0], ofRow), uint16(match.Position))
				note = binary.BigEndian.AppendUint32(note, uint32(math.MaxInt32-int64(match.Score)))
				note = append(binary.BigEndian.AppendUint64(note, uint64(rows.Ranks[row].Number)), rows.Labels[row]...)
				out.Send(nil, note)
			}

			out.Send(nil, counted)
		}
	})

	return nil
}

// tellPlacings numbers the clusters by size, ranks the rows of each, and tells every row its placing.
func (c *clusterer) tellPlacings(_ context.Context, in dag.Inbox, out dag.Outbox) error {
	var (
		sizes, ranks = map[uint16]int{}, map[uint16]int64{}
		numbers      map[uint16]uint16
		rows         int
		told         []byte
	)

	for more := in.NextKey(); more && in.NextNote(); {
		kind, note := in.Note()[0], in.Note()[1:]
		if kind == ofCluster {
			for centre := range slices.Chunk(note, 2) {
				sizes[binary.BigEndian.Uint16(centre)]++
				rows++
			}

			continue
		}

		if numbers == nil {
			numbers = bySize(sizes)
		}

		centre, score := binary.BigEndian.Uint16(note), math.MaxInt32-int64(binary.BigEndian.Uint32(note[2:]))
		ranks[centre]++

		told = placing{
			cluster: numbers[centre], rank: ranks[centre], score: int32(score), short: len(sizes) < c.wanted(rows),
		}.append(told[:0])
		out.Tell(dag.ReadPlace(note[len(note)-dag.PlaceBytes:]), told)
	}

	return nil
}

// bySize numbers the centres from 1, for the one with the most rows.
func bySize(sizes map[uint16]int) map[uint16]uint16 {
	numbers := map[uint16]uint16{}
	larger := func(a, b uint16) int { return cmp.Or(cmp.Compare(sizes[b], sizes[a]), cmp.Compare(a, b)) }

	for i, centre := range slices.SortedFunc(maps.Keys(sizes), larger) {
		numbers[centre] = uint16(i + 1)
	}

	return numbers
}

// placing is what a row is told. As notes, placings sort by cluster and then by rank.
type placing struct {
	cluster uint16
	rank    int64
	score   int32

	// short says that there are fewer clusters than were wanted.
	short bool
}

const placingBytes = 15

func (p placing) append(note []byte) []byte {
	note = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint16(note, p.cluster), uint64(p.rank))
	if note = binary.BigEndian.AppendUint32(note, uint32(p.score)); p.short {
		return append(note, 1)
	}

	return append(note, 0)
}

func readPlacing(note []byte) placing {
	return placing{
		cluster: binary.BigEndian.Uint16(note),
		rank:    int64(binary.BigEndian.Uint64(note[2:])),
		score:   int32(binary.BigEndian.Uint32(note[10:])),
		short:   note[placingBytes-1] == 1,
	}
}

// similarity has only the places that a score is good for.
func (p placing) similarity() float64 {
	return max(-1, min(1, math.Round(float64(p.score)/vectors.One*1e4)/1e4))
}
