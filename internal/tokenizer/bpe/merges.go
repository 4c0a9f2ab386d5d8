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
}

type mergeSlot struct {
	pair  uint64 // never 0, but in an empty slot
	merge merge
}

// golden is 2⁶⁴ over the golden ratio. Multiplying by it stirs a key into the upper bits.
const golden = 0x9e3779b97f4a7c15

// probe returns the slot that holds a pair, or else the empty one that would.
func (m *merges) probe(left, right int32) (*mergeSlot, uint64) {
	pair := uint64(left+1)<<32 | uint64(right)

	for at := pair * golden >> m.shift; ; at++ {
		if place := &m.slots[at&uint64(len(m.slots)-1)]; place.pair == pair || place.pair == 0 {
			return place, pair
		}
	}
}

func (m *Model) readMerges(list tape.Value) error {
	if list.Kind() != tape.Array {
		return errors.New("merges must be an array")
	}

	size := tableSize(count(list))
	m.merges = merges{make([]mergeSlot, size), uint8(bits.LeadingZeros64(uint64(size - 1)))}

	var (
		joined []byte
		rank   int
	)

	for item := range list.Items() {
		if item.Kind() == tape.String && bytes.HasPrefix(item.Raw(), []byte(`"#version`)) {
			continue
		}

		var cut int
		if joined, cut = appendPair(joined[:0], item); cut < 0 {
			return fmt.Errorf("merge %d must be two tokens, in an array or with one space between them", rank+1)
		}

		if err := m.addMerge(joined, cut, rank); err != nil {
			return fmt.Errorf("merge %d: %w", rank+1, err)
		}

		rank++
	}

	return nil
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

func (m *Model) addMerge(joined []byte, cut, rank int) error {
	var ids [3]int32

	left, right := joined[:cut], joined[cut:]
	for i, token := range [...][]byte{left, right, joined} {
		if ids[i] = m.vocabulary.id(token); ids[i] == none {
			return fmt.Errorf("%q is not in vocab", token)
		}
	}

	// Of two merges of one pair the later counts, as in the library.
	place, pair := m.merges.probe(ids[0], ids[1])
	*place = mergeSlot{pair, merge(rank)<<32 | merge(ids[2])}

	if m.seams != nil {
		m.seams.add(left, right)

		// Such a token is not spelled like the text it stands for, so the text does not show where it merges.
		if m.fallbackByte(left, ids[0]) >= 0 || m.fallbackByte(right, ids[1]) >= 0 {
			m.seams = nil
		}
	}

	return nil
}
