package jaccard

// table maps grams to numbers other than zero. It knows a gram by its upper half, and grams that share one share their
// number. As they are hashes already, it is smaller and much faster than a map.
type table struct {
	slots []slot
	used  int

	// touched keeps the compiler from leaving out the loads of touch.
	touched int32
}

type slot struct {
	key   uint32
	value int32
}

// home stirs a key first. A prefix has the lowest grams of a class, so their high bits are far from random.
func (t *table) home(key uint32) int {
	return int(uint64(key*0x9E37_79B1) * uint64(len(t.slots)) >> 32)
}

// find returns the slot of a gram, or the free one that it would take.
func (t *table) find(gram uint64) *slot {
	key := uint32(gram >> 32)

	for at := t.home(key); ; at++ {
		if at == len(t.slots) {
			at = 0
		}

		if s := &t.slots[at]; s.value == 0 || s.key == key {
			return s
		}
	}
}

// take fills the free slot of a gram.
func (t *table) take(free *slot, gram uint64, value int32) {
	*free, t.used = slot{key: uint32(gram >> 32), value: value}, t.used+1
}

// touch loads the slots of some grams. The processor can wait for many such loads at once, but only for one search.
func (t *table) touch(grams []uint64) {
	sum := t.touched
	for _, gram := range grams {
		sum += t.slots[t.home(uint32(gram>>32))].value
	}

	t.touched = sum
}

// reserve makes room for more grams, so that at most three slots in four are taken.
func (t *table) reserve(more int) {
	if 4*(t.used+more) < 3*len(t.slots) {
		return
	}

	old := t.slots
	t.slots = make([]slot, 5*(t.used+more)/2+1)

	for _, s := range old {
		if s.value != 0 {
			*t.find(uint64(s.key) << 32) = s
		}
	}
}
