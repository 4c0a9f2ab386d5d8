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

func TestACriticThatHasGoneAstrayVouchesForNothing(t *testing.T) {
	done := training{
		Result: &ppo.Result{Curves: []ppo.Point{{Costs: []float64{0.05}}}, Coverage: 1, Effective: 1000, Astray: true},
		Record: policy.Record{CostNames: []string{"leaks"}, Limits: []float64{0.2}}, basis: estimated,
	}

	if met, got := done.judge(0); met != nil || !strings.Contains(got, "below that of every step") {
		t.Errorf("got %q", got)
	}
}

func TestAMeasurementVouchesOnlyForWhatLuckCannotExplain(t *testing.T) {
	for _, c := range []struct {
		cost, most, limit, tolerance float64
		want                         string
	}{
		{0.1, 0.15, 0.2, 0, "The limits were met."},
		{0.19, 0.22, 0.2, 0, "The measurement cannot tell whether the limits were met, as leaks could be as much as 0.22."},
		{0.19, 0.22, 0.2, 0.03, "The limits were met."},
		{0.21, 0.24, 0.2, 0, "The limits were NOT met."},
		{0, 0.046, 0.0005, 0, "could be as much as 0.046"},
		{0, 0.046, 0, 0, "The limits were met."},
	} {
		done := training{
			Result: &ppo.Result{Curves: []ppo.Point{{Costs: []float64{c.cost}}}, MostCosts: []float64{c.most}},
			Record: policy.Record{CostNames: []string{"leaks"}, Limits: []float64{c.limit}}, basis: measured,
		}

		met, got := done.judge(c.tolerance)
		if !strings.Contains(got, c.want) || (met == nil) != strings.Contains(c.want, "could be") {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestFiguresThatCannotBeTrustedHaveACaveat(t *testing.T) {
	for _, c := range []struct {
		basis basis
		last  ppo.Point
		want  string
	}{
		{estimated, ppo.Point{Return: 1.52}, "the estimated return, 1.52, is above the 1 of the best logged episode"},
		{estimated, ppo.Point{Return: 1.01, Length: 5000}, ""},
		{measured, ppo.Point{Return: 1.52, Length: 2048}, ""},
		{measured, ppo.Point{Length: 5000}, "episodes of 5000 steps are longer than `n_steps`"},
	} {
		done := training{
			Result: &ppo.Result{Curves: []ppo.Point{c.last}, BestReturn: 1, Episodes: 1},
			Record: policy.Record{Limits: []float64{0.2}}, basis: c.basis,
		}

		if got := done.caveat(2048); !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
