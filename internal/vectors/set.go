package vectors

import "slices"

//go:generate go run -tags generate ./gen -out avx2_amd64.s

// A set lies in panels of 16 codes: the first pair of numbers of each, then the second pair of each, and so on. One
// pair of a query then meets all 16 at once, and no sum has to be gathered from the lanes of a register.
const (
	panelCodes = 16
	pairBytes  = 4
	stepBytes  = panelCodes * pairBytes

	// A chunk is the panels that stay in the processor's cache while all queries pass over them.
	chunkBytes     = 192 << 10
	mostChunkCodes = 256

	// tileQueries is how many queries share each load of a panel.
	tileQueries = 4
)

// tile holds the scores of some queries with one chunk.
type tile [tileQueries][mostChunkCodes]int32

// Set is a list of codes of one length, laid out to be scored against many others. It is for one goroutine.
type Set struct {
	avx2       bool
	len        int
	codeBytes  int
	chunkCodes int
	chunks     [][]byte
	scores     tile
}

// NewSet returns a set of copies of the codes, which uses AVX2 where the processor has it.
func NewSet(codes ...Code) *Set {
	s := &Set{avx2: hasAVX2()}
	for _, code := range codes {
		s.Add(code)
	}

	return s
}

// NewPortableSet returns a set that gives the same scores without assembly. It is for tests and benchmarks.
func NewPortableSet(codes ...Code) *Set {
	s := NewSet(codes...)
	s.avx2 = false

	return s
}

// Len returns the number of codes.
func (s *Set) Len() int { return s.len }

// Add copies a code to the end of the set.
func (s *Set) Add(code Code) {
	if s.len == 0 {
		s.codeBytes = len(code)
		s.chunkCodes = min(mostChunkCodes, max(1, chunkBytes/(panelCodes*len(code)))*panelCodes)
	}

	s.mustFit(code)

	if s.len%s.chunkCodes == 0 {
		s.chunks = append(s.chunks, nil)
	}

	chunk, panelBytes := &s.chunks[len(s.chunks)-1], panelCodes*len(code)

	if s.len%panelCodes == 0 {
		// Most sets are tiny, so only a second panel brings a whole chunk.
		if s.len > 0 {
			*chunk = slices.Grow(*chunk, s.chunkCodes*len(code)-len(*chunk))
		}

		*chunk = append(*chunk, make([]byte, panelBytes)...)
	}

	lane := (*chunk)[len(*chunk)-panelBytes+s.len%panelCodes*pairBytes:]
	for pair := range len(code) / pairBytes {
		*(*[pairBytes]byte)(lane[pair*stepBytes:]) = [pairBytes]byte(code[pair*pairBytes:])
	}

	s.len++
}

// mustFit keeps the assembly from reading past the end of a code.
func (s *Set) mustFit(code Code) {
	if len(code) != s.codeBytes || len(code)%pairBytes != 0 {
		panic("vectors: the codes differ in length")
	}
}

// Score works out the score of every query with every code from a position on. Visit is given a query's scores with
// consecutive codes, of which first is the position, and must not keep them. For each query, they come in order.
//
// Many queries in one call cost much less than each in its own.
func (s *Set) Score(queries []Code, from int, visit func(query, first int, scores []int32)) {
	for first := from; first < s.len; {
		inChunk := first % s.chunkCodes
		count, skipped := min(s.chunkCodes-inChunk, s.len-first), inChunk%panelCodes
		panels := s.chunks[first/s.chunkCodes][(inChunk-skipped)*s.codeBytes:]

		for query := 0; query < len(queries); {
			for i := range s.fill(queries[query:], panels) {
				visit(query, first, s.scores[i][skipped:][:count])
				query++
			}
		}

		first += count
	}
}

// fill scores the first few queries, and returns how many.
func (s *Set) fill(queries []Code, panels []byte) int {
	if len(queries) >= tileQueries && s.avx2 {
		for _, query := range queries[:tileQueries] {
			s.mustFit(query)
		}

		scoreFourAVX2(&s.scores, &queries[0][0], &queries[1][0], &queries[2][0], &queries[3][0], s.codeBytes, panels)

		return tileQueries
	}

	if s.mustFit(queries[0]); s.avx2 {
		scoreOneAVX2(&s.scores, &queries[0][0], s.codeBytes, panels)
	} else {
		scorePortable(s.scores[0][:], queries[0], panels)
	}

	return 1
}

// Find visits each pair of a query and a code, from a position on, whose score is least or more.
func (s *Set) Find(queries []Code, from int, least int32, visit func(query, position int)) {
	s.Score(queries, from, func(query, first int, scores []int32) {
		for i := nextAtLeast(scores, 0, least); i < len(scores); i = nextAtLeast(scores, i+1, least) {
			visit(query, first+i)
		}
	})
}

func nextAtLeast(scores []int32, from int, least int32) int {
	for i, score := range scores[from:] {
		if score >= least {
			return from + i
		}
	}

	return len(scores)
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
