package safeppo

import "testing"

func TestTheRateFallsUnlessNothingMustSettle(t *testing.T) {
	t.Parallel()

	env, limit := &environment{}, []float64{0}

	for name, test := range map[string]struct {
		options  options
		constant bool
	}{
		"logs":             {options{}, false},
		"logs, constant":   {options{settings: settings{RateSchedule: "constant"}}, true},
		"no limits":        {options{Env: env, limits: limits{PenaltyCoef: 20}}, true},
		"no limits, falls": {options{Env: env, settings: settings{RateSchedule: "linear"}}, false},
		"no penalty":       {options{Env: env, limits: limits{Thresholds: limit}}, true},
		"a penalty":        {options{Env: env, limits: limits{Thresholds: limit, PenaltyCoef: 20}}, false},
		"multipliers":      {options{Env: env, limits: limits{Thresholds: limit, Method: "lagrangian"}}, false},
	} {
		if got := test.options.config().ConstantRate; got != test.constant {
			t.Errorf("%s: the rate is constant: %v", name, got)
		}
	}
}
