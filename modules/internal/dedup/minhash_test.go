package dedup_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/milltest"
)

func similarity(a, b map[string]bool) float64 {
	shared := 0

	for gram := range a {
		if b[gram] {
			shared++
		}
	}

	return float64(shared) / float64(len(a)+len(b)-shared)
}

// likeKept returns a row's similarity to each of the kept rows that hold one of its grams and reach the threshold.
func likeKept(grams map[string]bool, holders map[string][]string, kept map[string]map[string]bool,
	threshold float64,
) map[string]float64 {
	near, like := map[string]bool{}, map[string]float64{}

	for gram := range grams {
		for _, id := range holders[gram] {
			near[id] = true
		}
	}

	for id := range near {
		if alike := similarity(grams, kept[id]); alike >= threshold {
			like[id] = alike
		}
	}

	return like
}

func TestMinHashAgreesWithBruteForce(t *testing.T) {
	for seed, c := range []struct {
		threshold float64
		ngram     int
	}{{0.8, 5}, {0.5, 5}, {0.9, 2}, {1, 8}} {
		mill, rows := milltest.New(t), corpus(uint64(seed), 500)
		run, out := mill.Through(rows, fmt.Sprintf(
			`- {uses: dedup_minhash, with: {text: text, keep: quality, within: team, threshold: %v, ngram: %d}}`,
			c.threshold, c.ngram))

		drops, missed := dropsByRow(t, rows, out, mill.Drops(run)), 0
		kept, holders := map[string]map[string]bool{}, map[any]map[string][]string{"a": {}, "b": {}, nil: {}}

		for _, row := range inKeepOrder(rows) {
			grams := gramsOf(row.Text, c.ngram)
			like := likeKept(grams, holders[row.Team], kept, c.threshold)

			if drop, dropped := drops[row.K]; dropped {
				if alike, ok := like[drop.RelatedID]; !ok || drop.Score != alike || drop.Reason != "near_duplicate" {
					t.Fatalf("%+v: got %+v, but the row is like these kept ones: %v", c, drop, like)
				}

				continue
			}

			missed, kept[row.K] = missed+min(len(like), 1), grams
			for gram := range grams {
				holders[row.Team][gram] = append(holders[row.Team][gram], row.K)
			}
		}

		if len(drops) < 50 || 100*missed > missed+len(drops) {
			t.Errorf("%+v: found %d and missed %d", c, len(drops), missed)
		}
	}
}

func TestMinHashKeepsShortAndWordlessTextsApart(t *testing.T) {
	distinct := []any{
		"cat", "dog", "", "", "?!", "?!", "❤️", "☀️", nil, nil,
		"what is 17 times 23 in all", "what is 48 times 52 in all", "thanks a lot", "今天天气很好", "再见",
	}
	rows := rowsOf(append(distinct, "CAT!", "Thanks, a lot.", "今天，天气很好。", "再见！")...)

	_, out := milltest.New(t).Through(rows, `- {uses: dedup_minhash, with: {text: text}}`)
	expect(t, column(out, "text"), distinct...)
}

// Each text shares 90 of 110 words with the next, and 80 of 120 with the one after, so all form one colliding set.
func TestRowsThatFailVerificationStay(t *testing.T) {
	var stream []string
	for i := range 160 {
		stream = append(stream, fmt.Sprint("w", i))
	}

	var texts []any
	for i := range 7 {
		texts = append(texts, strings.Join(stream[10*i:][:100], " "))
	}

	_, out := milltest.New(t).Through(rowsOf(texts...), `- {uses: dedup_minhash, with: {text: text, ngram: 1}}`)
	expect(t, column(out, "k"), "0", "2", "4", "6")
}

func TestOneTemplateMakesOneLargeSet(t *testing.T) {
	const count = 3000

	template := strings.Join(draw(rand.New(rand.NewPCG(1, 1)), 40), " ")

	// With 36 shared grams, tails of 4 words give a similarity of 36/44, and tails of 5 give 36/46.
	for tail, want := range map[int]int{4: 1, 5: count} {
		texts := make([]any, count)
		for i := range texts {
			texts[i] = template
			for word := range tail {
				texts[i] = fmt.Sprintf("%s t%dx%d", texts[i], i, word)
			}
		}

		_, out := milltest.New(t).Through(rowsOf(texts...), `- {uses: dedup_minhash, with: {text: text}}`)
		if len(out) != want {
			t.Errorf("with tails of %d words, %d rows stay, want %d", tail, len(out), want)
		}
	}
}

// The originals share 36 of 46 grams, so they all collide and stay, and fill a small memory many times over. A copy
// has a word more than one of them, which may be kept in any lap.
func TestASetTooLargeForMemoryHasTheSameDrops(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	template, texts := strings.Join(draw(rng, 40), " "), make([]any, 2000)

	var want []milltest.Drop

	for i := range texts {
		texts[i] = fmt.Sprintf("%s %d a b c d", template, i)

		if source := rng.IntN(i + 1); i%4 == 3 && source%4 != 3 {
			texts[i] = fmt.Sprintf("%s %d a b c d e", template, source)
			want = append(want, milltest.Drop{
				Step: "dedup_minhash", RowID: fmt.Sprint(i), Reason: "near_duplicate", RelatedID: fmt.Sprint(source),
				Score: 41.0 / 42,
			})
		}
	}

	for _, memory := range []int64{1 << 30, 128 << 10} {
		mill, rows := milltest.New(t), rowsOf(texts...)
		run, out := mill.Through(rows, `- {uses: dedup_minhash, with: {text: text}}`, milltest.Memory(memory))

		drops := dropsByRow(t, rows, out, mill.Drops(run))
		if len(drops) != len(want) {
			t.Fatalf("in %d bytes: %d drops, want %d", memory, len(drops), len(want))
		}

		for _, drop := range want {
			if drops[drop.RowID] != drop {
				t.Fatalf("in %d bytes: got %+v, want %+v", memory, drops[drop.RowID], drop)
			}
		}
	}
}

func TestThreadsMemoryAndFilesChangeNothing(t *testing.T) {
	rows := corpus(7, 1500)

	outcome := func(files int, options ...milltest.Option) (string, []milltest.Drop) {
		mill := milltest.New(t)

		var paths []string
		for i := range files {
			paths = append(paths, fmt.Sprintf("%q", mill.JSONL(rows[i*len(rows)/files:(i+1)*len(rows)/files])))
		}

		run := mill.Run(`
- {uses: read, with: {path: [`+strings.Join(paths, ", ")+`], id_column: k}}
- {uses: dedup_exact, with: {text: text, keep: quality}}
- {uses: dedup_minhash, with: {text: text, keep: quality}}
- {uses: dataset, with: {name: out}}`, options...)

		drops := mill.Drops(run)
		dropsByRow(t, rows, mill.Rows("out"), drops)

		return run.Outputs[0].ContentSHA256, drops
	}

	wantHash, wantDrops := outcome(1, milltest.Threads(1))

	hash, drops := outcome(5, milltest.Threads(7), milltest.Memory(1<<20))
	if hash != wantHash || !reflect.DeepEqual(drops, wantDrops) {
		t.Errorf("got %s with %d drops, want %s with the same %d", hash, len(drops), wantHash, len(wantDrops))
	}
}
