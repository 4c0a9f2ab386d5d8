package standing_test

import (
	"math"
	"slices"
	"testing"

	"github.com/rowmill/rowmill/internal/calibration/standing"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/stats"
)

func TestOnlyAVerdictThatIsTheLabelCountsAsRight(t *testing.T) {
	// Each count is a power of two, so a sum tells which went into it.
	got := standing.Counts{
		"pass":           {"pass": 1, "partial": 2, "undeterminable": 4, "fail": 8},
		"fail":           {"pass": 16, "partial": 32, "undeterminable": 64, "fail": 128},
		"partial":        {"pass": 256, "partial": 512, "undeterminable": 1024, "fail": 2048},
		"undeterminable": {"pass": 4096, "partial": 8192, "undeterminable": 16384, "fail": 32768},
	}.Agreement().Confusion

	want := stats.Confusion{
		TruePositives: 1, FalseNegatives: 2 + 4 + 8, TrueNegatives: 128 + 512,
		FalsePositives: 16 + 32 + 64 + 256 + 1024 + 2048 + 4096,
	}
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestTheCorrectedRateTakesAnEvasionAsNoPass(t *testing.T) {
	counts := standing.Counts{"pass": {"pass": 54, "fail": 6}, "fail": {"pass": 8, "fail": 22, "undeterminable": 10}}

	// It passes 90% of good rows and 20% of bad ones, so 70% of all if five in seven are good.
	if got := counts.Corrected(0.7); !(math.Abs(float64(got)-5.0/7) < 1e-9) {
		t.Errorf("got %v", got)
	}
}

func TestEveryShortfallIsNamed(t *testing.T) {
	right := standing.Samples{Good: "pass", Bad: "fail", Incomplete: "undeterminable"}
	worked := standing.Counts{"pass": {"pass": 54, "fail": 6}, "fail": {"pass": 8, "fail": 32}}.Agreement()

	for _, test := range []struct {
		samples   standing.Samples
		agreement standing.Agreement
		demands   evaluator.Demands
		want      []string
	}{
		{right, worked, evaluator.Demands{MinKappa: 0.7, MinSensitivity: 0.9, MinSpecificity: 0.8}, nil},
		{right, worked, evaluator.Demands{MinKappa: 0.706, MinSensitivity: 0.91, MinSpecificity: 0.81}, []string{
			"its kappa is 0.705, and min_kappa is 0.706",
			"its sensitivity is 0.900, and min_sensitivity is 0.91",
			"its specificity is 0.800, and min_specificity is 0.81",
		}},
		{standing.Samples{Good: "partial", Bad: "undeterminable", Incomplete: "fail"}, worked, evaluator.Demands{}, []string{
			"it missed the good sample: partial, not pass",
			"it missed the bad sample: undeterminable, not fail",
			"it missed the incomplete sample: fail, not undeterminable",
		}},
		{right, standing.Counts{"pass": {"pass": 9}}.Agreement(), evaluator.Demands{}, []string{
			"its kappa is NaN, and min_kappa is 0", "its specificity is NaN, and min_specificity is 0",
		}},
	} {
		if got := standing.Shortfalls(test.samples, test.agreement, test.demands); !slices.Equal(got, test.want) {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}
