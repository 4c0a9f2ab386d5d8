package synthetic

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// pair is two neighbouring tokens, by their place in a vocabulary.
type pair [2]int

// trainer learns a byte-pair encoding: it joins the commonest pair of tokens into a new one, again and again.
type trainer struct {
	vocabulary []string // starts with the 256 bytes
	words      []word
	counts     map[pair]int
	places     map[pair][]int // the words that hold a pair, or once did
}

type word struct {
	tokens []int
	count  int
}

// learnMerges returns a vocabulary and the merges that made it, for words that came up so many times each. It stops
// when no pair is left that came up twice.
func learnMerges(counts map[string]int, most int) (vocabulary []string, merges []pair) {
	t := &trainer{counts: map[pair]int{}, places: map[pair][]int{}}

	for b := range 256 {
		t.vocabulary = append(t.vocabulary, string([]byte{byte(b)}))
	}

	for i, text := range slices.Sorted(maps.Keys(counts)) {
		w := word{count: counts[text]}
		for _, b := range []byte(text) {
			w.tokens = append(w.tokens, int(b))
		}

		t.words = append(t.words, w)
		t.tally(i, +1)
	}

	for len(merges) < most {
		best := t.commonest()
		if t.counts[best] < 2 {
			break
		}

		t.merge(best)
		merges = append(merges, best)
	}

	return t.vocabulary, merges
}

// tally adds the pairs of a word to the counts, or takes them off.
func (t *trainer) tally(index, sign int) {
	w := t.words[index]

	for i := 1; i < len(w.tokens); i++ {
		p := pair(w.tokens[i-1:])

		if t.counts[p] += sign * w.count; t.counts[p] == 0 {
			delete(t.counts, p)
		}

		if places := t.places[p]; sign > 0 && !slices.Contains(places, index) {
			t.places[p] = append(places, index)
		}
	}
}

// commonest breaks ties by the pairs themselves, so that the order of the map has no say.
func (t *trainer) commonest() (best pair) {
	most := 0

	for p, count := range t.counts {
		if count > most || count == most && cmp.Or(p[0]-best[0], p[1]-best[1]) < 0 {
			best, most = p, count
		}
	}

	return best
}

func (t *trainer) merge(p pair) {
	joined := len(t.vocabulary)
	t.vocabulary = append(t.vocabulary, t.vocabulary[p[0]]+t.vocabulary[p[1]])

	for _, index := range t.places[p] {
		t.tally(index, -1)

		w := &t.words[index]
		for i := 1; i < len(w.tokens); i++ {
			if pair(w.tokens[i-1:]) == p {
				w.tokens = slices.Replace(w.tokens, i-1, i+1, joined)
			}
		}

		t.tally(index, +1)
	}
}

// printable spells a token as byte-level vocabularies do: a byte that is a visible character of Latin-1 stands for
// itself, and the others, in order, for the characters from U+0100 on.
func printable(token string) string {
	var spelled strings.Builder

	for _, b := range []byte(token) {
		switch r := rune(b); {
		case r <= ' ':
			spelled.WriteRune(0x100 + r)
		case 0x7f <= r && r <= 0xa0:
			spelled.WriteRune(0x121 + r - 0x7f)
		case r == 0xad:
			spelled.WriteRune(0x143)
		default:
			spelled.WriteRune(r)
		}
	}

	return spelled.String()
}
