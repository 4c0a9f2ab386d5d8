// Package words turns text into the hashes of its words and n-grams.
//
// After NFKC and lower-casing, a word is a run of letters, marks and digits, and each Han, Hiragana or Katakana
// character is a word alone. A text's n-grams are its runs of n words. A shorter text is one gram, and a text
// without words has none. Hashes are the same on every processor.
package words

import (
	"encoding/binary"
	"math/bits"
)

//go:generate go run -tags generate ./gen -out avx2_amd64.s

const (
	// chunk is how many folded bytes are gathered before they are split. Twice that can be, as one more run of
	// ASCII or Han is let in, and the rest of the room is for padding and for writes that overshoot.
	chunk    = 2000
	room     = 4096
	maxWords = room / 2

	// edgeBlock is the number of bytes that are searched for edges at once, and hashBlock the number hashed at once.
	edgeBlock = 64
	hashBlock = 16
)

// Splitter finds words. It works on a few kilobytes at a time, however long the text or one word of it, and is for
// one goroutine.
type Splitter struct {
	avx2, avx512 bool

	// folded is a piece of the text in lower case and NFKC, with zeros between its words.
	folded [room + hashBlock]byte

	// edges holds where each word of folded starts, and then where it ends.
	edges [room]uint16

	// hashes holds the words of folded from MaxGram on. The words before them are kept in front, for grams.
	hashes [MaxGram + maxWords]uint64
	grams  [maxWords]uint64

	// begun is the hash of as much of the first word as is no longer in folded.
	begun uint64

	normalizer normalizer
}

// NewSplitter returns a splitter that uses AVX2 and AVX-512 where the processor has them.
func NewSplitter() *Splitter {
	return &Splitter{avx2: hasAVX2(), avx512: hasAVX512()}
}

// NewPortableSplitter returns a splitter that uses no assembly. Its results are those of [NewSplitter].
func NewPortableSplitter() *Splitter {
	return &Splitter{}
}

// Words calls visit with the hashes of a text's words, in order and some at a time. The slice is never empty, and
// is valid during the call. Bytes that are not UTF-8 separate words.
func (s *Splitter) Words(text string, visit func(hashes []uint64)) {
	s.begun = 0

	filled := s.fold(text, visit)
	s.visitWords(s.findEdges(filled), visit)
}

// drain visits the words that are sure to be whole, and returns how many bytes stay in folded.
func (s *Splitter) drain(filled int, visit func([]uint64)) int {
	edges := s.findEdges(filled)
	if s.folded[filled-1] == 0 {
		s.visitWords(edges, visit)

		return 0
	}

	s.visitWords(edges[:len(edges)-2], visit)

	open := s.folded[edges[len(edges)-2]:filled]
	for ; len(open) > hashBlock; open = open[hashBlock:] {
		s.begun = absorb(s.begun, binary.LittleEndian.Uint64(open), binary.LittleEndian.Uint64(open[8:]))
	}

	return copy(s.folded[:], open)
}

func (s *Splitter) findEdges(filled int) []uint16 {
	// At least one zero follows the last word, so that it has an end.
	padded := s.folded[:(filled/edgeBlock+1)*edgeBlock]
	clear(padded[filled:])

	switch {
	case s.avx512:
		return s.edges[:findEdgesAVX512(s.edges[:], padded)]
	case s.avx2:
		return s.edges[:findEdgesAVX2(s.edges[:], padded)]
	default:
		return s.edges[:findEdgesPortable(&s.edges, padded)]
	}
}

// findEdgesPortable writes every position and keeps those that are edges, as a branch would often be mispredicted.
func findEdgesPortable(edges *[room]uint16, folded []byte) int {
	var count, before uint

	for at, b := range folded {
		inWord := (uint(b) + 0xFF) >> 8
		edges[count%room] = uint16(at)
		count += inWord ^ before
		before = inWord
	}

	return int(count)
}

func (s *Splitter) visitWords(edges []uint16, visit func([]uint64)) {
	if len(edges) == 0 {
		return
	}

	hashes := s.hashes[MaxGram:][:len(edges)/2]
	s.hashWords(hashes)
	visit(hashes)
}

// hashWords hashes the first words of folded. The remainders change nothing, and spare the bounds checks.
func (s *Splitter) hashWords(hashes []uint64) {
	hash := s.begun
	s.begun = 0

	if s.avx2 {
		hashWordsBMI2(hashes, &s.edges[0], &s.folded[0], &firstBytes, hash)

		return
	}

	for i := range hashes {
		from, to := uint(s.edges[uint(2*i)%room]), uint(s.edges[uint(2*i+1)%room])

		for ; to-from > hashBlock; from += hashBlock {
			low, high := s.block(from)
			hash = absorb(hash, low, high)
		}

		// A word has no zero in it, so padding with zeros keeps different words different.
		low, high := s.block(from)
		keep := &firstBytes[(to-from-1)%hashBlock]
		hashes[i], hash = absorb(hash, low&keep[0], high&keep[1]), 0
	}
}

func (s *Splitter) block(at uint) (low, high uint64) {
	block := (*[hashBlock]byte)(s.folded[at%room:])

	return binary.LittleEndian.Uint64(block[:8]), binary.LittleEndian.Uint64(block[8:])
}

// firstBytes holds the masks that keep the first 1 to 16 bytes of a block.
var firstBytes = func() (masks [hashBlock][2]uint64) {
	for i := range masks {
		masks[i] = [2]uint64{1<<(8*(i+1)) - 1, 1<<(8*max(i-7, 0)) - 1}
	}

	return masks
}()

// absorb adds one block to a word's hash. Each constant has a byte that UTF-8 never does, so no text cancels one.
func absorb(hash, low, high uint64) uint64 {
	upper, lower := bits.Mul64(hash^low^0x9C6B_F85D_27A3_E4B1, high^0xD1F9_3A87_6C5E_B24F)

	return upper ^ lower
}
