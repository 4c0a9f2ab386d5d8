package corpus

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/internal/words"
)

// Rows are like [Files], but of so many lines in all. Their texts are random words of the library's English. Of a
// hundred, five are exact copies of any earlier original, and five have one word more than one.
type Rows struct {
	Folder       string
	Files, Lines int
}

// WriteShort writes texts of 9 to 14 words.
func (l *Library) WriteShort(to Rows, seed uint64) (*Truth, error) {
	vocabulary := l.vocabulary()

	return to.write(seed, func(_ int, random *rand.Rand) string { return vocabulary.draw(random, 9+random.IntN(6)) })
}

// WriteTemplated writes texts that start with the same 440 words or so. Each goes on with the fewest words of its own
// that keep any two under the threshold.
func (l *Library) WriteTemplated(to Rows, seed uint64) (*Truth, error) {
	const templateWords = 440

	var (
		template string
		shared   int
	)

	for random := rand.New(rand.NewPCG(seed, 0)); shared < templateWords; {
		template += l.paragraphs[random.IntN(len(l.paragraphs))] + "\n\n"
		shared = len(words.NewSplitter().GramSet(nil, template, Shingle))
	}

	// Two texts share those grams, and have one more each for each word of their own. The first of those is the id.
	own, vocabulary := int(math.Round(float64(shared)*(1/Threshold-1)/2))+1, l.vocabulary()

	return to.write(seed, func(id int, random *rand.Rand) string {
		return template + strconv.Itoa(id) + " " + vocabulary.draw(random, own-1)
	})
}

// vocabulary is distinct words in small letters.
type vocabulary []string

func (l *Library) vocabulary() vocabulary {
	found := map[string]bool{}

	for _, paragraph := range l.paragraphs {
		for word := range strings.FieldsSeq(paragraph) {
			if strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") == "" {
				found[word] = true
			}
		}
	}

	return slices.Sorted(maps.Keys(found))
}

func (v vocabulary) draw(random *rand.Rand, count int) string {
	drawn := make([]string, count)
	for i := range drawn {
		drawn[i] = v[random.IntN(len(v))]
	}

	return strings.Join(drawn, " ")
}

// write fills the files with originals, which compose makes from their draws alone, and with copies of them.
func (r Rows) write(seed uint64, compose func(id int, random *rand.Rand) string) (*Truth, error) {
	c := &composer{seed: seed}

	next := func(id int) (string, Planted) {
		random := c.draws(id)

		kind := c.kind(id, random)
		if kind != ExactCopy && kind != NearCopy {
			return compose(id, random), Planted{}
		}

		source, its := c.earlierOriginal(id, random)
		text := compose(source, its)

		if kind == NearCopy {
			text += " again"
		}

		return text, Planted{ID: id, Kind: kind, Source: source}
	}

	var truth Truth

	err := os.MkdirAll(r.Folder, 0o777)
	for i := 0; i < r.Files && err == nil; i++ {
		full := func(int64) bool { return truth.Documents >= (i+1)*r.Lines/r.Files }
		err = truth.fill(filepath.Join(r.Folder, fmt.Sprintf("%07d.jsonl", i)), full, next)
	}

	return &truth, err
}
