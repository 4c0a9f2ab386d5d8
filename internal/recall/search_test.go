package recall_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/internal/recall"
	"github.com/rowmill/rowmill/internal/vectors"
)

// world makes tasks as a help desk gets them: variants of 300 requests, some far more common than others, in words
// that follow Zipf's law. A variant lacks some words, has some of its own, and ends on a number.
type world struct {
	*rand.Rand

	word, request *rand.Zipf
	requests      [][]string
	directions    [][]float64
}

func newWorld(dimensions int) *world {
	w := &world{Rand: rand.New(rand.NewPCG(1, 2))}
	w.word, w.request = rand.NewZipf(w.Rand, 1.1, 2, 20_000), rand.NewZipf(w.Rand, 1.1, 5, 299)

	for range 300 {
		w.requests = append(w.requests, w.words(8+w.IntN(25)))
		w.directions = append(w.directions, w.near(make([]float64, dimensions)))
	}

	return w
}

func (w *world) words(n int) (words []string) {
	for range n {
		words = append(words, fmt.Sprint("w", w.word.Uint64()))
	}

	return words
}

func (w *world) near(centre []float64) (vector []float64) {
	for _, x := range centre {
		vector = append(vector, 2*x+w.NormFloat64())
	}

	return vector
}

func (w *world) cases(n int) (cases []recall.Case) {
	for i := range n {
		request := w.request.Uint64()
		kept := slices.DeleteFunc(slices.Clone(w.requests[request]), func(string) bool { return w.IntN(10) == 0 })
		cases = append(cases, recall.Case{
			ID: fmt.Sprintf("%07d", i), TaskID: fmt.Sprint(request), Vector: w.near(w.directions[request]),
			Text:    fmt.Sprint(strings.Join(append(kept, w.words(w.IntN(4))...), " "), " ", w.IntN(1e6)),
			Outcome: []string{"accepted", "failed"}[w.IntN(2)], GroundTruth: recall.Verified,
			Actions: steps(strings.Join(append(w.requests[request][:4:4], w.words(w.IntN(3))...), " ")),
		})
	}

	return cases
}

// bruteForce returns a function that gives every case's score by the textbook's BM25.
func bruteForce(cases []recall.Case) func(query string) []float64 {
	counts, lengths, total := map[string]map[int]float64{}, make([]float64, len(cases)), 0.0

	for i, c := range cases {
		for word := range strings.FieldsSeq(c.Text) {
			if counts[word] == nil {
				counts[word] = map[int]float64{}
			}

			counts[word][i]++
			lengths[i]++
			total++
		}
	}

	return func(query string) []float64 {
		scores, all := make([]float64, len(cases)), float64(len(cases))

		for _, word := range slices.Compact(slices.Sorted(strings.FieldsSeq(query))) {
			holders := float64(len(counts[word]))
			rarity := math.Log(1 + (all-holders+0.5)/(holders+0.5))

			for i, n := range counts[word] {
				scores[i] += rarity * n * 2.2 / (n + 1.2*(0.25+0.75*lengths[i]*all/total))
			}
		}

		return scores
	}
}

func positionOf(cases []recall.Case, m recall.Match) int {
	at, _ := slices.BinarySearchFunc(cases, m.TrajectoryID, func(c recall.Case, id string) int {
		return cmp.Compare(c.ID, id)
	})

	return at
}

func TestSearchAgreesWithBruteForce(t *testing.T) {
	sizes := []int{300, 10_000}
	if !testing.Short() {
		sizes = append(sizes, 100_000)
	}

	for _, size := range sizes {
		w := newWorld(0)
		cases, queries := w.cases(size), w.cases(200)
		x, scoresOf := indexOf(t, cases), bruteForce(cases)
		first, sameTask, flagged := 0, 0, 0

		for _, q := range queries {
			a, scores := ask(t, x, recall.Query{Text: q.Text}), scoresOf(q.Text)
			best := slices.Max(scores)
			bestTask := cases[slices.Index(scores, best)].TaskID

			if a.Approximate {
				flagged++
			}

			if a.Cases[0].TaskID == bestTask {
				sameTask++
			}

			for rank, m := range a.Cases {
				// Each word's points are rounded to a thousandth.
				right := scores[positionOf(cases, m)] > slices.Max(scores)-0.02
				scores[positionOf(cases, m)] = 0

				if right && rank == 0 {
					first++
				} else if !right && !a.Approximate {
					t.Fatalf("%d cases: rank %d of %q is wrong, and is not called approximate", size, rank, q.Text)
				}
			}
		}

		t.Logf("%d cases: of 200, %d have the best case first, %d its task, %d are flagged", size, first, sameTask, flagged)

		if first < 180 || sameTask < 196 || size == 300 && flagged > 0 {
			t.Error("that is too far from brute force")
		}
	}
}

func TestSearchByVectorAgreesWithBruteForce(t *testing.T) {
	sizes := []int{6000}
	if !testing.Short() {
		sizes = append(sizes, 100_000)
	}

	for _, size := range sizes {
		w := newWorld(64)
		cases, right := w.cases(size), 0
		x := indexOf(t, cases)

		for _, q := range w.cases(100) {
			best := 0.0
			for _, c := range cases {
				best = max(best, vectors.Cosine(c.Vector, q.Vector))
			}

			found := ask(t, x, recall.Query{Text: "unheard", Vector: q.Vector}).Cases[0]
			if vectors.Cosine(cases[positionOf(cases, found)].Vector, q.Vector) > best-0.001 {
				right++
			}
		}

		if t.Logf("%d cases: %d of 100 have the nearest first", size, right); right < 85 {
			t.Error("that is too far from brute force")
		}
	}
}

func TestTheOrderOfCasesDoesNotMatter(t *testing.T) {
	w := newWorld(8)
	cases := slices.Concat(w.cases(3000), runs(200, parser, won, "a b"), runs(200, parser, lost, "b a"))
	x := indexOf(t, cases)

	w.Shuffle(len(cases), func(i, j int) { cases[i], cases[j] = cases[j], cases[i] })
	shuffled := indexOf(t, cases)

	for _, c := range cases[:50] {
		q := recall.Query{Text: c.Text, Vector: c.Vector, Steps: c.Actions[:1]}
		equal(t, ask(t, shuffled, q), ask(t, x, q))
	}
}

// BenchmarkRecall takes each query's best time over the passes, which leaves out what else the machine was doing.
func BenchmarkRecall(b *testing.B) {
	for _, dimensions := range []int{0, 384} {
		for _, size := range []int{10_000, 100_000} {
			b.Run(fmt.Sprintf("dimensions=%d/cases=%d", dimensions, size), func(b *testing.B) {
				w, before := newWorld(dimensions), heapBytes()
				x := indexOf(b, w.cases(size))
				held, queries := heapBytes()-before, w.cases(500)

				times := slices.Repeat([]time.Duration{time.Hour}, len(queries))

				for b.Loop() {
					for i, q := range queries {
						start := time.Now()
						ask(b, x, recall.Query{Text: q.Text, Vector: q.Vector, Steps: q.Actions[:2]})
						times[i] = min(times[i], time.Since(start))
					}
				}

				slices.Sort(times)
				b.ReportMetric(float64(times[len(times)*95/100].Microseconds()), "p95-µs")
				b.ReportMetric(held/float64(size), "B/case")
			})
		}
	}
}

func heapBytes() float64 {
	var stats runtime.MemStats

	runtime.GC()
	runtime.ReadMemStats(&stats)

	return float64(stats.HeapAlloc)
}
