package vectors_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/rowmill/rowmill/internal/vectors"
	"github.com/rowmill/rowmill/internal/vectors/vectortest"
)

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func encode(all [][]float64) []vectors.Code {
	codes := make([]vectors.Code, len(all))
	for i, v := range all {
		codes[i] = vectors.Encode(nil, v)
	}

	return codes
}

// product is exact, as a code's numbers are whole.
func product(a, b vectors.Code) int32 {
	var sum float64

	others := b.Floats(nil)
	for i, x := range a.Floats(nil) {
		sum += x * others[i]
	}

	return int32(sum)
}

func TestTheScoreOfTwoCodesIsTheirProduct(t *testing.T) {
	random := seeded()

	for numbers := 1; numbers <= 13; numbers++ {
		a, b := make([]float64, numbers), make([]float64, numbers)
		for i := range a {
			a[i], b[i] = random.NormFloat64(), random.NormFloat64()
		}

		x, y := vectors.Encode(nil, a), vectors.Encode(nil, b)
		if got, want := x.Score(y), product(x, y); got != want {
			t.Errorf("%d numbers: got %d, want %d", numbers, got, want)
		}
	}
}

func TestAdmit(t *testing.T) {
	for _, c := range []struct {
		vector []float64
		want   error
	}{
		{[]float64{3, 4}, nil},
		{[]float64{3e300, 4e300}, nil},
		{[]float64{3 * 5e-324, 4 * 5e-324}, nil},
		{nil, vectors.ErrZero},
		{[]float64{0, math.Copysign(0, -1)}, vectors.ErrZero},
		{[]float64{math.NaN(), 1}, vectors.ErrNotFinite},
		{[]float64{1, math.Inf(-1)}, vectors.ErrNotFinite},
	} {
		if err := vectors.Admit(c.vector); !errors.Is(err, c.want) {
			t.Errorf("%v: got %v, want %v", c.vector, err, c.want)
		} else if err == nil && !(math.Abs(vectors.Cosine(c.vector, []float64{1, 0})-0.6) < 1e-15) {
			t.Errorf("%v has lost its direction", c.vector)
		}
	}
}

func TestCosine(t *testing.T) {
	for _, numbers := range []int{1, 2, 7, 384} {
		all := vectortest.Isotropic(seeded(), numbers).Take(200)

		for i, v := range all[1:] {
			if got, want := vectors.Cosine(v, all[i]), vectortest.Cosine(v, all[i]); math.Abs(got-want) > 1e-14 {
				t.Fatalf("got %v, want %v", got, want)
			}

			if got := vectors.Cosine(v, v); got != 1 {
				t.Fatalf("a vector's cosine to itself is %v", got)
			}
		}
	}
}

// The second product is 1 - 2⁻⁶⁰, which rounds to 1. Fused with the sum, it would leave that much.
func TestProductsAreRoundedBeforeTheyAreAdded(t *testing.T) {
	if got := vectors.Dot([]float64{-1, 1 + 0x1p-30}, []float64{1, 1 - 0x1p-30}); got != 0 {
		t.Errorf("got %g", got)
	}
}

func TestPackingLosesNothing(t *testing.T) {
	for size, v := range map[int][]float64{13: {0.5, -3, float64(float32(0.1))}, 25: {0.5, 1e300, 0.1}} {
		if packed := vectors.Pack(nil, v); len(packed) != size || !slices.Equal(packed.Unpack(nil), v) {
			t.Errorf("%v came back from %d bytes as %v", v, len(packed), packed.Unpack(nil))
		}
	}
}

func TestBothKernelsGiveTheExactProducts(t *testing.T) {
	for _, numbers := range []int{1, 2, 5, 384, 7001} {
		all := vectortest.Isotropic(seeded(), numbers).Take(20 + 2800/max(10, numbers))

		// These have the largest numbers, and the largest sums of numbers.
		for _, sign := range []float64{1, -1} {
			all = append(all, slices.Repeat([]float64{sign}, numbers), append(make([]float64, numbers-1), sign))
		}

		codes := encode(all)
		queries := codes[len(codes)-7:]

		for name, set := range map[string]*vectors.Set{
			"fast": vectors.NewSet(codes...), "portable": vectors.NewPortableSet(codes...),
		} {
			for _, from := range []int{0, 5, 17, len(codes) - 1, len(codes)} {
				next := slices.Repeat([]int{from}, len(queries))

				set.Score(queries, from, func(query, first int, scores []int32) {
					for i, got := range scores {
						if want := product(queries[query], codes[next[query]]); got != want || first+i != next[query] {
							t.Fatalf("%s, %d numbers, at %d: got %d, want %d", name, numbers, first+i, got, want)
						}

						next[query]++
					}
				})

				if slices.Min(next) != len(codes) {
					t.Fatalf("%s: the queries ended at %v of %d codes", name, next, len(codes))
				}
			}
		}
	}
}

// atLeast returns, for each row of scores, the positions from one on that reach a score.
func atLeast(scores [][]int32, from int, least int32) [][]int {
	found := make([][]int, len(scores))

	for query, row := range scores {
		for position := from; position < len(row); position++ {
			if row[position] >= least {
				found[query] = append(found[query], position)
			}
		}
	}

	return found
}

func TestFindGivesUpOnNoPairThatReachesTheScore(t *testing.T) {
	random := seeded()

	for _, numbers := range []int{1, 3, 33, 384, 1030} {
		draw := vectortest.Isotropic(random, numbers)
		all := draw.Take(300)

		for i := 0; numbers > 1 && i < 20; i++ {
			all[random.IntN(len(all))] = vectortest.Turn(all[i%7], draw(), 0.5+random.Float64()/2)
		}

		// Their first numbers differ by more than 16 bits hold.
		all[5], all[290] = make([]float64, numbers), make([]float64, numbers)
		all[5][0], all[290][0] = 1, -1

		codes := encode(all)
		queries, scores := codes[:7], make([][]int32, 7)

		for query := range queries {
			for _, code := range codes {
				scores[query] = append(scores[query], product(queries[query], code))
			}
		}

		// Each of the highest scores is itself the least once, so that its pair is right at the limit.
		ranked := slices.Sorted(slices.Values(slices.Concat(scores...)))

		for _, set := range []*vectors.Set{vectors.NewSet(codes...), vectors.NewPortableSet(codes...)} {
			for _, least := range append(ranked[len(ranked)-20:], ranked[0], 0) {
				got, from := make([][]int, 7), random.IntN(20)
				set.Find(queries, from, least, func(query, position int) { got[query] = append(got[query], position) })

				if want := atLeast(scores, from, least); !reflect.DeepEqual(got, want) {
					t.Fatalf("%d numbers, a score of %d: got %v, want %v", numbers, least, got, want)
				}
			}
		}
	}
}

func TestNoPairAtTheThresholdScoresTooLow(t *testing.T) {
	// Equal numbers all round the same way, which is the worst case, and some count of them makes that a whole half.
	for numbers := 1; numbers < 2000; numbers++ {
		code := vectors.Encode(nil, slices.Repeat([]float64{1}, numbers))
		if got, least := product(code, code), vectors.LeastScore(1, numbers); got < least {
			t.Fatalf("%d numbers: the score %d is under %d", numbers, got, least)
		}
	}

	draw := vectortest.Isotropic(seeded(), 384)

	for _, threshold := range []float64{0.5, 0.8, 0.95} {
		for _, v := range draw.Take(100) {
			codes := encode([][]float64{v, vectortest.Turn(v, draw(), threshold), vectortest.Turn(v, draw(), threshold-0.001)})

			var found []int

			vectors.NewSet(codes...).Find(codes[:1], 1, vectors.LeastScore(threshold, 384), func(_, position int) {
				found = append(found, position)
			})

			if !slices.Equal(found, []int{1}) {
				t.Fatalf("at %v, found %v", threshold, found)
			}
		}
	}
}

func TestNearestIsTheFirstOfTheBest(t *testing.T) {
	draw := vectortest.Isotropic(seeded(), 6)
	codes, queries := slices.Repeat(encode(draw.Take(300)), 2), encode(draw.Take(270))

	for i, got := range vectors.NewSet(codes...).Nearest(queries) {
		want := vectors.Match{Score: math.MinInt32}

		for position, code := range codes {
			if score := product(queries[i], code); score > want.Score {
				want = vectors.Match{Position: position, Score: score}
			}
		}

		if got != want {
			t.Fatalf("query %d: got %v, want %v", i, got, want)
		}
	}
}

func TestSieveAgreesWithBruteForce(t *testing.T) {
	const threshold = 0.9

	random := seeded()
	all := vectortest.Isotropic(random, 5).Take(900)

	var (
		offers []vectors.Offer
		kept   []int
		want   []int
	)

	for i, v := range all {
		offer := vectors.Offer{Vector: vectors.Pack(nil, v), Home: random.Uint32N(3), Visits: []uint32{2, uint32(i % 2)}}
		like := slices.IndexFunc(kept, func(k int) bool {
			home := offers[k].Home

			return slices.Contains(offers[k].Visits, home) && slices.Contains(offer.Visits, home) &&
				vectortest.Cosine(v, all[k]) >= threshold
		})

		if offers, want = append(offers, offer), append(want, like); like < 0 {
			kept = append(kept, i)
		}
	}

	for _, size := range []int{1, 37, len(offers)} {
		var got []int

		sieve := vectors.NewSieve(threshold)

		for some := range slices.Chunk(offers, size) {
			for _, verdict := range sieve.Sift(some) {
				got = append(got, verdict.Like)
			}
		}

		if !slices.Equal(got, want) {
			t.Errorf("%d at a time: got %v, want %v", size, got, want)
		}
	}
}

func BenchmarkFind(b *testing.B) {
	codes := encode(vectortest.Clustered(seeded(), 384, 20).Take(2048))

	for name, set := range map[string]*vectors.Set{
		"fast": vectors.NewSet(codes...), "portable": vectors.NewPortableSet(codes...),
	} {
		for _, threshold := range []float64{0.6, 0.8, 0.95} {
			b.Run(fmt.Sprint(name, "/", threshold), func(b *testing.B) {
				for b.Loop() {
					set.Find(codes[:128], 0, vectors.LeastScore(threshold, 384), func(int, int) {})
				}

				b.ReportMetric(float64(b.Elapsed())/float64(b.N*128*len(codes)), "ns/pair")
			})
		}
	}
}
