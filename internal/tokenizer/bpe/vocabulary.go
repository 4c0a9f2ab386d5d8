package bpe

import (
	"bytes"
	"errors"
	"fmt"
	"math/bits"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/internal/tape"
)

// maxID is the highest id that a vocabulary may have, many times that of the largest model.
const maxID = 1<<22 - 1

// none stands where there is no id.
const none int32 = -1

// vocabulary holds the tokens as the file spells them. It has no pointer for each, which would make it slow to
// build and give the garbage collector much to read.
type vocabulary struct {
	text    []byte
	extents []extent // by id
	slots   []slot   // a hash table, with linear probing
	size    int
}

type extent struct {
	start, end uint32
	used       bool
}

type slot struct {
	hash uint32 // never 0, but in an empty slot
	id   int32
}

// tableSize returns a power of two that leaves a hash table of so many entries at most two thirds full.
func tableSize(entries int) int { return 2 << bits.Len(uint(entries*3/4)) }

func count(list tape.Value) (items int) {
	for range list.Items() {
		items++
	}

	return items
}

func (v *vocabulary) read(tokens tape.Value) error {
	if tokens.Kind() != tape.Object {
		return errors.New("vocab must be an object")
	}

	v.size = count(tokens) / 2
	v.slots = make([]slot, tableSize(v.size))
	v.extents = make([]extent, v.size)
	v.text = make([]byte, 0, len(tokens.Raw())/2)

	for token, number := range tokens.Members() {
		id, err := strconv.Atoi(string(number.Raw()))
		if err != nil || id < 0 || id > maxID {
			return fmt.Errorf("vocab: the id of %q must be a whole number from 0 to %d", token, maxID)
		}

		if err := v.add(token, int32(id)); err != nil {
			return fmt.Errorf("vocab: %w", err)
		}
	}

	return nil
}

func (v *vocabulary) add(token []byte, id int32) error {
	if other, used := v.token(id); used {
		return fmt.Errorf("%q and %q both have the id %d", other, token, id)
	}

	place, hash := v.probe(token)
	if place.hash != 0 {
		return fmt.Errorf("%q is there twice", token)
	}

	if missing := int(id) + 1 - len(v.extents); missing > 0 {
		v.extents = append(v.extents, make([]extent, missing)...)
	}

	*place = slot{hash, id}
	v.extents[id] = extent{uint32(len(v.text)), uint32(len(v.text) + len(token)), true}
	v.text = append(v.text, token...)

	return nil
}

// probe returns the slot that holds a token, or else the empty one that would.
func (v *vocabulary) probe(token []byte) (*slot, uint32) {
	sum := xxh3.Hash(token)
	hash := uint32(sum>>32) | 1

	for at := sum; ; at++ {
		place := &v.slots[at&uint64(len(v.slots)-1)]
		if place.hash == 0 {
			return place, hash
		}

		if place.hash == hash {
			if held := v.extents[place.id]; bytes.Equal(v.text[held.start:held.end], token) {
				return place, hash
			}
		}
	}
}

// id returns a token's id, or none.
func (v *vocabulary) id(token []byte) int32 {
	if place, _ := v.probe(token); place.hash != 0 {
		return place.id
	}

	return none
}

// idNear is id for a token that is likely to have a given id or the next, which spares a miss in the processor's cache.
func (v *vocabulary) idNear(token []byte, likely int32) int32 {
	for _, id := range [...]int32{likely + 1, likely} {
		if held, used := v.token(id); used && bytes.Equal(held, token) {
			return id
		}
	}

	return v.id(token)
}

func (v *vocabulary) token(id int32) (token []byte, used bool) {
	if id < 0 || int(id) >= len(v.extents) {
		return nil, false
	}

	held := v.extents[id]

	return v.text[held.start:held.end], held.used
}
