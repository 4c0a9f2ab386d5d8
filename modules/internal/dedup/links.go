package dedup

import (
	"context"
	"encoding/binary"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/buckets"
	"github.com/rowmill/rowmill/internal/vectors"
	"github.com/rowmill/rowmill/modules/internal/rowvector"
)

// A visit is the number of a bucket, with its lowest bit added to say whether that is the row's home.
const visitBytes = 4

func appendVisit(dst []byte, bucket uint32, home bool) []byte {
	if bucket <<= 1; home {
		bucket++
	}

	return binary.LittleEndian.AppendUint32(dst, bucket)
}

func readVisit(src []byte) (bucket uint32, home bool) {
	visit := binary.LittleEndian.Uint32(src)

	return visit >> 1, visit&1 == 1
}

// sendToBuckets sends to each bucket that a row visits its claim, its code, the size of that, and the visit.
func sendToBuckets(_ context.Context, in dag.Inbox, out dag.Outbox) error {
	var key, note []byte

	rowvector.Follow(in, func(scope, layout []byte) func(rowvector.Dealt) {
		router := buckets.NewRouter(buckets.Read(layout))

		return func(rows rowvector.Dealt) {
			router.Route(rows.Codes, func(row int, home uint32, visits []uint32) {
				note = append(append(note[:0], rows.Labels[row]...), rows.Codes[row]...)
				note = binary.LittleEndian.AppendUint32(note, uint32(len(rows.Codes[row])))

				for _, bucket := range visits {
					key = append(binary.BigEndian.AppendUint32(key[:0], bucket), scope...)
					note = appendVisit(note, bucket, bucket == home)
					out.Send(key, note)
					note = note[:len(note)-visitBytes]
				}
			})
		}
	})

	return nil
}

// visitor is a row in a bucket. It shares the note's memory.
type visitor struct {
	place  dag.Place
	code   vectors.Code
	bucket uint32
	home   bool
}

func readVisitor(note []byte) (v visitor) {
	end := len(note) - 4 - visitBytes
	codeAt := end - int(binary.LittleEndian.Uint32(note[end:]))

	v.place, v.code = readClaim(note[:codeAt]).place, note[codeAt:end]
	v.bucket, v.home = readVisit(note[end+4:])

	return v
}

// sendLinks goes through each bucket in keep order. A row that is close to an earlier one at home there is linked to
// it. A link is sent to a row's place, and holds the place of another row of its set and the visit.
func (s semantic) sendLinks(_ context.Context, in dag.Inbox, out dag.Outbox) error {
	var (
		block    rowvector.Block
		visitors []visitor
	)

	for in.NextKey() {
		l := &linker{out: out, threshold: s.threshold, codes: vectors.NewSet(), sets: forest{nodes: map[dag.Place]int{}}}

		for block.Fill(in) {
			visitors = visitors[:0]
			for _, note := range block.Notes {
				visitors = append(visitors, readVisitor(note))
			}

			l.meet(visitors)
		}

		l.end()
	}

	return nil
}

// linker does the work on one bucket. It holds only the rows that are at home there, each a node of the same number as
// its code.
type linker struct {
	out       dag.Outbox
	threshold float64
	bucket    uint32

	codes  *vectors.Set
	sets   forest
	linked []bool

	// closePairs counts those found so far.
	closePairs int

	key, note []byte
}

// crowded reports that the close pairs grow with the square of the rows. The whole bucket is then made one set without
// comparing further, which loses nothing: a set's rows meet only those that are kept, and a crowd keeps few.
func (l *linker) crowded() bool {
	const pairsPerRow, spareRows = 256, 256

	return l.closePairs > pairsPerRow*(l.codes.Len()+spareRows)
}

func (l *linker) meet(visitors []visitor) {
	if l.bucket = visitors[0].bucket; l.crowded() {
		for _, v := range visitors {
			l.link(v.place, v.home, 0)
		}

		return
	}

	// Each row has so many rows at home before it, and a node of its set once it is close to any of them.
	codes, earlier, node := make([]vectors.Code, len(visitors)), make([]int, len(visitors)), make([]int, len(visitors))

	for i, v := range visitors {
		if codes[i], earlier[i], node[i] = v.code, l.codes.Len(), -1; v.home {
			l.codes.Add(v.code)
			node[i], l.linked = l.sets.node(v.place), append(l.linked, false)
		}
	}

	l.codes.Find(codes, 0, vectors.LeastScore(l.threshold, codes[0].Len()), func(i, other int) {
		if other >= earlier[i] {
			return
		}

		if node[i] < 0 {
			node[i] = other
			l.link(visitors[i].place, false, other)
		}

		l.sets.join(node[i], other)
		l.linked[node[i]], l.linked[other] = true, true
		l.closePairs++
	})
}

// end links the rows that are at home.
func (l *linker) end() {
	for node, place := range l.sets.places {
		if l.crowded() {
			l.link(place, true, 0)
		} else if l.linked[node] {
			l.link(place, true, l.sets.root(node))
		}
	}
}

func (l *linker) link(row dag.Place, home bool, node int) {
	l.key, l.note = row.Append(l.key[:0]), appendVisit(l.sets.places[node].Append(l.note[:0]), l.bucket, home)
	l.out.Send(l.key, l.note)
}

// tellLinked joins linked rows into connected sets. It tells each row ofLinked, the place of its set's first row, and
// the visits at which it was linked.
func tellLinked(_ context.Context, in dag.Inbox, out dag.Outbox) error {
	type linked struct{ node, visitsEnd int }

	var (
		sets   = forest{nodes: map[dag.Place]int{}}
		rows   []linked
		visits []byte
	)

	for in.NextKey() {
		node := sets.node(dag.ReadPlace(in.Key()))

		for in.NextNote() {
			sets.join(node, sets.node(dag.ReadPlace(in.Note())))
			visits = append(visits, in.Note()[dag.PlaceBytes:]...)
		}

		rows = append(rows, linked{node, len(visits)})
	}

	var note []byte

	start := 0

	for _, row := range rows {
		note = sets.places[sets.root(row.node)].Append(append(note[:0], ofLinked))
		note = append(note, visits[start:row.visitsEnd]...)
		out.Tell(sets.places[row.node], note)
		start = row.visitsEnd
	}

	return nil
}
