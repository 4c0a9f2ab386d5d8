package stats_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/rowmill/rowmill/internal/stats"
)

// The bounds are those of cohens_kappa in statsmodels 0.15, on the counts plus one.
func TestTheIntervalOfKappaIsThatOfStatsmodels(t *testing.T) {
	for counts, want := range map[[4]int][3]float64{
		{54, 6, 8, 32}: {0.705882, 0.533400, 0.822637},
		{10, 0, 0, 10}: {1, 0.612183, 1},
		{30, 2, 25, 3}: {0.047059, -0.114740, 0.209196},
	} {
		got := stats.Confusion{
			TruePositives: counts[0], FalseNegatives: counts[1], FalsePositives: counts[2], TrueNegatives: counts[3],
		}.KappaInterval()

		for i, figure := range []stats.Number{got.Estimate, got.Low, got.High} {
			if !(math.Abs(float64(figure)-want[i]) < 1e-6) {
				t.Errorf("%v gives %v, want %v", counts, got, want)
			}
		}
	}
}

// With as many good rows as bad ones, the true kappa is sensitivity + specificity - 1.
func TestTheIntervalOfKappaCoversTheTruthInSmallSamples(t *testing.T) {
	const samples = 2000

	random := rand.New(rand.NewPCG(1, 2))

	for _, right := range []float64{0.6, 0.8, 0.95} {
		covered := 0

		for range samples {
			var c stats.Confusion

			for range 20 {
				good := random.IntN(2) == 0
				c.Add(good, good == (random.Float64() < right))
			}

			if found, truth := c.KappaInterval(), stats.Number(2*right-1); found.Low <= truth && truth <= found.High {
				covered++
			}
		}

		if covered < samples*93/100 {
			t.Errorf("for a judge that is right %v of the time, %d of %d intervals cover", right, covered, samples)
		}
	}
}
