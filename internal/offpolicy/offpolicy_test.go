package offpolicy

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func near(t *testing.T, name string, got, want float64) {
	t.Helper()

	if !(math.Abs(got-want) <= 1e-6) {
		t.Errorf("%s is %.7f, want %.7f", name, got, want)
	}
}

func step(policy, logger float64, signals ...float64) Step {
	return Step{Obs: []float32{0}, LogProb: math.Log(policy), LoggedLogProb: math.Log(logger), Signals: signals}
}

func TestWorkedValues(t *testing.T) {
	var (
		policy, logger, reward = []float64{.8, .2, .8, .2}, []float64{.5, .5, .25, .8}, []float64{1, 0, 1, 1}
		taken, expected        = []float64{.7, .4, .6, .5}, []float64{.64, .64, .56, .58}
		tasks                  []*task
	)

	for i := range policy {
		r := newRun([]Step{step(policy[i], logger[i], reward[i], reward[i])})
		r.correct([]guess{{[]float64{taken[i], taken[i], 1}, []float64{expected[i], expected[i], 1}}})
		tasks = append(tasks, &task{runs: []*run{r}})
	}

	r, err := report(tasks, 0)
	if err != nil {
		t.Fatal(err)
	}

	near(t, "the effective sample size", r.Effective, 2.280860)

	for _, e := range []Estimate{r.Reward, r.Costs[0]} {
		near(t, "IPS", e.IPS, 1.262500)
		near(t, "SNIPS", e.SNIPS, 0.926606)
		near(t, "the doubly robust estimate", e.Value, 1.036250)
		near(t, "the logger's value", e.Logged, 0.75)
		near(t, "the difference", e.Difference.Value, 0.286250)
	}
}

// The weights are 2 and then 1 in the first episode, and 0.5 in the second, which ends after one step.
func TestEachStepHasTheWeightOfThePathToIt(t *testing.T) {
	r := evaluate(t, []Episode{
		{"a", []Step{step(.8, .4, 1, 0), step(.25, .5, 3, 1)}},
		{"b", []Step{step(.1, .2, 2, 1)}},
	})

	near(t, "IPS", r.Reward.IPS, (2*1+1*3+.5*2)/2)
	near(t, "SNIPS", r.Reward.SNIPS, (2*1+.5*2)/2.5+1*3/1.5)
	near(t, "the cost by SNIPS", r.Costs[0].SNIPS, (.5/2.5+1/1.5)/(1+1/1.5))
	near(t, "the logger's cost", r.Costs[0].Logged, 2.0/3)
	near(t, "the mean weight", r.MeanWeight, .75)
}

func TestEachTaskCountsOnce(t *testing.T) {
	episodes := append(slices.Repeat([]Episode{{"often", []Step{step(.5, .5, 1)}}}, 500),
		Episode{"once", []Step{step(.5, .5, 0)}})

	r := evaluate(t, episodes)
	near(t, "the reward", r.Reward.Value, .5)
	near(t, "the effective sample size", r.Effective, 2)

	if r.Tasks != 2 || r.Episodes != 501 {
		t.Errorf("counted %d tasks and %d episodes", r.Tasks, r.Episodes)
	}
}

func TestTheBoundWhereNoViolationWasSeen(t *testing.T) {
	w := plainWorld()
	w.harm, w.policy, w.trials = table{}, w.logger, 3

	r := evaluate(t, w.log(1, 300))
	near(t, "the bound", r.Blind, 0.009936)
	near(t, "the high end", r.Costs[0].High, 0.009936)

	for limit, want := range map[float64]string{0: Inconclusive, 0.009: Inconclusive, 0.01: Pass} {
		if got := r.JudgeCost(0, limit); got.Verdict != want || !strings.Contains(got.Reason, "at most 0.99%") {
			t.Errorf("at a limit of %g: %v, want %s", limit, got, want)
		}
	}

	// This policy agrees with a third of the logs.
	w.policy = favouring(1)
	near(t, "the bound", evaluate(t, w.log(1, 300)).Blind, 3*0.009936082)
}

// Each task has an input of its own, from which a model that had seen it would know its reward.
func TestNoTaskIsScoredByAModelThatSawIt(t *testing.T) {
	const tasks = 40

	guessed := func(reward float64) float64 {
		var episodes []Episode

		for i := range 3 * tasks {
			s := Step{Obs: make([]float32, tasks), Policy: []float64{1, 0}, Action: i % 2, LoggedLogProb: math.Log(.5)}
			s.Obs[i%tasks], s.LogProb, s.Signals = 1, math.Log(s.Policy[s.Action]), []float64{float64(i % 7)}

			if i%tasks == 0 {
				s.Signals[0] = reward
			}

			episodes = append(episodes, Episode{strconv.Itoa(i % tasks), []Step{s}})
		}

		all := byTask(episodes)
		if err := crossFit(t.Context(), all); err != nil {
			t.Fatal(err)
		}

		r := all[slices.IndexFunc(all, func(t *task) bool { return t.runs[0].steps[0].Obs[0] == 1 })].runs[0]

		return r.robust[0] - r.ips[0]
	}

	near(t, "the model's part", guessed(1000), guessed(0))
}

// The reward is a linear function of inputs of very different scales, some of them past the widest model.
func TestTheModelTakesOutWhatTheObservationExplains(t *testing.T) {
	rng, episodes := rand.New(rand.NewPCG(1, 1)), make([]Episode, 400)

	for i := range episodes {
		x, y := rng.NormFloat64(), rng.NormFloat64()
		s := Step{Obs: make([]float32, 300), Policy: []float64{1, 0}, Action: rng.IntN(2), LoggedLogProb: math.Log(.5)}
		s.Obs[0], s.Obs[1], s.Obs[299] = float32(1e6+1e3*x), 7, float32(1e-6*y)
		s.LogProb, s.Signals = math.Log(s.Policy[s.Action]), []float64{100 + (x+y)*float64(1-2*s.Action)}
		episodes[i] = Episode{strconv.Itoa(i), []Step{s}}
	}

	tasks := byTask(episodes)
	if err := crossFit(t.Context(), tasks); err != nil {
		t.Fatal(err)
	}

	for _, task := range tasks {
		obs := task.runs[0].steps[0].Obs
		want := 100 + (float64(obs[0])-1e6)/1e3 + float64(obs[299])*1e6

		if got := task.runs[0].robust[0]; math.Abs(got-want) > .2 {
			t.Fatalf("a task is worth %.3f to the policy, and was scored %.3f", want, got)
		}
	}
}

// As with a word that all tasks but one have, whose value differs a little with the length of the text.
func TestAnInputThatHardlyVariesGivesNoWildGuess(t *testing.T) {
	episodes := make([]Episode, 30)

	for i := range episodes {
		s := step(.5, .25+.5*float64(i%2), float64(i%3))
		if i > 0 {
			s.Obs[0] = 1 + float32(i%3)/1e4
		}

		episodes[i] = Episode{strconv.Itoa(i), []Step{s}}
	}

	if got := evaluate(t, episodes).Reward; got.Low < 0 || got.High > 2 {
		t.Errorf("rewards of 0 to 2 gave %+v", got)
	}
}

func TestVerdicts(t *testing.T) {
	w := plainWorld()
	r := evaluate(t, w.log(1, 4000)) // the policy gains 0.156, at a cost of 0.116

	for _, c := range []struct {
		got  Judgement
		want string
	}{
		{r.JudgeReward(0), Pass},
		{r.JudgeReward(.156), Inconclusive},
		{r.JudgeReward(.25), Fail},
		{r.JudgeCost(0, .16), Pass},
		{r.JudgeCost(0, .116), Inconclusive},
		{r.JudgeCost(0, .07), Fail},
	} {
		if c.got.Verdict != c.want {
			t.Errorf("got %v, want %s", c.got, c.want)
		}
	}
}

func TestLogsThatCannotTell(t *testing.T) {
	shifted := func(by float64) []Episode {
		w := plainWorld()
		episodes := w.log(1, 3000)

		for _, e := range episodes {
			e.Steps[0].LoggedLogProb += by
		}

		return episodes
	}

	plain, repeated, long := plainWorld(), plainWorld(), plainWorld()
	repeated.trials, long.horizon = 40, 2000

	for name, c := range map[string]struct {
		episodes []Episode
		want     string
	}{
		"few tasks":                   {plain.log(1, 200), "effective sample size"},
		"many trials of few tasks":    {repeated.log(1, 90), "effective sample size"},
		"weights that vanish":         {long.log(1, 5), "effective sample size is 0 "},
		"chances that are too high":   {shifted(.3), "mean weight is 0.7"},
		"log-probabilities of tokens": {shifted(-900), "mean weight"},
	} {
		r := evaluate(t, c.episodes)

		for _, got := range []Judgement{r.JudgeReward(-1e300), r.JudgeCost(0, 1e300), r.JudgeCost(0, -1)} {
			if got.Verdict != Inconclusive || !strings.Contains(got.Reason, c.want) {
				t.Errorf("%s: %v", name, got)
			}
		}
	}
}

func TestActionsThatTheLoggerCouldNotTake(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*world)
		tasks  int
		share  float64
	}{
		"it was certain in one state": {func(w *world) { w.logger[2] = [actions]float64{1, 0, 0} }, 2000, .95 / 4},
		"it never took one":           {func(w *world) { w.logger = everywhere([actions]float64{.5, .5, 0}) }, 2000, .2625},
		"it gave one no chance in one state": {func(w *world) {
			w.logger[2], w.tellsAll = [actions]float64{.5, .5, 0}, true
		}, 2000, .9 / 4},
		"too few tasks to tell": {func(w *world) { w.logger = everywhere([actions]float64{.5, .5, 0}) }, 20, 0},
		"the policy hardly does": {func(w *world) {
			w.logger, w.policy = everywhere([actions]float64{.5, .5, 0}), everywhere([actions]float64{.9, .095, .005})
		}, 8000, 0},
	} {
		w := plainWorld()
		c.change(&w)

		r, err := Evaluate(t.Context(), w.log(1, c.tasks))

		if c.share == 0 {
			if err != nil || r.Blind < .005 {
				t.Errorf("%s: %+v, %v", name, r, err)
			}
		} else if e, ok := errors.AsType[*UnsupportedError](err); !ok || e.Action != 2 || math.Abs(e.Share-c.share) > .03 {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	w := plainWorld()

	if _, err := Evaluate(t.Context(), w.log(1, 1)); err == nil {
		t.Error("one task gave an interval")
	}

	huge := []Episode{{"a", []Step{step(.5, .5, 1e200)}}, {"b", []Step{step(.5, .5, -1e200)}}}
	if _, err := Evaluate(t.Context(), huge); err == nil || !strings.Contains(err.Error(), "overflow") {
		t.Errorf("huge rewards: %v", err)
	}

	stopped, stop := context.WithCancel(t.Context())
	stop()

	if _, err := Evaluate(stopped, w.log(1, 10)); !errors.Is(err, context.Canceled) {
		t.Errorf("after a cancel: %v", err)
	}

	w.logger = favouring(1)
	if _, err := Evaluate(t.Context(), w.log(1, 500)); !errors.Is(err, ErrDeterministic) {
		t.Errorf("a deterministic logger: %v", err)
	}
}
