package bpe

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/rowmill/rowmill/internal/tape"
)

// merge is a rank in the upper half and the resulting id in the lower, so that the least merge is the first to make.
type merge uint64

const noMerge merge = math.MaxUint64

func (m merge) rank() uint64  { return uint64(m >> 32) }
func (m merge) result() int32 { return int32(m) }

// merges is a hash table from pairs of ids, with linear probing.
type merges struct {
	slots []mergeSlot
	shift uint8

	// Most pairs that are looked for have no merge. For each slot, this has a bit for each pair whose search starts
	// there, and it fits the processor's cache where the slots do not.
	filter []uint8

	// dense holds the merges of the first ids, which in a byte-level vocabulary are the bytes that every piece starts as.
	dense *[denseIDs * denseIDs]merge
}

const denseIDs = 256

type mergeSlot struct {
	pair  uint64 // never 0, but in an empty slot
	merge merge
}

// golden is 2⁶⁴ over the golden ratio. Multiplying by it stirs a key into the upper bits.
const golden = 0x9e3779b97f4a7c15

// hash returns a pair's key, the slot where its search starts, and its bit in the filter.
func (m *merges) hash(left, right int32) (pair, home uint64, bit uint8) {
	pair = uint64(left+1)<<32 | uint64(right)
	upper := pair * golden >> ((m.shift - 3) & 63)

	return pair, upper / 8, 1 << (upper % 8)
}

// probe returns the slot that holds a pair, or else the empty one that would.
func (m *merges) probe(pair, home uint64) *mergeSlot {
	for at := home; ; at++ {
		if place := &m.slots[at&uint64(len(m.slots)-1)]; place.pair == pair || place.pair == 0 {
			return place
		}
	}
}

func (m *merges) find(left, right int32) merge {
	if uint32(left|right) < denseIDs {
		return m.dense[uint16(left*denseIDs+right)]
	}

	return m.search(left, right)
}

func (m *merges) search(left, right int32) merge {
	if pair, home, bit := m.hash(left, right); m.filter[home]&bit != 0 {
		if place := m.probe(pair, home); place.pair != 0 {
			return place.merge
		}
	}

	return noMerge
}

// rule says that two tokens make a third.
type rule struct{ left, right, result int32 }

// newMerges ranks rules by their order. Of two for one pair the later counts, as in the library.
func newMerges(rules []rule) merges {
	size := tableSize(len(rules))
	m := merges{
		slots: make([]mergeSlot, size), shift: uint8(bits.LeadingZeros64(uint64(size - 1))), filter: make([]uint8, size),
		dense: new([denseIDs * denseIDs]merge),
	}

	for rank, r := range rules {
		pair, home, bit := m.hash(r.left, r.right)
		*m.probe(pair, home) = mergeSlot{pair, merge(rank)<<32 | merge(r.result)}
		m.filter[home] |= bit
	}

	for pair := range int32(len(m.dense)) {
		m.dense[pair] = m.search(pair/denseIDs, pair%denseIDs)
	}

	return m
}

func (v *vocabulary) readRules(list tape.Value) ([]rule, error) {
	if list.Kind() != tape.Array {
		return nil, errors.New("merges must be an array")
	}

	var (
		rules  = make([]rule, 0, count(list))
		last   rule
		joined []byte
	)

	for item := range list.Items() {
		if bytes.HasPrefix(item.Raw(), []byte(`"#version`)) {
			continue
		}

		var cut int
		if joined, cut = appendPair(joined[:0], item); cut < 0 {
			return nil, fmt.Errorf("merge %d must be two tokens, in an array or with a space between them", len(rules)+1)
		}

		left, right := joined[:cut], joined[cut:]

		last = rule{v.id(left), v.id(right), v.idNear(joined, last.result)}
		if min(last.left, last.right, last.result) < 0 {
			return nil, fmt.Errorf("merge %d needs %q, %q and %q in vocab", len(rules)+1, left, right, joined)
		}

		rules = append(rules, last)
	}

	return rules, nil
}

// appendPair appends the two tokens of a merge. It returns the length of the first, or -1 if there are not two.
func appendPair(dst []byte, item tape.Value) (joined []byte, cut int) {
	if item.Kind() == tape.String {
		left, right, found := bytes.Cut(item.Text(), []byte(" "))
		if !found || bytes.IndexByte(right, ' ') >= 0 {
			return dst, -1
		}

		return append(append(dst, left...), right...), len(left)
	}

	if item.Kind() != tape.Array || count(item) != 2 {
		return dst, -1
	}

	for part := range item.Items() {
		if part.Kind() != tape.String {
			return dst, -1
		}

		cut = len(dst)
		dst = part.AppendText(dst)
	}

	return dst, cut
}
