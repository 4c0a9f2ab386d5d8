package stats_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/rowmill/rowmill/internal/stats"
)

func wantGrowth(t *testing.T, got stats.Interval, want string) {
	t.Helper()

	if text := fmt.Sprintf("%.6g %.6g %.6g", got.Estimate, got.Low, got.High); text != want {
		t.Errorf("got %s, want %s", text, want)
	}
}

// The first figures are from NumPy's covariances and SciPy's t.
func TestRatioGrowth(t *testing.T) {
	before := stats.Totals{
		Numerators:   []float64{.8, 1.2, 1.0, 2.4, 2.0, .9, 1.1, 1.3, 1.8, 1.5},
		Denominators: []float64{4, 4, 3, 1, 1, 3, 4, 3, 2, 3},
	}
	after := stats.Totals{Numerators: []float64{2, 2.5, 1.5, 3, 2.2, 1.9}, Denominators: []float64{3, 2, 4, 2, 3, 3}}
	free := stats.Totals{Numerators: make([]float64, 6), Denominators: after.Denominators}
	futile := stats.Totals{Numerators: after.Numerators, Denominators: make([]float64, 6)}

	wantGrowth(t, stats.RatioGrowth(before, after), "1.54118 0.787572 3.01588")
	wantGrowth(t, stats.RatioGrowth(free, free), "1 1 1")
	wantGrowth(t, stats.RatioGrowth(free, after), "+Inf +Inf +Inf")
	wantGrowth(t, stats.RatioGrowth(before, futile), "+Inf +Inf +Inf")
	wantGrowth(t, stats.RatioGrowth(futile, futile), "NaN NaN NaN")
}

// The intervals are those of scipy.stats.quantile_test for the numbers from 1 to n. Copies of a value add nothing.
func TestClusteredQuantile(t *testing.T) {
	for n, want := range map[int]string{71: "68 63 +Inf", 72: "69 64 72", 200: "190 184 197", 1000: "950 936 964"} {
		for _, copies := range []int{1, 4} {
			groups := make([][]float64, n)
			for i := range groups {
				groups[i] = slices.Repeat([]float64{float64(i + 1)}, copies)
			}

			wantGrowth(t, stats.ClusteredQuantile(groups, 0.95), want)
		}
	}

	wantGrowth(t, stats.ClusteredQuantile(nil, 0.95), "NaN 0 +Inf")
}

func TestGrowthJoinsReachesAsTheSidesOfARightTriangle(t *testing.T) {
	e := func(power float64) stats.Number { return stats.Number(math.Exp(power)) }
	before := stats.Interval{Estimate: 1, Low: e(-5), High: e(3)}
	got := stats.Growth(before, stats.Interval{Estimate: e(1), Low: e(-3), High: e(13)})

	wantGrowth(t, got, fmt.Sprintf("%.6g %.6g %.6g", e(1), e(1-5), e(1+13)))
}
