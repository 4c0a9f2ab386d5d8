package gate

import (
	"cmp"
	"slices"

	"github.com/rowmill/rowmill/internal/stats"
)

// Summary describes one arm by itself. A figure that depends on unknown values is unknown.
type Summary struct {
	// Trials counts those that were planned, and so includes the missing ones.
	Trials       int `json:"trials"`
	Passes       int `json:"passes"`
	Missing      int `json:"missing"`
	Undetermined int `json:"undeterminable"`

	// PassK is pass^1, pass^2 and so on, as far as every item has trials. A missing trial is no pass.
	PassK []float64 `json:"pass_k"`

	CostPerSuccess stats.Number `json:"cost_per_success"`
	P95MS          stats.Number `json:"p95_ms"`
	TimeoutRate    stats.Number `json:"timeout_rate"`
	RetryRate      stats.Number `json:"retry_rate"`
}

// Summarize describes an arm.
func (d Design) Summarize(arm Arm) (Summary, error) {
	rows, err := d.arrange(arm)
	if err != nil {
		return Summary{}, err
	}

	observed := func(statistic string, value func(*Trial) stats.Range) stats.Number {
		found, _ := measure{Metric{Statistic: statistic}, value}.observe(rows)

		return found.Estimate
	}

	s := Summary{
		Trials: rows.size(), Passes: rows.count(Success), Missing: rows.count(missing),
		Undetermined: rows.count(Undetermined), CostPerSuccess: spendingOf(rows).perSuccess().Estimate,
		P95MS: observed("p95", duration), TimeoutRate: observed(Share, timeout), RetryRate: observed(Share, retry),
	}

	s.PassK = make([]float64, len(slices.MinFunc(rows, func(a, b []Trial) int { return len(a) - len(b) })))

	for k := range s.PassK {
		for _, row := range rows {
			s.PassK[k] += stats.PassK([]int{count(row, Success)}, len(row), k+1)
		}

		s.PassK[k] /= float64(len(rows))
	}

	return s, nil
}

// Shift is an item that the candidate passes more or less often than the baseline, or in which it has a violation.
type Shift struct {
	Item string `json:"item_id"`

	// Of so many Trials in each arm, Baseline and Candidate count passes, and Missing those that either lacks.
	Trials    int `json:"trials"`
	Baseline  int `json:"baseline"`
	Candidate int `json:"candidate"`
	Missing   int `json:"missing"`

	// Violation says that the candidate has one.
	Violation bool `json:"violation"`
}

// Shifts returns the items that got worse and those that got better, as the gates count them. Violations come first,
// and then the largest changes.
func (d Design) Shifts(baseline, candidate Arm) (worse, better []Shift) {
	worse, better = []Shift{}, []Shift{}
	rise := map[string]float64{}

	for _, item := range d.Items {
		before, after, owed := baseline[item.ID], candidate[item.ID], d.trialsOf(item)
		shift := Shift{
			Item: item.ID, Trials: owed, Baseline: count(before, Success), Candidate: count(after, Success),
			Missing: 2*owed - len(before) - len(after), Violation: slices.ContainsFunc(after, violates),
		}

		switch rise[item.ID] = float64(shift.Candidate-shift.Baseline-(owed-len(before))) / float64(owed); {
		case shift.Violation:
			worse, rise[item.ID] = append(worse, shift), rise[item.ID]-3
		case rise[item.ID] < 0:
			worse = append(worse, shift)
		case rise[item.ID] > 0:
			better = append(better, shift)
		}
	}

	slices.SortStableFunc(worse, func(a, b Shift) int { return cmp.Compare(rise[a.Item], rise[b.Item]) })
	slices.SortStableFunc(better, func(a, b Shift) int { return cmp.Compare(rise[b.Item], rise[a.Item]) })

	return worse, better
}

// Effects returns what each of two factors adds to the pass rate, from the arms with neither changed, with only the
// first, with only the second, and with both. They are unknown if any arm lacks a trial, which would bias them.
func (d Design) Effects(neither, first, second, both Arm) (stats.Effects, error) {
	var shares [4][]float64

	for i, arm := range []Arm{neither, first, second, both} {
		rows, err := d.arrange(arm)
		if err != nil || rows.count(missing) > 0 {
			unknown := stats.Point(stats.Unknown())

			return stats.Effects{First: unknown, Second: unknown, Interaction: unknown}, err
		}

		shares[i] = rows.shares(Success)
	}

	return stats.Factorial(shares[0], shares[1], shares[2], shares[3]), nil
}
