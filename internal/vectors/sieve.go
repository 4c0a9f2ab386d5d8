package vectors

import "slices"

// Offer is a vector that would like to be kept.
type Offer struct {
	Vector Packed

	// Visits are the buckets whose kept vectors it is compared with. Home is the one that it is kept in, if it is
	// among them. Otherwise nothing is compared with it later.
	Visits []uint32
	Home   uint32
}

// Verdict is what became of an [Offer].
type Verdict struct {
	// Like is the number of the first kept vector that it is like, counting kept ones from 0, or -1 if it is kept.
	Like   int
	Cosine float64
}

// Sieve keeps each vector that is not like one which it has kept before. It is for one goroutine.
type Sieve struct {
	threshold float64
	kept      []Packed
	buckets   map[uint32]*bucket

	offered, other []float64
}

type bucket struct {
	codes   *Set
	numbers []int

	// settled is how many codes it had before the offers at hand.
	settled int
}

// NewSieve returns a sieve for which two vectors are alike if their [Cosine] is the threshold or more.
func NewSieve(threshold float64) *Sieve {
	return &Sieve{threshold: threshold, buckets: map[uint32]*bucket{}}
}

// Sift takes the offers in order, and keeps none of their memory. It is fastest with a few hundred in each call, but
// the verdicts do not depend on that.
func (s *Sieve) Sift(offers []Offer) []Verdict {
	verdicts, codes, visitors := make([]Verdict, len(offers)), make([]Code, len(offers)), map[*bucket][]int{}

	for i, offer := range offers {
		s.offered = offer.Vector.Unpack(s.offered)
		verdicts[i].Like, codes[i] = -1, Encode(nil, s.offered)

		for _, visit := range offer.Visits {
			b := s.bucket(visit)
			visitors[b] = append(visitors[b], i)
		}
	}

	least := LeastScore(s.threshold, len(s.offered))

	// All meet the vectors that were kept before at once, and then each meets those that have been kept since.
	for b, visitors := range visitors {
		queries := make([]Code, len(visitors))
		for query, i := range visitors {
			queries[query] = codes[i]
		}

		b.settled = b.codes.Len()
		b.codes.Find(queries, 0, least, func(query, position int) {
			s.check(offers[visitors[query]].Vector, b.numbers[position], &verdicts[visitors[query]])
		})
	}

	for i, offer := range offers {
		for _, visit := range offer.Visits {
			b := s.buckets[visit]
			b.codes.Find(codes[i:i+1], b.settled, least, func(_, position int) {
				s.check(offer.Vector, b.numbers[position], &verdicts[i])
			})
		}

		if verdicts[i].Like < 0 {
			s.keep(offer, codes[i])
		}
	}

	return verdicts
}

func (s *Sieve) bucket(number uint32) *bucket {
	if s.buckets[number] == nil {
		s.buckets[number] = &bucket{codes: NewSet()}
	}

	return s.buckets[number]
}

// check makes a kept vector the verdict if it is truly alike, and comes before the verdict so far.
func (s *Sieve) check(vector Packed, kept int, verdict *Verdict) {
	if 0 <= verdict.Like && verdict.Like < kept {
		return
	}

	s.offered, s.other = vector.Unpack(s.offered), s.kept[kept].Unpack(s.other)

	if cosine := Cosine(s.offered, s.other); cosine >= s.threshold {
		*verdict = Verdict{Like: kept, Cosine: cosine}
	}
}

func (s *Sieve) keep(offer Offer, code Code) {
	if !slices.Contains(offer.Visits, offer.Home) {
		s.kept = append(s.kept, nil)

		return
	}

	home := s.buckets[offer.Home]
	home.codes.Add(code)
	home.numbers, s.kept = append(home.numbers, len(s.kept)), append(s.kept, slices.Clone(offer.Vector))
}
