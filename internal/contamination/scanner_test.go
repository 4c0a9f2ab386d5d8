package contamination

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func scannerOf(ngram int, items ...string) *Scanner {
	builder := NewBuilder(ngram)
	for _, item := range items {
		builder.Add(item)
	}

	return NewScanner(builder.Index())
}

func gramsOf(n int, texts ...string) map[string]bool {
	grams := map[string]bool{}

	for _, text := range texts {
		words := strings.Fields(text)
		for i := range min(len(words), max(1, len(words)-n+1)) {
			grams[strings.Join(words[i:min(i+n, len(words))], " ")] = true
		}
	}

	return grams
}

// countedGrams returns the grams that count for each item, and how many items have only stock wording.
func countedGrams(n int, items []string) (counted [][]string, onlyStock int) {
	holders := map[string]int{}

	for _, item := range items {
		for gram := range gramsOf(n, item) {
			holders[gram]++
		}
	}

	for _, item := range items {
		var all, own []string

		for gram := range gramsOf(n, item) {
			if all = append(all, gram); holders[gram] <= 10 {
				own = append(own, gram)
			}
		}

		if own == nil {
			own, onlyStock = all, onlyStock+1
		}

		counted = append(counted, own)
	}

	return counted, onlyStock
}

func largestShare(counted [][]string, row map[string]bool) Match {
	best := Match{Of: 1}

	for item, grams := range counted {
		match := Match{Item: item, Of: len(grams)}

		for _, gram := range grams {
			if row[gram] {
				match.Held++
			}
		}

		if float64(match.Held)/float64(match.Of) > float64(best.Held)/float64(best.Of) {
			best = match
		}
	}

	return best
}

func draw(rng *rand.Rand, vocabulary, count int) string {
	var text strings.Builder
	for range count {
		fmt.Fprintf(&text, "w%d ", rng.IntN(1+rng.IntN(vocabulary)))
	}

	return text.String()
}

func TestScannerAgreesWithBruteForce(t *testing.T) {
	var clean, partial, whole, onlyStock int

	for seed := range uint64(100) {
		rng := rand.New(rand.NewPCG(seed, 0))
		n, vocabulary, items := 1+rng.IntN(5), 3<<rng.IntN(5), make([]string, 1+rng.IntN(150))

		for i := range items {
			items[i] = draw(rng, vocabulary, 1+rng.IntN(20))
		}

		scanner := scannerOf(n, items...)
		counted, stock := countedGrams(n, items)
		onlyStock += stock

		for range 50 {
			texts := []string{draw(rng, vocabulary, rng.IntN(25)), draw(rng, vocabulary, rng.IntN(4))}
			for _, text := range texts {
				scanner.Scan(text)
			}

			want := largestShare(counted, gramsOf(n, texts...))
			if got := scanner.Finish(); got != want {
				t.Fatalf("seed %d, %q: got %+v, want %+v", seed, texts, got, want)
			}

			switch want.Held {
			case 0:
				clean++
			case want.Of:
				whole++
			default:
				partial++
			}
		}
	}

	if min(clean, partial, whole, onlyStock) < 100 {
		t.Errorf("too few of a kind: %d clean, %d partial, %d whole, %d only stock", clean, partial, whole, onlyStock)
	}
}

func TestAnIndexWithoutItemsMatchesNothing(t *testing.T) {
	scanner := scannerOf(8, "", "?!")
	if scanner.Scan("?! some words"); scanner.Finish().Held != 0 {
		t.Error("a row matched")
	}
}

func TestRepeatsCountOnceAndAreNotHeld(t *testing.T) {
	scanner := scannerOf(2, "a b c d e")
	scanner.Scan(strings.Repeat("a b c ", 100_000))

	if room := cap(scanner.found); room > 1<<14 {
		t.Errorf("took room for %d grams", room)
	}

	if got := scanner.Finish(); got != (Match{Held: 2, Of: 4}) {
		t.Errorf("got %+v", got)
	}
}

func quote(t *testing.T, text string) string {
	t.Helper()

	quoted, err := json.Marshal(text)
	if err != nil {
		t.Fatal(err)
	}

	return string(quoted)
}

func TestEscapesHideNothing(t *testing.T) {
	const code, latex = "def add(a, b):\n\treturn a<b", `find \frac{1}{2} \times \nu`

	scanner := scannerOf(4, code, latex, "中文𠮷é")

	for text, item := range map[string]int{
		quote(t, code):           0,
		quote(t, quote(t, code)): 0,
		"cut short: " + strings.TrimSuffix(quote(t, code), `"`): 0,
		latex:                                1,
		quote(t, latex):                      1,
		`"\u4e2d\u6587\ud842\udfb7\u00E9" \`: 2,
	} {
		scanner.ScanEscaped(text)

		if got := scanner.Finish(); got.Item != item || got.Held != got.Of {
			t.Errorf("%s: got %+v, want all of item %d", text, got, item)
		}
	}
}

func FuzzUnescape(f *testing.F) {
	for _, text := range []string{``, `\`, `\u12`, `\x\u+123`, `a\"\\\/\b\f\n\r\t`, `\ud83d\ude00\ud83d\u0041\ude00`} {
		f.Add(text)
	}

	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "")
		got := unescape(text)

		var want string
		if json.Unmarshal([]byte(`"`+text+`"`), &want) == nil && got != want {
			t.Errorf("%s became %q, want %q", text, got, want)
		}
	})
}

func BenchmarkScanCleanText(b *testing.B) {
	rng, items := rand.New(rand.NewPCG(1, 1)), make([]string, 10_000)
	for i := range items {
		items[i] = draw(rng, 20_000, 50)
	}

	scanner, text := scannerOf(8, items...), draw(rng, 20_000, 500_000)
	b.SetBytes(int64(len(text)))

	for b.Loop() {
		scanner.Scan(text)
		scanner.Finish()
	}
}
