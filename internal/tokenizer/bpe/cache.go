package bpe

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/zeebo/xxh3"
)

// The bounds of a cache, which keep it under about 16 MiB.
const (
	fewestSets   = 1 << 7
	mostSets     = 1 << 17
	mostSpilled  = 1 << 20 // ids, or four times as many bytes
	longestShort = 15      // bytes in a piece that fits a key
	longestKept  = 256     // bytes in a piece that is kept at all
)

// key is a short piece, padded with zeros, and its length in the last byte. A long piece has its hash and length.
type key struct{ low, high uint64 }

// keyMask is 16 bytes of ones and 16 of zeros, so that a window on it keeps as many bytes as it has ones.
var keyMask = [32]byte{0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff}

// shortKey returns the key of the piece that a window starts with. If the piece is long, that is the key of no entry.
func shortKey(window *[16]byte, length int) key {
	capped := min(uint(length), 16)
	mask := (*[16]byte)(keyMask[16-capped:])

	return key{
		binary.LittleEndian.Uint64(window[:8]) & binary.LittleEndian.Uint64(mask[:8]),
		binary.LittleEndian.Uint64(window[8:])&binary.LittleEndian.Uint64(mask[8:]) | uint64(capped)<<56,
	}
}

func keyOf(piece []byte) key {
	if len(piece) > longestShort {
		return key{xxh3.Hash(piece), uint64(len(piece))}
	}

	var window [16]byte

	return shortKey(&window, copy(window[:], piece))
}

func (k key) hash() uint64 {
	upper, lower := bits.Mul64(k.low^golden, k.high^golden>>1)

	return upper ^ lower
}

// entry is a piece with its ids. If it is long or has too many, ids holds their places among the spilled ones.
type entry struct {
	key   key // never zero, but in an empty entry
	ids   [inlineIDs]int32
	count int32
}

const inlineIDs = 3

// set fills a line of the processor's cache. A new piece takes the second entry, and moves up when it is seen again.
// So those that occur only once push out nothing but each other.
type set [2]entry

// cache remembers the ids of pieces.
type cache struct {
	sets []set
	puts int

	spilledIDs  []int32
	spilledText []byte
}

func newCache() cache { return cache{sets: make([]set, fewestSets)} }

func (c *cache) setOf(k key) *set { return &c.sets[k.hash()&uint64(len(c.sets)-1)] }

// get appends the ids of a piece, if the cache holds it.
func (c *cache) get(dst []int32, piece []byte) (out []int32, found bool) {
	if len(piece) > longestKept {
		return dst, false
	}

	k := keyOf(piece)

	s := c.setOf(k)
	if s[1].key == k {
		s[0], s[1] = s[1], s[0]
	}

	switch held := &s[0]; {
	case held.key != k:
		return dst, false
	case len(piece) <= longestShort && held.count <= inlineIDs:
		return append(dst, held.ids[:held.count]...), true
	case len(piece) > longestShort && !bytes.HasPrefix(c.spilledText[held.ids[1]:], piece):
		return dst, false
	default:
		return append(dst, c.spilledIDs[held.ids[0]:][:held.count]...), true
	}
}

// put remembers the ids of a piece that the cache does not hold.
func (c *cache) put(piece []byte, ids []int32) {
	if len(piece) > longestKept {
		return
	}

	c.makeRoom()

	held := entry{key: keyOf(piece), count: int32(len(ids))}
	if copy(held.ids[:], ids) < len(ids) || len(piece) > longestShort {
		held.ids = [inlineIDs]int32{int32(len(c.spilledIDs)), int32(len(c.spilledText))}
		c.spilledIDs = append(c.spilledIDs, ids...)
	}

	if len(piece) > longestShort {
		c.spilledText = append(c.spilledText, piece...)
	}

	c.place(held)
	c.puts++
}

func (c *cache) place(e entry) {
	if s := c.setOf(e.key); s[0].key.high == 0 {
		s[0] = e
	} else {
		s[1] = e
	}
}

// makeRoom grows the table, or starts again from nothing once too much has spilled.
func (c *cache) makeRoom() {
	switch {
	case len(c.spilledIDs) >= mostSpilled || len(c.spilledText) >= 4*mostSpilled:
		clear(c.sets)
		c.spilledIDs, c.spilledText = c.spilledIDs[:0], c.spilledText[:0]
	case c.puts >= len(c.sets)/2 && len(c.sets) < mostSets:
		old := c.sets
		c.sets = make([]set, 4*len(old))

		for i := range old {
			for _, held := range old[i] {
				if held.key.high != 0 {
					c.place(held)
				}
			}
		}
	}
}
