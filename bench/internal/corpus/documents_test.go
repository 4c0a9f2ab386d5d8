package corpus

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/unicode/norm"
)

// testShelf has Go's English and code. Its Chinese is made up, as the real text has to be installed.
var testShelf = sync.OnceValues(func() (*Shelf, error) {
	library, err := NewLibrary()
	if err != nil {
		return nil, err
	}

	var chinese []rune

	for i := 1; i <= 40_000; i++ {
		if chinese = append(chinese, rune(0x4E00+i*i%19_997)); i%20 == 0 {
			chinese = append(chinese, '。')
		}
	}

	return newShelf(library, []string{string(chinese)})
})

// generate returns the truth and the texts, by id.
func generate(t *testing.T, write func(*Shelf, Files) (*Truth, error)) (*Truth, []string) {
	t.Helper()

	shelf, err := testShelf()
	if err != nil {
		t.Fatal(err)
	}

	folder := t.TempDir()

	truth, err := write(shelf, Files{Folder: folder, Count: 2, Bytes: 1_500_000})
	if err != nil {
		t.Fatal(err)
	}

	paths, _ := filepath.Glob(filepath.Join(folder, "*.jsonl"))
	first, _ := os.ReadFile(paths[0])
	second, _ := os.ReadFile(paths[1])

	texts := decode(t, append(first, second...))
	if len(texts) != truth.Documents {
		t.Fatalf("the files have %d documents, and the truth %d", len(texts), truth.Documents)
	}

	return truth, texts
}

func decode(t *testing.T, lines []byte) (texts []string) {
	t.Helper()

	for line := range bytes.Lines(lines) {
		var document numbered
		if err := json.Unmarshal(line, &document); err != nil || document.ID != len(texts) {
			t.Fatalf("line %d has the id %d: %v", len(texts), document.ID, err)
		}

		texts = append(texts, document.Text)
	}

	return texts
}

var plainWord = regexp.MustCompile(`\p{Han}|(?:[^\P{L}\p{Han}]|[\p{M}\p{Nd}])+`)

// plainGrams owes nothing to the package words, which the generator and Rowmill share.
func plainGrams(text string, n int) map[string]bool {
	grams, words := map[string]bool{}, plainWord.FindAllString(strings.ToLower(norm.NFKC.String(text)), -1)
	for i := n; i <= len(words); i++ {
		grams[strings.Join(words[i-n:i], " ")] = true
	}

	return grams
}

func TestTheTruthAgreesWithBruteForce(t *testing.T) {
	truth, texts := generate(t, func(s *Shelf, to Files) (*Truth, error) { return s.WriteDocuments(to, 1) })
	planted, kinds := map[int]Planted{}, map[Kind]int{}

	for _, p := range truth.Planted {
		planted[p.ID] = p
		kinds[p.Kind]++
	}

	if min(kinds[ExactCopy], kinds[NearCopy], kinds[NearMiss]) < 3 {
		t.Fatalf("too little is planted: %v", kinds)
	}

	holders, sizes := map[string][]int{}, make([]int, len(texts))

	for id, text := range texts {
		shared := map[int]int{}

		for gram := range plainGrams(text, Shingle) {
			for _, earlier := range holders[gram] {
				shared[earlier]++
			}

			holders[gram] = append(holders[gram], id)
			sizes[id]++
		}

		similarity := func(to int) float64 { return float64(shared[to]) / float64(sizes[id]+sizes[to]-shared[to]) }

		p, ok := planted[id]
		if ok && (math.Abs(similarity(p.Source)-p.Similarity) > 1e-9 || kindOf(p.Similarity) != p.Kind) {
			t.Errorf("%+v has a similarity of %g", p, similarity(p.Source))
		}

		for earlier := range shared {
			if !ok && similarity(earlier) > 0.3 {
				t.Errorf("the original %d is like %d, by %g", id, earlier, similarity(earlier))
			}
		}
	}
}

func kindOf(similarity float64) Kind {
	switch {
	case similarity == 1:
		return ExactCopy
	case similarity >= 0.8:
		return NearCopy
	case similarity >= 0.4 && similarity < 0.6:
		return NearMiss
	default:
		return original
	}
}

func TestOnlyPlantedDocumentsShareAGramWithAnItem(t *testing.T) {
	var benchmark bytes.Buffer

	truth, texts := generate(t, func(s *Shelf, to Files) (*Truth, error) { return s.WriteContaminated(to, &benchmark, 1) })
	inItems := plainGrams(strings.Join(decode(t, benchmark.Bytes()), " 界 "), ItemGram)

	var planted, found []int

	for _, p := range truth.Planted {
		planted = append(planted, p.ID)
	}

	for id, text := range texts {
		for gram := range plainGrams(text, ItemGram) {
			if inItems[gram] {
				found = append(found, id)

				break
			}
		}
	}

	if len(found) == 0 || !slices.Equal(found, planted) {
		t.Errorf("%v hold an item, and %v were planted", found, planted)
	}
}

func TestAnyOneOfItsCopiesMayStandForAnOriginal(t *testing.T) {
	truth := Truth{Documents: 6, Planted: []Planted{
		{ID: 2, Kind: ExactCopy}, {ID: 3, Kind: NearCopy}, {ID: 4, Kind: NearMiss}, {ID: 5, Kind: Contaminated},
	}}

	for _, c := range []struct {
		kept              []int
		found, falseDrops int64
	}{
		{[]int{0, 1, 4}, 3, 0},
		{[]int{4, 3, 1}, 3, 0},
		{[]int{1, 2, 3, 4}, 2, 0},
		{[]int{0, 1, 2, 3, 4, 5}, 0, 0},
		{[]int{0, 1}, 3, 1},
		{[]int{1, 4, 5}, 2, 1},
		{nil, 3, 3},
	} {
		if got, err := truth.Score(c.kept); err != nil || got != (Score{3, c.found, c.falseDrops}) {
			t.Errorf("keeping %v scores %+v, %v", c.kept, got, err)
		}
	}

	for _, kept := range [][]int{{1, 1}, {6}, {-1}} {
		if _, err := truth.Score(kept); err == nil {
			t.Errorf("keeping %v has a score", kept)
		}
	}
}
