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
