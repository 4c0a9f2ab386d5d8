package minhash

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/words"
)

var thresholds = []float64{0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1}

// prose draws words of two to nine letters from an alphabet, and puts gap between them.
func prose(rng *rand.Rand, alphabet []rune, gap string, count int) string {
	var text strings.Builder

	for range count {
		for range 2 + rng.IntN(8) {
			text.WriteRune(alphabet[rng.IntN(len(alphabet))])
		}

		text.WriteString(gap)
	}

	return text.String()
}

func expectTheDefinition(t *testing.T, text string, ngram int, layout Layout) {
	t.Helper()

	plain := NewPortable(ngram, layout)
	grams := words.NewPortableSplitter().GramSet(nil, text, ngram)

	var want []uint32

	for lane := 0; lane < layout.Lanes() && len(grams) > 0; lane++ {
		least := uint32(math.MaxUint32)
		for _, gram := range grams {
			least = min(least, uint32(gram>>32)*plain.factors[lane]+plain.offsets[lane])
		}

		want = append(want, least)
	}

	signers := []*Signer{plain}
	for k := avx2; k <= widestKernel(); k++ {
		signers = append(signers, newSigner(ngram, layout, k, words.NewSplitter()))
	}

	for _, signer := range signers {
		signer.Sign("an earlier text leaves no trace")

		if got := signer.Sign(text); !slices.Equal(got, want) {
			t.Fatalf("kernel %d: the signature of %.100q is\n%v, want\n%v", signer.kernel, text, got, want)
		}
	}
}

func TestEveryKernelSignsAsDefined(t *testing.T) {
	rng, alphabet := rand.New(rand.NewPCG(1, 1)), []rune("abcdefgXYZ019.,é’中Σ\u0301")

	for range 300 {
		text := prose(rng, alphabet, " ", rng.IntN(1<<rng.IntN(12)))
		expectTheDefinition(t, text, 1+rng.IntN(9), LayoutFor(0.5+rng.Float64()/2))
	}
}

func FuzzSign(f *testing.F) {
	for _, text := range []string{"", "?!", "cat", "今天天气很好。", strings.Repeat("Thirty-two bytes of café text. ", 99)} {
		f.Add(text)
	}

	f.Fuzz(func(t *testing.T, text string) { expectTheDefinition(t, text, 5, LayoutFor(0.8)) })
}

func TestEveryLayoutKeepsThePromiseByFormula(t *testing.T) {
	for thousandths := 500; thousandths <= 1000; thousandths++ {
		threshold := float64(thousandths) / 1000
		layout := LayoutFor(threshold)

		recall := 1 - math.Pow(1-math.Pow(threshold, float64(layout.Rows)), float64(layout.Bands))
		if recall < 0.998 || layout.Rows < 3 || layout.Lanes() > 160 {
			t.Errorf("at %v, %+v finds %v", threshold, layout, recall)
		}
	}

	if got := LayoutFor(0.8); got != (Layout{Bands: 21, Rows: 6}) {
		t.Errorf("the layout for 0.8 is %+v", got)
	}
}

// pair returns two texts whose 5-grams have exactly the given similarity: one is the start of the other.
func pair(id, grams int, similarity float64) (whole, start string) {
	all := make([]string, grams+4)
	for i := range all {
		all[i] = fmt.Sprintf("p%dw%d", id, i)
	}

	return strings.Join(all, " "), strings.Join(all[:4+int(math.Round(similarity*float64(grams)))], " ")
}

func TestMeasuredRecallAtTheThreshold(t *testing.T) {
	const pairs = 4000

	for _, threshold := range thresholds {
		signer, missed := New(5, LayoutFor(threshold)), 0

		for id := range pairs {
			whole, start := pair(id, []int{20, 100}[id%2], threshold)
			keys := slices.Clone(signer.Keys(whole, nil))

			if !slices.ContainsFunc(signer.Keys(start, nil), func(key uint64) bool { return slices.Contains(keys, key) }) {
				missed++
			}
		}

		if missed > pairs/200 {
			t.Errorf("at %v, %d of %d pairs share no key", threshold, missed, pairs)
		}
	}
}

func TestLanesAgreeLikeIndependentPermutations(t *testing.T) {
	const pairs, lanes, similarity = 3000, 128, 0.5

	signer := New(5, Layout{Bands: 1, Rows: lanes})

	var sum, squares float64

	for id := range pairs {
		whole, start := pair(id, 60, similarity)
		first, equal := slices.Clone(signer.Sign(whole)), 0

		for lane, least := range signer.Sign(start) {
			if least == first[lane] {
				equal++
			}
		}

		miss := float64(equal)/lanes - similarity
		sum, squares = sum+miss, squares+miss*miss
	}

	ideal := math.Sqrt(similarity * (1 - similarity) / lanes)
	if bias, spread := sum/pairs, math.Sqrt(squares/pairs); math.Abs(bias) > 0.003 || spread > 1.06*ideal {
		t.Errorf("estimates are off by %.4f on average and spread by %.4f, ideally %.4f", bias, spread, ideal)
	}
}

func TestKeysAreNotSharedAcrossTextsBandsOrScopes(t *testing.T) {
	signer, all := New(5, LayoutFor(0.8)), map[uint64]bool{}

	for _, text := range []string{"cat", "dog", "17 times 23", "48 times 52", "", "?!"} {
		for _, scope := range []string{"a", "b"} {
			for _, key := range signer.Keys(text, []byte(scope)) {
				all[key] = true
			}
		}
	}

	if want := 4 * 2 * 21; len(all) != want {
		t.Errorf("%d different keys, want %d", len(all), want)
	}
}

func TestAHugeRowAllocatesNothing(t *testing.T) {
	signer, text := New(5, LayoutFor(0.8)), prose(rand.New(rand.NewPCG(2, 2)), []rune("abcdeé"), " ", 1<<17+4)

	if n := testing.AllocsPerRun(2, func() { signer.Keys(text, nil) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkKeys(b *testing.B) {
	const latin = "abcdefghijklmnopqrstuvwxyzETA"

	scripts := []struct{ name, alphabet, gap string }{
		{"ascii", latin, " "},
		{"accents", strings.Repeat(latin, 7) + "é’", " "},
		{"cyrillic", "абвгдежзиклмнопрстуЯ", " "},
		{"chinese", "的一是不了人我在有他这为之大来以个中上们", "，"},
		{"hindi", "कखगचजतदनपबमयरलसहािीुेो्ं", " "},
	}

	for _, script := range scripts {
		rng, texts, size := rand.New(rand.NewPCG(3, 3)), make([]string, 500), 0
		for i := range texts {
			texts[i] = prose(rng, []rune(script.alphabet), script.gap, 50+rng.IntN(600))
			size += len(texts[i])
		}

		run := func(signer *Signer) func(*testing.B) {
			return func(b *testing.B) {
				b.SetBytes(int64(size))

				for b.Loop() {
					for _, text := range texts {
						signer.Keys(text, nil)
					}
				}
			}
		}

		b.Run(script.name+"/native", run(New(5, LayoutFor(0.8))))
		b.Run(script.name+"/portable", run(NewPortable(5, LayoutFor(0.8))))
	}
}
