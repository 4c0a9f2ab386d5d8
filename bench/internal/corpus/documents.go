package corpus

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/words"
)

// Documents are alike if the Jaccard similarity of their runs of Shingle words is Threshold or more.
const (
	Shingle   = 5
	Threshold = 0.8
)

// A document has at least so many passages, which keeps any two that were composed apart far under the threshold.
const fewestPassages, mostPassages = 8, 400

// document is its passages, each with the gap after it.
type document struct {
	genre    *genre
	passages []passage
}

type passage struct{ text, gap string }

func (d document) text() string {
	var (
		text   strings.Builder
		length int
	)

	for _, p := range d.passages {
		length += len(p.text) + len(p.gap)
	}

	text.Grow(length)

	for _, p := range d.passages {
		text.WriteString(p.text)
		text.WriteString(p.gap)
	}

	return text.String()
}

// composer makes each document from the seed and its id alone, so it holds none of them to make a copy later.
type composer struct {
	*Shelf

	seed     uint64
	splitter *words.Splitter
}

// draws returns the random numbers of one document.
func (c *composer) draws(id int) *rand.Rand {
	// Neighbouring states of a PCG start with related numbers, so one generator seeds another.
	first := rand.NewPCG(c.seed, uint64(id))

	return rand.New(rand.NewPCG(first.Uint64(), first.Uint64()))
}

// compose makes an original: six in ten are English, a quarter code and the rest Chinese. Lengths are log-normal.
func (c *composer) compose(random *rand.Rand) document {
	d := document{genre: &c.english}

	if draw := random.IntN(100); draw < 15 {
		d.genre = &c.chinese
	} else if draw < 40 {
		d.genre = &c.code
	}

	length := int(d.genre.usual * math.Exp(0.8*random.NormFloat64()))
	d.passages = make([]passage, min(max(length, fewestPassages), mostPassages))

	for i := range d.passages {
		d.passages[i] = d.genre.draw(random)
	}

	return d
}

func (g *genre) draw(random *rand.Rand) passage {
	p := passage{text: g.passages[random.IntN(len(g.passages))], gap: g.gap}
	if random.IntN(g.paragraph) == 0 {
		p.gap = "\n\n"
	}

	return p
}

// WriteDocuments fills the files. Of a hundred documents, five are exact copies, five near copies and two near misses,
// each of any earlier original.
func (s *Shelf) WriteDocuments(to Files, seed uint64) (*Truth, error) {
	c := &composer{Shelf: s, seed: seed, splitter: words.NewSplitter()}

	return to.write(c.document)
}

// firstOriginals is how many documents come before any copy, which would otherwise be of the same few.
const firstOriginals = 20

// kind must have the first of a document's draws.
func (c *composer) kind(id int, random *rand.Rand) Kind {
	switch draw := random.IntN(100); {
	case id < firstOriginals || draw >= 12:
		return original
	case draw < 5:
		return ExactCopy
	case draw < 10:
		return NearCopy
	default:
		return NearMiss
	}
}

func (c *composer) document(id int) (string, Planted) {
	random := c.draws(id)

	planted := Planted{ID: id, Kind: c.kind(id, random), Similarity: 1}
	if planted.Kind == original {
		return c.compose(random).text(), planted
	}

	source, its := c.earlierOriginal(id, random)
	d := c.compose(its)
	planted.Source = source

	switch planted.Kind {
	case NearCopy:
		d, planted.Similarity = c.vary(random, d, Threshold, 1)
	case NearMiss:
		d, planted.Similarity = c.vary(random, d, 0.4, 0.6)
	}

	return d.text(), planted
}

// earlierOriginal picks an original that comes before an id, and returns the draws that compose it.
func (c *composer) earlierOriginal(id int, random *rand.Rand) (int, *rand.Rand) {
	for {
		source := random.IntN(id)
		if its := c.draws(source); c.kind(source, its) == original {
			return source, its
		}
	}
}

// vary edits a document until its similarity is at least low and under high, and spreads the results over that range.
func (c *composer) vary(random *rand.Rand, d document, low, high float64) (document, float64) {
	grams := c.splitter.GramSet(nil, d.text(), Shingle)
	aim, similarity := low+(high-low)*random.Float64(), 1.0

	for {
		// An edit costs a passage or so. Making several at once spares a long document most of the comparisons.
		next := document{d.genre, slices.Clone(d.passages)}
		for range 1 + random.IntN(1+int((similarity-aim)*float64(len(d.passages)))) {
			next.edit(random)
		}

		after := jaccard(grams, c.splitter.GramSet(nil, next.text(), Shingle))

		switch {
		case after == 1 || after < low && similarity >= high: // try other edits
		case after > aim:
			d, similarity = next, after
		case after < low || similarity < high && similarity-aim < aim-after:
			return d, similarity
		default:
			return next, after
		}
	}
}

// edit adds, removes or replaces a passage, or cuts a few characters out of one.
func (d *document) edit(random *rand.Rand) {
	at := random.IntN(len(d.passages))

	switch draw := random.IntN(6); {
	case draw == 0:
		d.passages = slices.Insert(d.passages, at, d.genre.draw(random))
	case draw == 1 && len(d.passages) > fewestPassages:
		d.passages = slices.Delete(d.passages, at, at+1)
	case draw == 2:
		d.passages[at] = d.genre.draw(random)
	default:
		letters := []rune(d.passages[at].text)
		from := random.IntN(len(letters) + 1)
		d.passages[at].text = string(slices.Delete(letters, from, min(from+1+random.IntN(8), len(letters))))
	}
}

// jaccard takes sets in ascending order.
func jaccard(a, b []uint64) float64 {
	both := 0

	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch {
		case a[i] < b[j]:
			i++
		case a[i] > b[j]:
			j++
		default:
			i, j, both = i+1, j+1, both+1
		}
	}

	return float64(both) / float64(len(a)+len(b)-both)
}
