package jaccard

import (
	"maps"
	"math/rand/v2"
	"testing"
)

func TestPoolAgreesWithBruteForce(t *testing.T) {
	var indexed, onThreshold int

	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 1))
		threshold := []float64{0.5, 0.6, 2.0 / 3, 0.75, 0.8, 0.9, 1, 0.5 + rng.Float64()/2}[seed%8]
		universe := fresh(rng, 20<<rng.IntN(7))

		var all [][]uint64
		for range 500 {
			all = append(all, variant(rng, universe, all))
		}

		rng.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })

		count := 1 + rng.IntN(300)
		held, shown := all[:count], all[count:]
		pool, got, want := NewPool(threshold, held), map[int]Match{}, map[int]Match{}

		for at, set := range shown {
			pool.Take(set, func(taken int, similarity float64) {
				if got[taken] = (Match{Kept: at, Similarity: similarity}); pool.index != nil {
					indexed++
				}
			})
		}

		for i, set := range held {
			if match, found := firstAlike(shown, set, threshold); found {
				if want[i] = match; match.Similarity == threshold {
					onThreshold++
				}
			}
		}

		if !maps.Equal(got, want) {
			t.Fatalf("seed %d: got %v, want %v", seed, got, want)
		}
	}

	if indexed < 1000 || onThreshold < 300 {
		t.Errorf("only %d matches came from an index, and %d were on the threshold", indexed, onThreshold)
	}
}

// The sets share a template, which makes them collide but not alike.
func BenchmarkPoolOfOneTemplate(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 1))
	template, sets := fresh(rng, 236), make([][]uint64, 6000)

	for i := range sets {
		sets[i] = setOf(template, fresh(rng, 60))
	}

	pool, shown := NewPool(0.8, sets[:3000]), sets[3000:]

	for i := 0; b.Loop(); i++ {
		pool.Take(shown[i%len(shown)], func(int, float64) { b.Fatal("the sets are alike") })
	}
}
