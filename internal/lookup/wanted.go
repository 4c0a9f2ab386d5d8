package lookup

import (
	"encoding/binary"
	"math/bits"
)

// AskBytes bounds the memory that a [Wanted] takes for each of its asks, theirs included.
const AskBytes = 40

// Ask is a key to look for, and a tag by which the asker knows it. Keys may repeat.
type Ask struct {
	Key, Tag uint64
}

// Wanted is a set of asks. It is safe for use by many goroutines.
type Wanted struct {
	asks []Ask

	// filter has three bits set in one word for each key. It turns away all but one in a hundred of the keys that
	// are not wanted, and is small enough to stay in the processor's cache.
	filter []uint64

	// The asks of a slot form a chain. Both hold positions in asks plus one, so that 0 ends it.
	first, next []uint32
}

// NewWanted returns the set of fewer than 2³² asks, which it keeps.
func NewWanted(asks []Ask) *Wanted {
	slots := 4 << bits.Len(uint(len(asks)/4))
	w := &Wanted{
		asks: asks, filter: make([]uint64, slots/4), first: make([]uint32, slots), next: make([]uint32, len(asks)),
	}

	for i, ask := range asks {
		key := ask.Key & keyMask
		w.filter[key&uint64(len(w.filter)-1)] |= filterBits(key)

		slot := &w.first[key&uint64(slots-1)]
		w.next[i], *slot = *slot, uint32(i+1)
	}

	return w
}

func filterBits(key uint64) uint64 {
	return 1<<(key>>30%64) | 1<<(key>>36%64) | 1<<(key>>42%64)
}

// match looks up the keys of one row, which have room for slack after them.
func (w *Wanted) match(keys []byte, note Span, found func(tag uint64, note Span)) {
	filter := w.filter

	for at := 0; at < len(keys); at += keyBytes {
		key := binary.LittleEndian.Uint64(keys[at:at+8]) & keyMask
		if filterBits(key)&^filter[key&uint64(len(filter)-1)] != 0 {
			continue
		}

		for i := w.first[key&uint64(len(w.first)-1)]; i != 0; i = w.next[i-1] {
			if ask := w.asks[i-1]; ask.Key&keyMask == key {
				found(ask.Tag, note)
			}
		}
	}
}
