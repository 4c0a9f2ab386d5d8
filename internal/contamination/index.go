// Package contamination finds which reference item a text holds most of, by their n-grams.
package contamination

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/rowmill/rowmill/internal/words"
)

// maxHolders is how many items may share a gram before it is taken for stock wording.
const maxHolders = 10

// Builder collects reference items.
type Builder struct {
	ngram    int
	splitter *words.Splitter
	set      []uint64

	items   int
	entries []entry
}

// entry says that an item has a gram.
type entry struct {
	gram uint64
	item int32
}

func byGram(x, y entry) int { return cmp.Compare(x.gram, y.gram) }

// NewBuilder returns a builder of an index of grams of ngram words.
func NewBuilder(ngram int) *Builder {
	return &Builder{ngram: ngram, splitter: words.NewSplitter()}
}

// Add adds an item unless it has no words, and reports whether it did. Items are numbered from 0 as they are added.
// An item may be made of several texts, and no gram reaches from one into the next.
func (b *Builder) Add(texts ...string) bool {
	start := len(b.entries)

	for _, text := range texts {
		b.set = b.splitter.GramSet(b.set, text, b.ngram)
		for _, gram := range b.set {
			b.entries = append(b.entries, entry{gram: gram, item: int32(b.items)})
		}
	}

	if len(b.entries) == start {
		return false
	}

	if own := b.entries[start:]; len(texts) > 1 {
		slices.SortFunc(own, byGram)
		b.entries = b.entries[:start+len(slices.Compact(own))]
	}

	b.items++

	return true
}

// Index holds the grams that count for each item: those that at most ten items share, or else all that it has. It
// is safe for many goroutines.
type Index struct {
	ngram int

	// entries is sorted by gram, and those whose top bits are i start at starts[i].
	entries []entry
	starts  []int
	shift   int

	// filter has two bits of one word set for each gram. It is small enough to stay in the processor's cache, and
	// turns away nearly every gram of a clean text.
	filter []uint64

	// sizes counts the entries of each item.
	sizes []int32
}

// Index returns the index of the items. The builder must not be used again.
func (b *Builder) Index() *Index {
	slices.SortFunc(b.entries, byGram)

	entries := withoutStockWording(b.entries, b.items)
	width := bits.Len(uint(len(entries) / 4))
	x := &Index{
		ngram: b.ngram, entries: entries, sizes: make([]int32, b.items),
		starts: make([]int, 1<<width+1), shift: 64 - width, filter: make([]uint64, 1<<width),
	}

	for _, e := range entries {
		x.sizes[e.item]++
		x.starts[e.gram>>x.shift+1]++
		x.filter[e.gram>>x.shift] |= filterBits(e.gram)
	}

	for i := range 1 << width {
		x.starts[i+1] += x.starts[i]
	}

	return x
}

// withoutStockWording works in place on sorted entries.
func withoutStockWording(entries []entry, items int) []entry {
	stock, hasOwn := make([]bool, len(entries)), make([]bool, items)

	for from, to := 0, 0; from < len(entries); from = to {
		for to < len(entries) && entries[to].gram == entries[from].gram {
			to++
		}

		for at := from; at < to; at++ {
			if stock[at] = to-from > maxHolders; !stock[at] {
				hasOwn[entries[at].item] = true
			}
		}
	}

	counted := entries[:0]

	for at, e := range entries {
		if !stock[at] || !hasOwn[e.item] {
			counted = append(counted, e)
		}
	}

	return counted
}

func filterBits(gram uint64) uint64 {
	return 1<<(gram>>16%64) | 1<<(gram>>22%64)
}

// appendFound appends the position of the first entry of each of the grams that has one.
func (x *Index) appendFound(found []int, grams []uint64) []int {
	for _, gram := range grams {
		bucket := gram >> x.shift
		if want := filterBits(gram); x.filter[bucket]&want != want {
			continue
		}

		for at := x.starts[bucket]; at < x.starts[bucket+1]; at++ {
			if x.entries[at].gram == gram {
				found = append(found, at)

				break
			}
		}
	}

	return found
}
