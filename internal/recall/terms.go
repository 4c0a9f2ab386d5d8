package recall

import (
	"cmp"
	"hash/fnv"
	"math"
	"slices"

	"github.com/rowmill/rowmill/internal/words"
)

const (
	// indexedBytes is how much of a task's text counts.
	indexedBytes = 8 << 10

	// The usual constants of BM25: k1 and b.
	saturation, lengthBias = 1.2, 0.75

	// unit is a BM25 score of 1 in points. Sums of whole points do not depend on their order, so equal texts tie.
	unit = 1000

	// partWeight is what a part of a fingerprint counts for, beside a word that is as rare.
	partWeight = 0.5
)

// term is a word or a part of a fingerprint.
type term struct {
	hash uint64

	// times is how often a word occurs. It is 0 for a part.
	times uint16
}

// termsOf returns the distinct terms of a text and a fingerprint, and the number of the text's words.
func termsOf(splitter *words.Splitter, text string, fingerprint Fingerprint) (terms []term, length int) {
	var all []uint64

	splitter.Words(head(text, indexedBytes), func(hashes []uint64) { all = append(all, hashes...) })
	slices.Sort(all)

	for i, hash := range all {
		if i == 0 || hash != all[i-1] {
			terms = append(terms, term{hash: hash})
		}

		terms[len(terms)-1].times++
	}

	for _, part := range fingerprint.parts() {
		terms = append(terms, term{hash: hashOf(part)})
	}

	return terms, len(all)
}

func hashOf(text string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(text)) // A hash cannot fail.

	return h.Sum64()
}

// entry is a term of a text, or a text of a term, with the points that the term earns the text.
type entry struct {
	number uint32
	points uint16

	// times is that of the term.
	times uint16
}

// lexicon is an inverted index of texts. They are numbered in the order in which finish is given them.
type lexicon struct {
	numbers map[uint64]uint32

	// filler says of each term whether it is among the [fillers].
	filler []bool

	// postings lists each term's texts, those with the most points first.
	postings [][]entry

	// texts lists each text's terms, by number.
	texts      [][]entry
	meanLength float64
}

// enter numbers the terms of a text. They have no points until finish.
func (l *lexicon) enter(terms []term) []entry {
	if l.numbers == nil {
		l.numbers = map[uint64]uint32{}
	}

	text := make([]entry, len(terms))

	for i, t := range terms {
		number, known := l.numbers[t.hash]
		if !known {
			number = uint32(len(l.numbers))
			l.numbers[t.hash], l.filler = number, append(l.filler, fillerHashes()[t.hash])
		}

		text[i] = entry{number: number, times: t.times}
	}

	slices.SortFunc(text, func(x, y entry) int { return cmp.Compare(x.number, y.number) })

	return text
}

// finish weighs the terms of all texts that were entered, and inverts them.
func (l *lexicon) finish(texts [][]entry) {
	holders, total := make([]int, len(l.numbers)), 0

	for _, text := range texts {
		total += lengthOf(text)

		for _, e := range text {
			holders[e.number]++
		}
	}

	l.texts, l.meanLength = texts, float64(max(1, total))/float64(max(1, len(texts)))
	l.postings = make([][]entry, len(holders))

	for number, n := range holders {
		l.postings[number] = make([]entry, 0, n)
	}

	for at, text := range texts {
		length := lengthOf(text)

		for i := range text {
			e := &text[i]
			e.points = l.points(holders[e.number], e.times, length)
			l.postings[e.number] = append(l.postings[e.number], entry{number: uint32(at), points: e.points})
		}
	}

	for _, list := range l.postings {
		slices.SortFunc(list, func(x, y entry) int {
			return cmp.Or(cmp.Compare(y.points, x.points), cmp.Compare(x.number, y.number))
		})
	}
}

func lengthOf(text []entry) (length int) {
	for _, e := range text {
		length += int(e.times)
	}

	return length
}

// points returns BM25's weight of a term that so many texts hold, in a text of some length. A word that no text holds
// counts as one that a single text does, or else among a few texts it would outweigh all the rest of a query.
func (l *lexicon) points(holders int, times uint16, length int) uint16 {
	rarity := math.Log((float64(max(1, len(l.texts))) + 1) / (float64(max(1, holders)) + 0.5))

	weight := partWeight
	if n := float64(times); n > 0 {
		norm := 1 - lengthBias + lengthBias*float64(length)/l.meanLength
		weight = n * (saturation + 1) / (n + float64(saturation*norm))
	}

	return uint16(max(1, math.Round(unit*rarity*weight)))
}
