package recall

import (
	"cmp"
	"math"
	"slices"
	"sync"
)

// The bounds of a search, which make its time independent of the number of cases.
const (
	// mostPostings are read, starting with those of the rarest terms.
	mostPostings = 16 << 10

	// mostCandidates, the best by those postings, are then scored in full.
	mostCandidates = 512
)

// probe is a query in the terms of one lexicon.
type probe struct {
	// rarest holds the numbers of the terms that the lexicon knows, the rarest first, and sorted holds them in order.
	rarest, sorted []uint32

	// own is what the query would earn if it were one of the texts.
	own earned
}

func (l *lexicon) probe(terms []term, length int) (p probe) {
	holders := func(t term) int {
		if number, known := l.numbers[t.hash]; known {
			return len(l.postings[number])
		}

		return 0
	}

	terms = slices.Clone(terms)
	slices.SortStableFunc(terms, func(x, y term) int { return holders(x) - holders(y) })

	for _, t := range terms {
		p.own.add(l.points(holders(t), t.times, length), t.times, fillerHashes()[t.hash])

		if number, known := l.numbers[t.hash]; known {
			p.rarest = append(p.rarest, number)
		}
	}

	p.sorted = slices.Sorted(slices.Values(p.rarest))

	return p
}

func (l *lexicon) compare(p *probe, text uint32) overlap {
	var shared, own earned

	wanted := p.sorted

	for _, e := range l.texts[text] {
		for len(wanted) > 0 && wanted[0] < e.number {
			wanted = wanted[1:]
		}

		if own.add(e.points, e.times, l.filler[e.number]); len(wanted) > 0 && wanted[0] == e.number {
			shared.add(e.points, e.times, l.filler[e.number])
		}
	}

	return overlap{p.own, own, shared}
}

// tally holds the points of each text during a search, and is all zeros between searches.
type tally struct {
	points  []uint32
	touched []uint32
}

// searcher is a lexicon that many goroutines can search.
type searcher struct {
	lexicon

	tallies sync.Pool
}

// candidates returns the texts that are worth scoring. Any other has fewer points than the bound, or has no more and
// comes later among equals. The bound is 0 if no other has any.
func (s *searcher) candidates(p *probe) (texts []uint32, bound uint32) {
	t, ok := s.tallies.Get().(*tally)
	if !ok {
		t = &tally{points: make([]uint32, len(s.texts))}
	}
	defer s.tallies.Put(t)

	left, unread := mostPostings, uint32(0)

	for _, number := range p.rarest {
		list := s.postings[number]
		if len(list) > left {
			unread += uint32(list[left].points)
			list = list[:left]
		}

		left -= len(list)
		t.add(list)
	}

	var best shortlist

	for _, text := range t.touched {
		best.offer(text, t.points[text])
		t.points[text] = 0
	}

	t.touched = t.touched[:0]
	texts, passedOver := best.close()

	if unread == 0 {
		return texts, passedOver
	}

	return texts, passedOver + unread + 1
}

func (t *tally) add(list []entry) {
	for _, e := range list {
		if t.points[e.number] == 0 {
			t.touched = append(t.touched, e.number)
		}

		t.points[e.number] += uint32(e.points)
	}
}

// shortlist keeps the mostCandidates texts with the most points, and among equals those with the lowest numbers.
type shortlist struct {
	// A key is the points, and then the complement of the number.
	keys []uint64

	// floor is the greatest key that was let go.
	floor uint64
}

func (s *shortlist) offer(text, points uint32) {
	if key := uint64(points)<<32 | uint64(math.MaxUint32-text); key > s.floor {
		if s.keys = append(s.keys, key); len(s.keys) == 2*mostCandidates {
			s.trim()
		}
	}
}

func (s *shortlist) trim() {
	if extra := len(s.keys) - mostCandidates; extra > 0 {
		slices.Sort(s.keys)
		s.floor = s.keys[extra-1]
		s.keys = slices.Delete(s.keys, 0, extra)
	}
}

// close returns the texts that were kept, and the most points of any that was not.
func (s *shortlist) close() (texts []uint32, passedOver uint32) {
	s.trim()

	for _, key := range s.keys {
		texts = append(texts, math.MaxUint32-uint32(key))
	}

	return texts, uint32(s.floor >> 32)
}

// hit is a group of cases that a search has found.
type hit struct {
	number, points uint32

	// wording is the score without the fingerprint, and so the same however far the asker's run has come.
	score, wording float64
	alike          bool
}

// found is the result of a search.
type found struct {
	// hits has the best first.
	hits []hit

	// bound is as in [searcher.candidates]. A search by vector that passed anything over has the greatest.
	bound uint32
}

// search ranks the groups by a query's terms, and by its direction unless that is nil. The kind is its text's.
func (s *shelf) search(p *probe, kind string, toward direction) found {
	numbers, bound := s.words.candidates(p)

	if toward != nil {
		near, all := s.cells.candidates(toward, s.groups)
		if numbers = slices.Compact(slices.Sorted(slices.Values(append(numbers, near...)))); !all || bound > 0 {
			bound = math.MaxUint32
		}
	}

	hits := make([]hit, 0, len(numbers))

	for _, number := range numbers {
		g, o := s.groups[number], s.words.compare(p, number)
		h := hit{number, o.shared.all, o.score(), o.wording(), o.alike(kind != "" && g.kind != "" && kind != g.kind)}

		if toward != nil && g.direction != nil {
			cosine := max(0, toward.cosine(g.direction))
			h.score, h.wording, h.alike = (h.score+cosine)/2, (h.wording+cosine)/2, h.alike || cosine >= alikeCosine
		}

		if h.score > 0 {
			hits = append(hits, h)
		}
	}

	slices.SortFunc(hits, func(x, y hit) int {
		return cmp.Or(cmp.Compare(y.score, x.score), cmp.Compare(x.number, y.number))
	})

	return found{hits, bound}
}
