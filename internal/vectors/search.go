package vectors

import (
	"iter"
	"math"
	"math/bits"
	"slices"
)

// pass is some queries that go over the panels of one chunk together.
type pass struct {
	// queries are four or one, and query is the number of the first.
	queries []Code
	query   int

	// position is that of the first code in the panels.
	panels   []byte
	position int
}

// passes covers every query, and every panel that has a code from a position on.
func (s *Set) passes(queries []Code, from int) iter.Seq[pass] {
	return func(yield func(pass) bool) {
		if from >= s.len {
			return
		}

		for _, query := range queries {
			s.mustFit(query)
		}

		for position := from - from%panelCodes; position < s.len; position += s.chunkCodes - position%s.chunkCodes {
			p := pass{panels: s.chunks[position/s.chunkCodes][position%s.chunkCodes*s.codeBytes:], position: position}

			for ; p.query < len(queries); p.query += len(p.queries) {
				if p.queries = queries[p.query:][:1]; s.avx2 && len(queries)-p.query >= tileQueries {
					p.queries = queries[p.query:][:tileQueries]
				}

				if !yield(p) {
					return
				}
			}
		}
	}
}

// Score works out the score of every query with every code from a position on. Visit is given a query's scores with
// consecutive codes, of which first is the position, and must not keep them. For each query, they come in order.
//
// Many queries in one call cost much less than each in its own.
func (s *Set) Score(queries []Code, from int, visit func(query, first int, scores []int32)) {
	for p := range s.passes(queries, from) {
		s.score(p, from, visit)
	}
}

func (s *Set) score(p pass, from int, visit func(query, first int, scores []int32)) {
	switch q := p.queries; {
	case len(q) == tileQueries:
		scoreFourAVX2(&s.scores, &q[0][0], &q[1][0], &q[2][0], &q[3][0], s.codeBytes, p.panels)
	case s.avx2:
		scoreOneAVX2(&s.scores, &q[0][0], s.codeBytes, p.panels)
	default:
		scorePortable(s.scores[0][:], q[0], p.panels)
	}

	first, end := max(from, p.position), min(s.len, p.position+len(p.panels)/s.codeBytes)
	for i := range p.queries {
		visit(p.query+i, first, s.scores[i][first-p.position:end-p.position])
	}
}

// Find visits each pair of a query and a code, from a position on, whose score is least or more. For each query, they
// come in order.
//
// Most pairs are too far apart after a few of their numbers, so the higher the least score, the less it costs.
func (s *Set) Find(queries []Code, from int, least int32, visit func(query, position int)) {
	limit, panelBytes := farthest(least, s.codeBytes/2), panelCodes*s.codeBytes

	sift := func(query, first int, scores []int32) {
		for i, score := range scores {
			if score >= least {
				visit(query, first+i)
			}
		}
	}

	for p := range s.passes(queries, from) {
		for near := s.near(p, limit); near != 0; near &= near - 1 {
			at, one := bits.TrailingZeros32(near), p
			one.panels, one.position = p.panels[at*panelBytes:][:panelBytes], p.position+at*panelCodes
			s.score(one, from, sift)
		}
	}
}

// near returns a bit for each panel. It is set at least where a code's squared distance from a query is within a limit.
func (s *Set) near(p pass, limit int64) uint32 {
	switch q, cut := p.queries, uint32(min(limit, math.MaxUint32)); {
	case len(q) == tileQueries:
		return nearFourAVX2(cut, &q[0][0], &q[1][0], &q[2][0], &q[3][0], s.codeBytes, p.panels)
	case s.avx2:
		return nearOneAVX2(cut, &q[0][0], s.codeBytes, p.panels)
	default:
		return nearPortable(limit, q[0], p.panels)
	}
}

// Match is a code of a set, and its score with a query.
type Match struct {
	Position int
	Score    int32
}

// Nearest returns each query's best match, and the first among equals. The set must not be empty.
func (s *Set) Nearest(queries []Code) []Match {
	const queriesPerPass = 256

	matches := make([]Match, len(queries))

	for start := 0; start < len(queries); start += queriesPerPass {
		s.Score(queries[start:min(start+queriesPerPass, len(queries))], 0, func(query, first int, scores []int32) {
			if best := slices.Max(scores); first == 0 || best > matches[start+query].Score {
				matches[start+query] = Match{Position: first + slices.Index(scores, best), Score: best}
			}
		})
	}

	return matches
}
