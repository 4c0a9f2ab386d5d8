// Package minhash gives similar texts equal keys.
//
// A signature holds, for each of many permutations of the hashes of grams, the least that a text has. Two texts
// agree in one such lane as often as their Jaccard similarity says. A band is several lanes, and texts that agree
// in a whole band are worth comparing.
package minhash

import (
	"encoding/binary"
	"math"
	"math/rand/v2"

	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/internal/words"
)

//go:generate go run -tags generate ./gen -out avx2_amd64.s

// The numbers of lanes that are worked on at once.
const (
	block     = 32
	wideBlock = 2 * block
)

type (
	lanes     = [block]uint32
	wideLanes = [wideBlock]uint32
)

// kernel is a kind of processor. Each can run the code of those before it.
type kernel int

const (
	portable kernel = iota
	avx2
	avx512
)

// Signer signs texts. It allocates nothing for a text of any length, and is for one goroutine.
type Signer struct {
	ngram    int
	layout   Layout
	kernel   kernel
	splitter *words.Splitter

	// Lane i permutes a hash by multiplying with factors[i], which is odd, and adding offsets[i].
	factors, offsets, minima []uint32

	band []byte
	keys []uint64
}

// New returns a signer of grams of ngram words, which uses AVX2 or AVX-512 where the processor has it.
func New(ngram int, layout Layout) *Signer {
	return newSigner(ngram, layout, widestKernel(), words.NewSplitter())
}

// NewPortable returns a signer that uses no assembly. Its results are those of [New].
func NewPortable(ngram int, layout Layout) *Signer {
	return newSigner(ngram, layout, portable, words.NewPortableSplitter())
}

func newSigner(ngram int, layout Layout, k kernel, splitter *words.Splitter) *Signer {
	padded := (layout.Lanes() + wideBlock - 1) / wideBlock * wideBlock
	s := &Signer{
		ngram: ngram, layout: layout, kernel: k, splitter: splitter,
		factors: make([]uint32, padded), offsets: make([]uint32, padded), minima: make([]uint32, padded),
		band: make([]byte, 4*layout.Rows), keys: make([]uint64, layout.Bands),
	}

	// PCG is a fixed algorithm, so every build draws the same permutations.
	source := rand.NewPCG(1, 2)
	for i := range padded {
		drawn := source.Uint64()
		s.factors[i], s.offsets[i] = uint32(drawn)|1, uint32(drawn>>32)
	}

	return s
}

// Sign returns a text's signature, which is valid until the signer is used again. A text without words has none.
func (s *Signer) Sign(text string) []uint32 {
	for i := range s.minima {
		s.minima[i] = math.MaxUint32
	}

	var signature []uint32

	s.splitter.Grams(text, s.ngram, func(grams []uint64) {
		s.lower(grams)
		signature = s.minima[:s.layout.Lanes()]
	})

	return signature
}

// Keys returns one key for each band of a text's signature, valid until the signer is used again. Texts share keys
// only within one scope. A text without words has none.
func (s *Signer) Keys(text string, scope []byte) []uint64 {
	signature := s.Sign(text)
	if signature == nil {
		return nil
	}

	seed := xxh3.Hash(scope)

	for band := range s.keys {
		for i, least := range signature[band*s.layout.Rows:][:s.layout.Rows] {
			binary.LittleEndian.PutUint32(s.band[4*i:], least)
		}

		s.keys[band] = xxh3.HashSeed(s.band, seed+uint64(band))
	}

	return s.keys
}

// lower brings each lane down to the least of the grams, permuted. It permutes the upper half of a gram's hash.
func (s *Signer) lower(grams []uint64) {
	for at := 0; at < s.layout.Lanes(); at += block {
		minima, factors, offsets := s.minima[at:], s.factors[at:], s.offsets[at:]

		switch s.kernel {
		case avx512:
			lowerAVX512((*wideLanes)(minima), (*wideLanes)(factors), (*wideLanes)(offsets), grams)

			at += wideBlock - block
		case avx2:
			lowerAVX2((*lanes)(minima), (*lanes)(factors), (*lanes)(offsets), grams)
		default:
			lowerPortable((*lanes)(minima), (*lanes)(factors), (*lanes)(offsets), grams)
		}
	}
}

// lowerPortable takes four lanes at a time, whose minima stay in registers.
func lowerPortable(minima, factors, offsets *lanes, grams []uint64) {
	for at := 0; at < block; at += 4 {
		m, f, o := (*[4]uint32)(minima[at:]), (*[4]uint32)(factors[at:]), (*[4]uint32)(offsets[at:])
		m0, m1, m2, m3 := m[0], m[1], m[2], m[3]

		for _, gram := range grams {
			hash := uint32(gram >> 32)
			m0 = min(m0, hash*f[0]+o[0])
			m1 = min(m1, hash*f[1]+o[1])
			m2 = min(m2, hash*f[2]+o[2])
			m3 = min(m3, hash*f[3]+o[3])
		}

		*m = [4]uint32{m0, m1, m2, m3}
	}
}
