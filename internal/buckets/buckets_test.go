package buckets_test

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rowmill/rowmill/internal/buckets"
	"github.com/rowmill/rowmill/internal/vectors"
	"github.com/rowmill/rowmill/internal/vectors/vectortest"
)

const numbers = 96

func encode(all [][]float64) (codes []vectors.Code) {
	for _, v := range all {
		codes = append(codes, vectors.Encode(nil, v))
	}

	return codes
}

// plan plans for rows of which enough have an exact copy, which shows nothing of how other duplicates differ.
func plan(t *testing.T, rows int, draw vectortest.Source, threshold float64) buckets.Layout {
	t.Helper()

	sample := encode(draw.Take(buckets.SampleSize(rows)))

	return planWith(t, rows, sample, sample[:100], threshold)
}

// planWith takes the partners of the sample's first rows.
func planWith(t *testing.T, rows int, sample, partners []vectors.Code, threshold float64) buckets.Layout {
	t.Helper()

	partners = slices.Concat(partners, make([]vectors.Code, len(sample)-len(partners)))

	layout, err := buckets.Plan(t.Context(), rows, sample, partners, threshold)
	if err != nil {
		t.Fatal(err)
	}

	return buckets.Read(layout.Append(nil))
}

// meet returns the share of new pairs at the threshold that meet, and how many buckets a row visits.
func meet(layout buckets.Layout, draw, toward vectortest.Source, threshold float64) (share, visited float64) {
	const pairs = 1500

	var (
		all       [][]float64
		firstHome uint32
	)

	for _, v := range draw.Take(pairs) {
		all = append(all, v, vectortest.Turn(v, toward(), threshold))
	}

	buckets.NewRouter(layout).Route(encode(all), func(i int, home uint32, visits []uint32) {
		if visited += float64(len(visits)) / (2 * pairs); i%2 == 0 {
			firstHome = home
		} else if slices.Contains(visits, firstHome) {
			share += 1.0 / pairs
		}
	})

	return share, visited
}

func TestPairsAtTheThresholdMeet(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	noise := vectortest.Isotropic(random, numbers)

	for _, data := range []struct {
		name string
		draw vectortest.Source
	}{
		{"isotropic", noise},
		{"few topics", vectortest.Clustered(random, numbers, 5)},
		{"many topics", vectortest.Clustered(random, numbers, 200)},
		{"anisotropic", vectortest.Anisotropic(random, numbers, 200)},
	} {
		for _, threshold := range []float64{0.8, 0.9, 0.95, 0.99} {
			t.Run(fmt.Sprint(data.name, threshold), func(t *testing.T) {
				layout := plan(t, 50_000, data.draw, threshold)

				for _, toward := range []vectortest.Source{noise, data.draw} {
					share, visited := meet(layout, data.draw, toward, threshold)
					t.Logf("%.1f%% meet, by %.1f visits to %d buckets", 100*share, visited, layout.Count)

					if share < 0.96 || threshold >= 0.95 && visited > float64(layout.Count)/3 {
						t.Fail()
					}
				}
			})
		}
	}
}

func TestACrowdDoesNotShortenTheReach(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	noise := vectortest.Isotropic(random, numbers)
	copied := noise()

	for _, crowd := range []float64{0.6, 0.99, 1} {
		layout := plan(t, 50_000, func() []float64 {
			if random.Float64() < crowd {
				return vectortest.Turn(copied, noise(), 0.999)
			}

			return noise()
		}, 0.95)

		if share, _ := meet(layout, noise, noise, 0.95); share < 0.96 {
			t.Errorf("with a crowd of %v, %v of the other pairs meet", crowd, share)
		}
	}
}

func TestExhaustiveBucketsAreEvenAndAllVisited(t *testing.T) {
	homes, router := map[uint32]int{}, buckets.NewRouter(buckets.Exhaustive(14_400))

	router.Route(encode(slices.Repeat([][]float64{{1}}, 30)), func(_ int, home uint32, visits []uint32) {
		if homes[home]++; !slices.Equal(visits, []uint32{0, 1, 2}) {
			t.Errorf("a row visits %v", visits)
		}
	})

	if homes[0] != 10 || homes[1] != 10 || homes[2] != 10 {
		t.Errorf("the homes are %v", homes)
	}
}

// A template gives rows that differ in a few directions only. They cross borders far more often than the rest.
func TestDuplicatesInOneSmallFamilyMeet(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	noise, flat := vectortest.Isotropic(random, numbers), vectortest.Isotropic(random, 14)
	family := func() []float64 { return append(flat(), make([]float64, numbers-14)...) }

	for _, size := range []float64{0.03, 0.1} {
		layout := plan(t, 200_000, func() []float64 {
			if random.Float64() < size {
				return family()
			}

			return noise()
		}, 0.97)

		if share, _ := meet(layout, family, family, 0.97); share < 0.95 {
			t.Errorf("in a family of %v of the rows, %v of the pairs meet", size, share)
		}
	}
}

// Translations all differ in one direction, and k-means draws its borders across just that one.
func TestDuplicatesThatDifferInOneWayMeet(t *testing.T) {
	const threshold, rows = 0.9, 200_000

	random := rand.New(rand.NewPCG(4, 4))
	meaning, side := vectortest.Isotropic(random, numbers-1), math.Sqrt((1-threshold)/2)
	in := func(language float64, v []float64) []float64 {
		axis := append(make([]float64, numbers-1), language)

		return vectortest.Turn(append(slices.Clone(v), 0), axis, math.Sqrt(1-side*side))
	}

	var sample, partners [][]float64

	for i, v := range meaning.Take(buckets.SampleSize(rows)) {
		sample, partners = append(sample, in(float64(i%2*2-1), v)), append(partners, in(float64(1-i%2*2), v))
	}

	other := func() []float64 { return append(make([]float64, numbers-1), 1) }

	for _, audited := range []int{0, 3, 99, 100, 400} {
		layout := planWith(t, rows, encode(sample), encode(partners[:audited]), threshold)

		share, _ := meet(layout, func() []float64 { return in(-1, meaning()) }, other, threshold)
		if share < 0.95 || audited < 100 && layout.Centres != nil {
			t.Errorf("with %d real pairs to go by, %v meet in %d buckets", audited, share, len(layout.Centres))
		}
	}
}

// The digest is of a run on amd64 with AVX2. Any other processor, and the tag purego, must give the same.
func TestEveryProcessorPlansAlike(t *testing.T) {
	random, digest := rand.NewPCG(5, 5), sha256.New()

	whole := func() []float64 {
		v := make([]float64, 41)
		for i := range v {
			v[i] = float64(int(random.Uint64()%2001) - 1000)
		}

		return v
	}

	layout := plan(t, 100_000, whole, 0.97)
	digest.Write(layout.Append(nil))

	buckets.NewRouter(layout).Route(encode(vectortest.Source(whole).Take(500)), func(_ int, home uint32, visits []uint32) {
		fmt.Fprintln(digest, home, visits)
	})

	if got := fmt.Sprintf("%d %.8x", len(layout.Centres), digest.Sum(nil)); got != "52 45e52489adb5d23f" {
		t.Errorf("got %s", got)
	}
}
