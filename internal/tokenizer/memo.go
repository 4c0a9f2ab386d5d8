package tokenizer

import (
	"bytes"
	"slices"

	"github.com/zeebo/xxh3"
)

// The bounds of a memo, which keep it under 20 MiB however the passages are made.
const (
	memoSlots    = 1 << 6
	shortestMemo = 1 << 10 // bytes in a passage that is worth remembering
	longestMemo  = 1 << 16
)

// passage is normalized text between added tokens, with all else that its ids depend on.
type passage struct {
	text     []byte
	position position
	guarded  bool
}

// memo remembers the ids of long passages that recur, such as the system prompts of agents that take turns in a log.
type memo [memoSlots]memoSlot

type memoSlot struct {
	passage

	ids []int32

	// candidate is the hash of the last passage that was not found here. Most never come again, so one is copied only
	// when it does.
	candidate uint64
}

// find returns the slot of a passage, and whether it holds its ids. If it does not, the slot is nil unless it should.
func (m *memo) find(p passage) (slot *memoSlot, holds bool) {
	if len(p.text) < shortestMemo || len(p.text) > longestMemo {
		return nil, false
	}

	hash := xxh3.Hash(p.text)

	switch slot = &m[hash%memoSlots]; {
	case slot.position == p.position && slot.guarded == p.guarded && bytes.Equal(slot.text, p.text):
		return slot, true
	case slot.candidate == hash:
		return slot, false
	default:
		slot.candidate = hash

		return nil, false
	}
}

func (s *memoSlot) keep(p passage, ids []int32) {
	p.text = slices.Clone(p.text)
	s.passage, s.ids = p, slices.Clone(ids)
}
