package corpus

import (
	"encoding/json"
	"io"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/words"
)

// ItemGram is the number of words in a row that a contaminated document shares with an item.
const ItemGram = 8

// An item has from itemWords to three times as many words, like the question of a benchmark.
const itemWords = 16

// WriteContaminated writes the items of a benchmark, in the form of documents, and fills the files with originals.
// One in fifty of those holds an item, or most of one.
func (s *Shelf) WriteContaminated(to Files, benchmark io.Writer, seed uint64) (*Truth, error) {
	c := &composer{Shelf: s, seed: seed, splitter: words.NewSplitter()}

	items, err := c.items()
	for id := 0; id < len(items) && err == nil; id++ {
		err = json.NewEncoder(benchmark).Encode(numbered{id, items[id]})
	}

	if err != nil {
		return nil, err
	}

	return to.write(func(id int) (string, Planted) {
		random := c.draws(id)

		d := c.compose(random)
		if random.IntN(50) > 0 {
			return d.text(), Planted{}
		}

		item := random.IntN(len(items))
		d.passages = slices.Insert(d.passages, random.IntN(len(d.passages)), passage{quote(random, items[item]), "\n"})

		return d.text(), Planted{ID: id, Kind: Contaminated, Source: item}
	})
}

// items cuts up Newton's Opticks, which Go comes with. It leaves out the few pieces that share a gram with the shelf,
// as both may count to eight.
func (c *composer) items() (items []string, err error) {
	book, err := c.library.read("testdata/Isaac.Newton-Opticks.txt")
	if err != nil {
		return nil, err
	}

	random := rand.New(rand.NewPCG(c.seed, 0))
	onShelf := c.sharedGrams(book)

	for rest := strings.Fields(book); len(rest) >= 3*itemWords; {
		length := itemWords + random.IntN(2*itemWords)
		item := strings.Join(rest[:length], " ")
		grams := c.splitter.GramSet(nil, item, ItemGram)

		// Tables and formulas have too few words for a part of one to hold a gram.
		if len(grams) > length-ItemGram && !slices.ContainsFunc(grams, func(g uint64) bool { return onShelf[g] }) {
			items = append(items, item)
		}

		rest = rest[length:]
	}

	return items, nil
}

// sharedGrams says of each gram of a text whether a passage has it too.
func (c *composer) sharedGrams(text string) map[uint64]bool {
	shared := map[uint64]bool{}
	for _, gram := range c.splitter.GramSet(nil, text, ItemGram) {
		shared[gram] = false
	}

	for _, passage := range slices.Concat(c.english.passages, c.code.passages, c.chinese.passages) {
		c.splitter.Grams(passage, ItemGram, func(grams []uint64) {
			for _, gram := range grams {
				if _, ok := shared[gram]; ok {
					shared[gram] = true
				}
			}
		})
	}

	return shared
}

// quote gives an item as it is, in lower case on short lines, or cut to its first two thirds.
func quote(random *rand.Rand, item string) string {
	fields := strings.Fields(item)

	switch random.IntN(3) {
	case 0:
		var lines []string
		for line := range slices.Chunk(fields, 6) {
			lines = append(lines, strings.Join(line, " "))
		}

		item = strings.ToLower(strings.Join(lines, "\n"))
	case 1:
		item = strings.Join(fields[:2*len(fields)/3], " ")
	}

	return "\n" + item
}
