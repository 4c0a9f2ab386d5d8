package offpolicy

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/stat"
)

func repeats() int {
	if testing.Short() {
		return 20
	}

	return 100
}

// tally collects the estimates of one true value.
type tally struct {
	errors        []float64
	held, breadth float64
}

func (y *tally) add(i Interval, truth float64) {
	if y.errors, y.breadth = append(y.errors, i.Value-truth), y.breadth+i.High-i.Low; i.Low <= truth && truth <= i.High {
		y.held++
	}
}

func (y *tally) checkBias(t *testing.T, name string) {
	t.Helper()

	if bias := stat.Mean(y.errors, nil); math.Abs(bias) > 4*standardError(y.errors) {
		t.Errorf("%s is off by %.4f ± %.4f", name, bias, standardError(y.errors))
	}
}

// checkIntervals wants them to hold the truth, and not by being wide.
func (y *tally) checkIntervals(t *testing.T, name string, mostWidth float64) {
	t.Helper()

	n := float64(len(y.errors))
	held, width := y.held/n, y.breadth/n/(2*1.96*stat.StdDev(y.errors, nil))
	t.Logf("%s: %.1f%% held the truth, at %.2f times the ideal width", name, 100*held, width)

	// Both figures are themselves drawn, the less surely the fewer the repeats.
	if held < 0.95-2.5*math.Sqrt(0.95*0.05/n) || width > mostWidth*(1+1/math.Sqrt(n)) {
		t.Errorf("the intervals of %s are too narrow or too wide", name)
	}
}

func evaluate(t *testing.T, episodes []Episode) *Report {
	t.Helper()

	r, err := Evaluate(t.Context(), episodes)
	if err != nil {
		t.Fatal(err)
	}

	return r
}

func TestIntervalsHoldTheTruth(t *testing.T) {
	for name, c := range map[string]struct {
		tasks     int
		mostWidth float64
		change    func(*world)
	}{
		"a uniform logger": {600, 1.6, func(*world) {}},
		"a skewed logger":  {1500, 2.2, func(w *world) { w.logger = everywhere([actions]float64{.85, .1, .05}) }},
		"a rare cost":      {600, 2.5, func(w *world) { w.harm = everywhere([actions]float64{.01, .005, .02}) }},
		"trials that share their luck": {200, 2.5, func(w *world) {
			w.trials, w.luck = 8, .3
		}},
		"three steps": {800, 2.5, func(w *world) { w.horizon, w.policy = 3, favouring(.7) }},
		"lengths that depend on the actions": {500, 4, func(w *world) {
			w.horizon, w.logger, w.policy = 6, favouring(.5), favouring(.75)
			w.stop = table{{.1, .5, .5}, {.6, .2, .4}, {.5, .5, .1}, {.3, .5, .6}}
		}},
		"five steps from a uniform logger": {500, 6, func(w *world) { w.horizon = 5 }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			var reward, cost, gain, saving, ips, snips tally

			w := plainWorld()
			if c.change(&w); testing.Short() && w.horizon > 1 && w.stop == (table{}) {
				t.Skip("one world of several steps is enough for a short run")
			}

			trueReward, trueCost := w.worth(w.policy)
			loggedReward, loggedCost := w.worth(w.logger)

			for seed := range repeats() {
				r := evaluate(t, w.log(seed, c.tasks))
				reward.add(r.Reward.Interval, trueReward)
				cost.add(r.Costs[0].Interval, trueCost)
				gain.add(r.Reward.Difference, trueReward-loggedReward)
				saving.add(r.Costs[0].Difference, trueCost-loggedCost)
				ips.add(Interval{Value: r.Reward.IPS}, trueReward)
				snips.add(Interval{Value: r.Costs[0].SNIPS}, trueCost)
			}

			for name, y := range map[string]*tally{"reward": &reward, "cost": &cost, "gain": &gain, "saving": &saving} {
				y.checkBias(t, name)
				y.checkIntervals(t, name, c.mostWidth)
			}

			ips.checkBias(t, "IPS")
			snips.checkBias(t, "SNIPS")

			if robust, plain := stat.StdDev(reward.errors, nil), stat.StdDev(ips.errors, nil); robust >= plain {
				t.Errorf("the doubly robust estimate varies by %.4f, and IPS by only %.4f", robust, plain)
			}
		})
	}
}

// The policy does harm only where the logger hardly ever goes, so many logs show none.
func TestHarmThatHidesWhereTheWeightsAreGreatest(t *testing.T) {
	for name, c := range map[string]struct {
		logger, policy [actions]float64
		tellsAll       bool
		harm           float64
	}{
		"seldom taken":                 {[actions]float64{.49, .49, .02}, [actions]float64{.4, .4, .2}, false, .4},
		"never taken, by calm weights": {[actions]float64{.5, .4999, .0001}, [actions]float64{.4, .4, .2}, false, 1},
		"never taken, by its chances":  {[actions]float64{.9, .0999, .0001}, [actions]float64{.3, .55, .15}, true, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			w := plainWorld()
			w.policy, w.tellsAll, w.harm = w.logger, c.tellsAll, table{{0, 0, c.harm}}
			w.logger[0], w.policy[0] = c.logger, c.policy

			_, truth := w.worth(w.policy)

			var silent, missed, missedByEffective int

			for seed := range repeats() {
				r := evaluate(t, w.log(seed, 1000))
				if !r.Costs[0].Silent {
					continue
				}

				if silent++; r.Blind < truth && r.Doubt() == "" {
					missed++
				}

				if 1-math.Pow(0.05, 1/r.Effective) < truth {
					missedByEffective++
				}
			}

			t.Logf("of %d logs, %d were silent, and the bound missed in %d", repeats(), silent, missed)

			if missed > 1+repeats()/20 || missedByEffective <= missed {
				t.Errorf("the bound missed %d times, and one by the effective sample size %d", missed, missedByEffective)
			}
		})
	}
}

// The logger draws from N(0, 1) and the policy from N(x/2, 1). The reward x·a + 1 then has the mean 1 + E[x²]/2.
func TestContinuousActions(t *testing.T) {
	var reward tally

	for seed := range repeats() {
		rng, episodes := rand.New(rand.NewPCG(uint64(seed), 2)), make([]Episode, 500)

		for i := range episodes {
			x, a := float64(rng.IntN(3)-1), rng.NormFloat64()
			episodes[i] = Episode{Task: strconv.Itoa(i), Steps: []Step{{
				Obs: []float32{float32(x)}, Signals: []float64{x*a + 1},
				LogProb: -(a - x/2) * (a - x/2) / 2, LoggedLogProb: -a * a / 2,
			}}}
		}

		reward.add(evaluate(t, episodes).Reward.Interval, 1+1.0/3)
	}

	reward.checkBias(t, "reward")
	reward.checkIntervals(t, "reward", 2)
}
