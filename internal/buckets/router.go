// Package buckets deals vectors into buckets, so that two which are alike meet in one without all pairs being compared.
//
// A vector's home is the bucket of its nearest centre. It also visits each bucket whose border with that one is within
// reach, and meets the vectors that are at home there. The reach is measured on a sample, for the threshold at hand.
package buckets

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/rowmill/rowmill/internal/vectors"
)

// Layout says how vectors are dealt.
type Layout struct {
	Count int

	// Centres has one for each bucket. If it is nil, the vectors take turns for a home and visit every bucket, so that
	// no pair is missed.
	Centres []vectors.Code

	// Reach is a distance on the unit sphere.
	Reach float64
}

// Append appends the layout as bytes.
func (l Layout) Append(dst []byte) []byte {
	dst = binary.LittleEndian.AppendUint32(dst, uint32(l.Count))
	dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(l.Reach))

	return append(dst, slices.Concat(l.Centres...)...)
}

// Read is the inverse of [Layout.Append]. The layout shares the memory of src.
func Read(src []byte) Layout {
	l := Layout{
		Count: int(binary.LittleEndian.Uint32(src)),
		Reach: math.Float64frombits(binary.LittleEndian.Uint64(src[4:])),
	}

	if centres := vectors.Code(src[12:]); len(centres) > 0 {
		l.Centres = slices.Collect(slices.Chunk(centres, len(centres)/l.Count))
	}

	return l
}

// Router follows a layout. It is for one goroutine.
type Router struct {
	count   int
	reach   float64
	centres *vectors.Set

	// apart holds the distance between each two centres, times [vectors.One].
	apart []float32

	turn   int
	scores []int32
	visits []uint32
}

// NewRouter returns a router, which keeps none of the layout's memory.
func NewRouter(l Layout) *Router {
	r := &Router{count: l.Count, reach: l.Reach, centres: vectors.NewSet(l.Centres...)}
	scores := r.score(l.Centres)
	r.apart = make([]float32, len(scores))

	for at, score := range scores {
		a, b := at/r.count, at%r.count
		squared := int64(scores[a*r.count+a]) + int64(scores[b*r.count+b]) - 2*int64(score)
		r.apart[at] = float32(math.Sqrt(float64(max(1, squared)) * vectors.One))
	}

	return r
}

// score returns a row of scores for each code, which are valid until the next call.
func (r *Router) score(codes []vectors.Code) []int32 {
	r.scores = slices.Grow(r.scores[:0], len(codes)*r.count)[:len(codes)*r.count]
	r.centres.Score(codes, 0, func(code, first int, scores []int32) { copy(r.scores[code*r.count+first:], scores) })

	return r.scores
}

// Route tells, for each code in order, its home and the buckets that it visits. Its home is one of them.
func (r *Router) Route(codes []vectors.Code, visit func(code int, home uint32, visits []uint32)) {
	all, everywhere := r.score(codes), r.centres.Len() == 0

	for code := range codes {
		scores := all[code*r.count:][:r.count]

		home := homeOf(scores)
		if everywhere {
			home, r.turn = r.turn%r.count, r.turn+1
		}

		r.visits = r.visits[:0]

		for bucket := range scores {
			if everywhere || r.distance(scores, home, bucket) <= r.reach {
				r.visits = append(r.visits, uint32(bucket))
			}
		}

		visit(code, uint32(home), r.visits)
	}
}

func homeOf(scores []int32) int { return slices.Index(scores, slices.Max(scores)) }

// distance returns how far a vector is from the plane that lies halfway between its home's centre and another.
func (r *Router) distance(scores []int32, home, other int) float64 {
	return float64(int64(scores[home])-int64(scores[other])) / float64(r.apart[home*r.count+other])
}
