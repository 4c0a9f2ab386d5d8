package safeppo

import (
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/policy"
	"github.com/rowmill/rowmill/internal/ppo"
)

func TestAnEstimateThatWaversOrRestsOnOddWeightsVouchesForNothing(t *testing.T) {
	for _, c := range []struct {
		basis    basis
		overAt   int
		coverage float64
		want     string
	}{
		{estimated, 17, 1, "The limits appear to be met."},
		{estimated, 18, 1, "over a limit in one of the last rounds"},
		{estimated, 20, 1, "The limits were NOT met."},
		{estimated, 0, 1.2, "a mean of 1.20, not 1"},
		{estimated, 0, 0.6, "about 40% of this policy's choices are rare in them"},
		{measured, 19, 1, "The limits were met."},
	} {
		curves := slices.Repeat([]ppo.Point{{Costs: []float64{0.1}}}, 21)
		curves[c.overAt].Costs = []float64{0.3}

		done := training{
			Result: &ppo.Result{Curves: curves, Coverage: c.coverage, Effective: 1000},
			Record: policy.Record{CostNames: []string{"leaks"}, Limits: []float64{0.2}}, basis: c.basis,
		}

		if _, got := done.judge(0); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
