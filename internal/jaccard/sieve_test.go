package jaccard

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func fresh(rng *rand.Rand, n int) []uint64 {
	grams := make([]uint64, n)
	for i := range grams {
		grams[i] = rng.Uint64()
	}

	return grams
}

func setOf(parts ...[]uint64) []uint64 {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(parts...))))
}

func firstAlike(kept [][]uint64, set []uint64, threshold float64) (Match, bool) {
	for at, other := range kept {
		shared := 0

		for _, gram := range set {
			if _, ok := slices.BinarySearch(other, gram); ok {
				shared++
			}
		}

		if alike := float64(shared) / float64(len(set)+len(other)-shared); alike >= threshold {
			return Match{Kept: at, Similarity: alike}, true
		}
	}

	return Match{}, false
}

// variant draws a small set, mostly near an earlier one, so that many pairs land exactly on a threshold.
func variant(rng *rand.Rand, universe []uint64, earlier [][]uint64) []uint64 {
	var set []uint64

	added := 1 + rng.IntN(30)
	if len(earlier) > 0 && rng.IntN(5) > 0 {
		set, added = slices.Clone(earlier[rng.IntN(len(earlier))]), rng.IntN(4)
		rng.Shuffle(len(set), func(i, j int) { set[i], set[j] = set[j], set[i] })
		set = set[:max(1, len(set)-rng.IntN(4))]
	}

	for range added {
		set = append(set, universe[rng.IntN(1+rng.IntN(len(universe)))])
	}

	return setOf(set)
}

func TestSieveAgreesWithBruteForce(t *testing.T) {
	var indexed, onThreshold int

	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 0))
		threshold := []float64{0.5, 0.55, 0.6, 2.0 / 3, 0.7, 0.75, 0.8, 0.9, 1, 0.5 + rng.Float64()/2}[seed%10]
		sieve, universe := NewSieve(threshold), fresh(rng, 20<<rng.IntN(7))

		var all, kept [][]uint64

		for range 500 {
			set := variant(rng, universe, all)
			all = append(all, set)

			want, due := firstAlike(kept, set, threshold)
			if got, found := sieve.Offer(set); found != due || found && got != want {
				t.Fatalf("seed %d, set %d: got %+v, %v; want %+v, %v", seed, len(all), got, found, want, due)
			}

			switch {
			case !due:
				kept = append(kept, set)
			case want.Similarity == threshold:
				onThreshold++
			}

			if due && sieve.index != nil {
				indexed++
			}
		}
	}

	if indexed < 1000 || onThreshold < 1000 {
		t.Errorf("only %d matches came from an index, and %d were on the threshold", indexed, onThreshold)
	}
}

func TestLikenessDoesNotChain(t *testing.T) {
	stream, sieve := fresh(rand.New(rand.NewPCG(1, 1)), 200), NewSieve(0.8)

	// Each set shares 90 of 110 grams with the next, and 80 of 120 with the one after.
	for i := range 10 {
		if _, found := sieve.Offer(setOf(stream[10*i:][:100])); found != (i%2 == 1) {
			t.Errorf("set %d: found is %v", i, found)
		}
	}
}

// A family makes set i of n from shared templates, and says how many of the n are to be kept at 0.8.
type family struct {
	set  func(rng *rand.Rand, i, n int) []uint64
	kept func(n int) int
}

func families() map[string]family {
	rng := rand.New(rand.NewPCG(2, 2))
	first, second := fresh(rng, 146), fresh(rng, 146)
	all := func(n int) int { return n }

	return map[string]family{
		"all duplicates": {
			func(rng *rand.Rand, _, _ int) []uint64 { return setOf(first, fresh(rng, 2)) },
			func(int) int { return 1 },
		},
		"all just under": {func(rng *rand.Rand, _, _ int) []uint64 { return setOf(first, fresh(rng, 19)) }, all},
		"of many sizes": {
			func(rng *rand.Rand, _, _ int) []uint64 { return setOf(first, fresh(rng, 19+rng.IntN(20))) }, all,
		},
		"a late template": {
			func(rng *rand.Rand, i, n int) []uint64 {
				return setOf([][]uint64{first, second}[2*i/n], fresh(rng, 19))
			},
			all,
		},
		"each like all kept": {
			func(rng *rand.Rand, i, n int) []uint64 { return setOf(first, fresh(rng, []int{19, 1}[2*i/n])) },
			func(n int) int { return n / 2 },
		},
	}
}

func TestACrowdIsNotComparedPairwise(t *testing.T) {
	const n = 5000

	for name, family := range families() {
		rng, sieve := rand.New(rand.NewPCG(3, 3)), NewSieve(0.8)
		for i := range n {
			sieve.Offer(family.set(rng, i, n))
		}

		if len(sieve.kept) != family.kept(n) {
			t.Errorf("%s: kept %d, want %d", name, len(sieve.kept), family.kept(n))
		}

		// Comparing all pairs would take some 100,000 steps for each set.
		if steps := sieve.steps / n; steps > 8000 {
			t.Errorf("%s: %d steps for each set", name, steps)
		}
	}
}

func BenchmarkCrowd(b *testing.B) {
	const n = 60_000

	all := families()

	// The hard case: no gram is rare, as every set is the template with one of 20 values in each of 10 slots.
	rng := rand.New(rand.NewPCG(4, 4))
	template, values := fresh(rng, 96), fresh(rng, 10*20*5)
	all["slots"] = family{set: func(rng *rand.Rand, _, _ int) []uint64 {
		parts := [][]uint64{template}
		for slot := range 10 {
			parts = append(parts, values[5*(20*slot+rng.IntN(20)):][:5])
		}

		return setOf(parts...)
	}}

	for name, family := range all {
		b.Run(name, func(b *testing.B) {
			sets := make([][]uint64, n)
			for i := range sets {
				sets[i] = family.set(rng, i, n)
			}

			for b.Loop() {
				sieve := NewSieve(0.8)
				for _, set := range sets {
					sieve.Offer(set)
				}
			}
		})
	}
}
