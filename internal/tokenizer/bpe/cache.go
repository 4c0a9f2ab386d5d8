package bpe

import (
	"encoding/binary"
	"math/bits"
)

// The bounds of a cache, which keep it under about 20 MiB. A full one starts again from nothing.
const (
	fewestSlots  = 1 << 8
	mostSlots    = 1 << 18
	mostLong     = 1 << 15
	mostSpilled  = 1 << 20
	longestShort = 15  // bytes in a piece that fits a key
	longestKept  = 256 // bytes in a piece that is kept at all
)

// key is a short piece, padded with zeros, and its length in the last byte.
type key struct{ low, high uint64 }

// keyOf returns the key of the short piece that a window starts with.
func keyOf(window *[16]byte, length int) key {
	// A shift by 64 bits or more gives 0, and so a mask of all ones.
	low := binary.LittleEndian.Uint64(window[:8]) & (1<<(8*uint(length)) - 1)
	high := binary.LittleEndian.Uint64(window[8:]) & (1<<(8*uint(max(length, 8)-8)&63) - 1)

	return key{low, high | uint64(length)<<56}
}

// result is the ids of a piece. If they do not fit, the first number is their place among the spilled ones.
type result struct {
	ids   [3]int32
	count int32
}

// entry fills half a line of the processor's cache.
type entry struct {
	key key // never zero, but in an empty slot
	result
}

// cache remembers the ids of pieces.
type cache struct {
	slots   []entry // a hash table of the short pieces, with linear probing
	shift   uint8
	used    int
	long    map[string]result
	spilled []int32
}

func newCache() cache {
	c := cache{long: map[string]result{}}
	c.resize(fewestSlots)

	return c
}

// probe returns the slot that holds a key, or else the empty one that would.
func (c *cache) probe(k key) *entry {
	for at := (k.low*golden>>32 ^ k.low ^ k.high) * golden >> (c.shift & 63); ; at++ {
		if place := &c.slots[at&uint64(len(c.slots)-1)]; place.key == k || place.key.high == 0 {
			return place
		}
	}
}

func (c *cache) resize(size int) {
	old := c.slots
	c.slots, c.shift = make([]entry, size), uint8(bits.LeadingZeros64(uint64(size-1)))

	for _, held := range old {
		if held.key.high != 0 {
			*c.probe(held.key) = held
		}
	}
}

// get appends the ids of a piece, if the cache holds it.
func (c *cache) get(dst []int32, piece []byte) (out []int32, found bool) {
	var held result
	if len(piece) <= longestShort {
		held = c.probe(paddedKey(piece)).result
	} else if len(piece) <= longestKept {
		held = c.long[string(piece)]
	}

	if int(held.count) > len(held.ids) {
		return append(dst, c.spilled[held.ids[0]:][:held.count]...), true
	}

	return append(dst, held.ids[:held.count]...), held.count > 0
}

func paddedKey(piece []byte) key {
	var window [16]byte

	return keyOf(&window, copy(window[:], piece))
}

// put remembers the ids of a piece that the cache does not hold.
func (c *cache) put(piece []byte, ids []int32) {
	if len(piece) > longestKept {
		return
	}

	c.makeRoom()

	held := result{count: int32(len(ids))}
	if copy(held.ids[:], ids) < len(ids) {
		held.ids[0] = int32(len(c.spilled))
		c.spilled = append(c.spilled, ids...)
	}

	if len(piece) > longestShort {
		c.long[string(piece)] = held

		return
	}

	k := paddedKey(piece)
	*c.probe(k) = entry{k, held}
	c.used++
}

func (c *cache) makeRoom() {
	switch {
	case c.used >= mostSlots/8*5 || len(c.spilled) >= mostSpilled:
		clear(c.slots)
		clear(c.long)
		c.used, c.spilled = 0, c.spilled[:0]
	case len(c.long) >= mostLong:
		clear(c.long)
	case c.used >= len(c.slots)/4 && len(c.slots) < mostSlots:
		c.resize(4 * len(c.slots))
	}
}
