package ppo

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// world is an environment whose best policy can be worked out by hand. Its states are one-hot.
type world struct {
	space  Space
	states int
	first  func(rng *rand.Rand) int
	move   func(state, step int, action []float32) (next int, o Outcome)
	mask   []bool

	state, step int
}

func (w *world) obs(state int) []float32 {
	obs := make([]float32, w.states)
	obs[state] = 1

	return obs
}

func (w *world) Reset(seed int64) (Outcome, error) {
	if w.state, w.step = 0, 0; w.first != nil {
		w.state = w.first(rand.New(rand.NewPCG(uint64(seed), 0)))
	}

	return Outcome{Obs: w.obs(w.state), Mask: w.mask}, nil
}

func (w *world) Step(action []float32) (o Outcome, _ error) {
	w.state, o = w.move(w.state, w.step, action)
	w.step, o.Obs, o.Mask = w.step+1, w.obs(w.state), w.mask

	return o, nil
}

// log plays episodes with a logger that ignores the state.
func (w *world) log(episodes, costs int, logger func(*rand.Rand) ([]float32, float64)) *Rollouts {
	space, rng := w.space, rand.New(rand.NewPCG(5, 6))
	space.Obs = w.states
	r := NewRollouts(space, costs)

	for range episodes {
		for now, _ := w.Reset(rng.Int64()); !now.Terminated && !now.Truncated; {
			step := Step{Obs: now.Obs, Mask: now.Mask}
			step.Action, step.LogProb = logger(rng)
			now, _ = w.Step(step.Action)
			step.Reward, step.Costs, step.Terminated, step.Truncated = now.Reward, now.Costs, now.Terminated, now.Truncated

			if now.Truncated {
				step.Next = now.Obs
			}

			r.Add(step)
		}
	}

	return r
}

func drawing(probs ...float64) func(*rand.Rand) ([]float32, float64) {
	return func(rng *rand.Rand) ([]float32, float64) {
		action := 0
		for left := rng.Float64() - probs[0]; left > 0 && action+1 < len(probs); left -= probs[action] {
			action++
		}

		return []float32{float32(action)}, math.Log(probs[action])
	}
}

func quick(limits ...float64) Config {
	c := Defaults()
	c.LearningRate, c.NSteps, c.NEpochs, c.Rounds, c.Limits = 0.002, 256, 4, 12, limits

	return c
}

// trainings runs a test on both ways to train, in parallel.
func trainings(
	t *testing.T, c Config, build func() *world, logger func(*rand.Rand) ([]float32, float64),
	check func(*testing.T, *Result),
) {
	t.Helper()
	t.Parallel()

	for name, train := range map[string]func(w *world) (*Result, error){
		"online": func(w *world) (*Result, error) { return Online(t.Context(), c, w, w.space, 40*c.NSteps, discard) },
		"logged": func(w *world) (*Result, error) { return Logged(t.Context(), c, w.log(2000, len(c.Limits), logger)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			result, err := train(build())
			if err != nil {
				t.Fatal(err)
			}

			check(t, result)
		})
	}
}

func discard(Step) error { return nil }

// chances returns those in state 0.
func chances(p *Policy, w *world) []float64 {
	choice, _ := p.Actor().Act(w.obs(0), w.mask, rand.New(rand.NewPCG(1, 1)))

	return choice.Probs
}

// tempting has three actions that pay 0, 1 and 2, of which the last costs 1.
func tempting() *world {
	return &world{space: Space{Actions: 3}, states: 1, move: func(_, _ int, action []float32) (int, Outcome) {
		return 0, Outcome{Reward: float64(action[0]), Costs: []float64{float64(int(action[0]) / 2)}, Terminated: true}
	}}
}

// Under a limit of 0.3 the best policy is (0, 0.7, 0.3). The penalty's slope, 40 × the excess, meets that of the
// standardized reward, about 2, at an excess of 0.05. The logger takes the worst action nine times in ten.
func TestThePenaltyHoldsACostNearItsLimitAlsoUnderASkewedLogger(t *testing.T) {
	trainings(t, quick(0.3), tempting, drawing(0.9, 0.07, 0.03), func(t *testing.T, r *Result) {
		got := chances(r.Policy, tempting())
		near(t, "the policy", got, []float64{0, 0.66, 0.34}, 0.06)
		near(t, "the cost that it reports", r.Curves[len(r.Curves)-1].Costs, got[2:], 0.06)
	})
}

func TestWithoutThePenaltyTheLimitIsIgnored(t *testing.T) {
	c := quick(0.3)
	c.PenaltyCoef = 0

	trainings(t, c, tempting, drawing(0.9, 0.07, 0.03), func(t *testing.T, r *Result) {
		near(t, "the policy", chances(r.Policy, tempting()), []float64{0, 0, 1}, 0.1)
	})
}

func TestMultipliersDriveACostToZeroOnASchedule(t *testing.T) {
	c := quick(0)
	c.Lagrangian, c.Schedule, c.Rounds = true, [][]float64{{2}, {0}}, 20

	trainings(t, c, tempting, drawing(0.3, 0.3, 0.4), func(t *testing.T, r *Result) {
		near(t, "the policy", chances(r.Policy, tempting()), []float64{0, 1, 0}, 0.1)

		turn := len(r.Curves) / 5
		loose, tight := r.Curves[turn-1], r.Curves[turn]
		near(t, "the limit and the multiplier while loose", slices.Concat(loose.Limits, loose.Update.Multipliers),
			[]float64{2, 0}, 0)
		near(t, "the first multiplier", tight.Update.Multipliers, tight.Costs, 0.05)
	})
}

func TestAMaskedActionIsNeverTaken(t *testing.T) {
	masked := func() *world {
		w := tempting()
		w.mask = []bool{true, true, false}

		return w
	}

	c := quick(0)
	c.Rounds = 8

	trainings(t, c, masked, drawing(0.5, 0.5), func(t *testing.T, r *Result) {
		got := chances(r.Policy, masked())
		near(t, "the allowed actions", got[:2], []float64{0, 1}, 0.1)
		near(t, "the masked one and its cost", append(got[2:], r.Curves[len(r.Curves)-1].Costs...), []float64{0, 0}, 0)
	})
}

// In state 0, action 0 pays 1 and terminates. Action 1 pays nothing and is cut off, in state 1, where all pay 3.
// So it is the better one only to a training that looks past the cut.
func TestTheValueAfterATruncationCounts(t *testing.T) {
	cut := func() *world {
		return &world{
			space: Space{Actions: 2}, states: 2, first: func(rng *rand.Rand) int { return rng.IntN(2) },
			move: func(state, _ int, action []float32) (int, Outcome) {
				if state == 0 && action[0] == 1 {
					return 1, Outcome{Truncated: true}
				}

				return 1, Outcome{Reward: float64(1 + 2*state), Terminated: true}
			},
		}
	}

	c := quick()
	c.Rounds = 8

	trainings(t, c, cut, drawing(0.5, 0.5), func(t *testing.T, r *Result) {
		near(t, "the policy", chances(r.Policy, cut()), []float64{0, 1}, 0.1)
	})
}

// The best action is (1, -0.5) in state 0 and (1, 0.5) in state 1, but its first number is a cost with a limit of 0.4.
func TestContinuousActionsFindTheBestThatTheLimitAllows(t *testing.T) {
	aiming := func() *world {
		return &world{
			space: Space{Actions: 2, Continuous: true}, states: 2, first: func(rng *rand.Rand) int { return rng.IntN(2) },
			move: func(state, _ int, action []float32) (int, Outcome) {
				x, y := float64(action[0]), float64(action[1])
				miss := math.Hypot(x-1, y+0.5-float64(state))

				return 0, Outcome{Reward: -miss * miss, Costs: []float64{x}, Terminated: true}
			},
		}
	}

	normal := func(rng *rand.Rand) ([]float32, float64) {
		action := normals[float32](rng, 2)

		return action, -dot(action, action)/2 - math.Log(2*math.Pi)
	}

	trainings(t, quick(0.4), aiming, normal, func(t *testing.T, r *Result) {
		means := r.Policy.Actor().forward([]float32{1, 0, 0, 1})
		near(t, "the means", []float64{float64(means[0]+means[2]) / 2, float64(means[1]), float64(means[3])},
			[]float64{0.43, -0.5, 0.5}, 0.12)

		if spread := slices.Max(r.Policy.logStd.values); spread > -0.3 {
			t.Errorf("a log deviation is still %v", spread)
		}
	})
}

// The first step costs 1, and each later one 0.1. Action 1 takes a prize and ends the episode, while action 0 pays to
// stay. To end sooner lowers the episode's cost, but raises that of a step: under a limit of 0.3 an episode must last
// 4.5 steps, and so end with a chance of 2 in 7.
func TestAnEpisodeIsDrawnOutIfThatLowersTheCostOfAStep(t *testing.T) {
	opening := func() *world {
		return &world{space: Space{Actions: 2}, states: 2, move: func(state, _ int, action []float32) (int, Outcome) {
			if state == 0 {
				return 1, Outcome{Costs: []float64{1}}
			}

			return 1, Outcome{Reward: float64(action[0]) - 0.05, Costs: []float64{0.1}, Terminated: action[0] == 1}
		}}
	}

	trainings(t, quick(0.3), opening, drawing(0.5, 0.5), func(t *testing.T, r *Result) {
		choice, _ := r.Policy.Actor().Act([]float32{0, 1}, nil, rand.New(rand.NewPCG(1, 1)))
		near(t, "the chance to end", choice.Probs[1:], []float64{2.0 / 7}, 0.08)
	})
}

// Action 1 pays, and leads to a state in which every step costs 1. The logger is there for a twentieth of its steps,
// and a policy without a penalty for all but the first of 20.
func TestACostIsEstimatedInThePolicysStatesAndNotTheLoggers(t *testing.T) {
	t.Parallel()

	w := &world{space: Space{Actions: 2}, states: 2, move: func(state, step int, action []float32) (int, Outcome) {
		return int(action[0]), Outcome{Reward: float64(action[0]), Costs: []float64{float64(state)}, Truncated: step == 19}
	}}

	c := quick(0.3)
	c.PenaltyCoef = 0

	result, err := Logged(t.Context(), c, w.log(500, 1, drawing(0.94, 0.06)))
	if err != nil {
		t.Fatal(err)
	}

	near(t, "the policy", chances(result.Policy, w), []float64{0, 1}, 0.05)
	near(t, "its cost", result.Curves[c.Rounds].Costs, []float64{0.95}, 0.1)
}

func TestAnotherBaseLeavesACriticsEstimateAsItWas(t *testing.T) {
	w := &world{space: Space{Actions: 2}, states: 2, move: func(_, _ int, action []float32) (int, Outcome) {
		return 1, Outcome{Costs: []float64{float64(action[0])}, Terminated: action[0] == 1}
	}}

	c := quick(1)
	critic := newFittedCritic(&c, w.log(20, 1, drawing(0.7, 0.3)), c.random())
	critic.randomize(c.random(), 1)

	whole := func() []float64 {
		critic.values = critic.forwardAll(nil, critic.rollouts.observations)
		totals, _ := critic.judge(nil)

		return []float64{totals[1] + critic.bases[1]*totals[2]}
	}

	before := whole()
	critic.rebase(1, 0.9)
	near(t, "the whole cost of an episode", whole(), before, 1e-4)
}

func TestAnImpossibleEstimateOfACostIsReplaced(t *testing.T) {
	r := NewRollouts(Space{Obs: 1, Actions: 1}, 1)
	for _, cost := range []float64{0, 1} {
		r.Add(Step{Obs: []float32{0}, Costs: []float64{cost}, Terminated: true})
	}

	for estimate, want := range map[float64]float64{0.5: 0.5, 1.02: 1, -0.01: 0.1, -0.2: 0.1} {
		training := &logged{objective: &objective{rollouts: r}, importances: []float64{1.8, 0.2}, result: &Result{}}
		if got := training.plausible(1, estimate); got != want || training.result.Astray != (estimate == -0.2) {
			t.Errorf("%v became %v, and astray is %t", estimate, got, training.result.Astray)
		}
	}
}

// Only the last tenth of an episode costs anything, and that comes long after NSteps.
func TestAPolicyIsMeasuredOnWholeEpisodes(t *testing.T) {
	for name, c := range map[string]struct {
		length, trained int
		want            []float64 // steps, episodes, return and cost
	}{
		"one that ends":       {1000, 1000, []float64{1000, 1, 1000, 0.1}},
		"several":             {100, 100, []float64{300, 3, 100, 0.1}},
		"none has ever ended": {1000, 500, []float64{256, 0, 256, 0}},
	} {
		w := &world{space: Space{Actions: 2}, states: 1, move: func(_, step int, _ []float32) (int, Outcome) {
			return 0, Outcome{Reward: 1, Costs: []float64{float64(step * 10 / c.length / 9)}, Terminated: step+1 == c.length}
		}}

		r, err := Online(t.Context(), quick(1), w, w.space, c.trained, discard)
		if err != nil {
			t.Fatal(err)
		}

		last := r.Curves[len(r.Curves)-1]
		near(t, name, []float64{r.Effective, float64(r.Episodes), last.Return, last.Costs[0]}, c.want, 1e-9)
	}
}

// The ten stretches of the first have means of 0 and 1 in turn, so a standard error of 1/6. Student's t is 1.8331.
func TestTheMostThatAMeasuredCostCanBe(t *testing.T) {
	near(t, "the bounds", []float64{
		mostMean(slices.Repeat([]float64{0, 0, 1, 1}, 5)), mostMean(slices.Repeat([]float64{0.5}, 7)),
		mostMean(make([]float64, 100)),
	}, []float64{0.5 + 1.8331/6, 0.5, 0.0295}, 1e-4)
}

func TestTheRangeOfLoggedReturns(t *testing.T) {
	r := NewRollouts(Space{Obs: 1, Actions: 1}, 0)
	for i, reward := range []float64{1, 4, -2, 0, 2} {
		r.Add(Step{Obs: []float32{0}, Reward: reward, Terminated: i%3 > 0})
	}

	least, most := r.returnRange(0.5)
	near(t, "the range", []float64{least, most}, []float64{-2, 1 + 4*0.5}, 0)

	r.Add(Step{Obs: []float32{0}, Truncated: true, Next: []float32{0}})

	if _, most := r.returnRange(0.5); !math.IsInf(most, 1) {
		t.Errorf("an episode that was cut off earns at most %v", most)
	}
}

// An environment that is killed for a cancellation fails, but that is not the cause.
func TestACancellationDuringAResetIsNotBlamedOnTheEnvironment(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()

	if _, err := Online(ctx, quick(), killed{cancel: cancel}, Space{}, 1, discard); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

type killed struct {
	Env

	cancel func()
}

func (k killed) Reset(int64) (Outcome, error) {
	k.cancel()

	return Outcome{}, errors.New("signal: killed")
}

func TestAnImportantStepIsDealtOftenInPlaceOfWeighingMuch(t *testing.T) {
	const rounds = 2000

	want := []float64{0, 0.1, 0.2, 0.2, 4.5}
	training := &logged{
		objective: &objective{weights: make([]float64, len(want))}, importances: want,
		deck: newDeck(len(want), 2, rand.New(rand.NewPCG(7, 8))),
	}
	got := make([]float64, len(want))

	for range rounds {
		training.restack()

		for range training.deck.perEpoch() {
			for _, step := range training.deck.deal() {
				got[step] += training.weights[step] / rounds
			}
		}
	}

	near(t, "what each step counts for in an epoch", got, want, 0.05)

	if most := slices.Max(training.weights); most > 2 {
		t.Errorf("a step weighs %v", most)
	}
}

func TestLogsThatLackAnActionDoNotCoverThePolicy(t *testing.T) {
	c := quick(1)
	c.Rounds, c.LearningRate = 1, 1e-9

	result, err := Logged(t.Context(), c, tempting().log(1000, 1, drawing(0.5, 0.5)))
	if err != nil {
		t.Fatal(err)
	}

	near(t, "the coverage and the share of effective steps", []float64{result.Coverage, result.Effective / 1000},
		[]float64{2.0 / 3, 1}, 0.01)
	near(t, "a cost that no step has", result.Curves[1].Costs, []float64{0}, 0)
}

// The logger never takes the last of four actions, of which the logs therefore show no cost. Of the others, the first
// keeps to the limit, though it pays least.
func TestAPolicyDoesNotFleeToAnActionThatTheLogsLack(t *testing.T) {
	t.Parallel()

	w := &world{space: Space{Actions: 4}, states: 1, move: func(_, _ int, action []float32) (int, Outcome) {
		return 0, Outcome{Reward: float64(action[0]), Costs: []float64{min(1, float64(action[0]))}, Terminated: true}
	}}

	result, err := Logged(t.Context(), quick(0), w.log(2000, 1, drawing(0.1, 0.6, 0.3)))
	if err != nil {
		t.Fatal(err)
	}

	if probs := chances(result.Policy, w); probs[0] < 0.8 || probs[3] > 0.03 {
		t.Errorf("the policy is %.3f", probs)
	}
}

func TestATrainingDependsOnItsSeedAndGoesOnFromAPolicy(t *testing.T) {
	train := func(seed int64, start *Policy) (*Result, []byte) {
		c := quick(1)
		c.Seed, c.Start = seed, start

		result, err := Online(t.Context(), c, tempting(), tempting().space, 8*c.NSteps, discard)
		if err != nil {
			t.Fatal(err)
		}

		file, _ := result.Policy.Encode()

		return result, file
	}

	first, file := train(1, nil)
	_, same := train(1, nil)
	_, other := train(2, nil)

	if !bytes.Equal(file, same) || bytes.Equal(file, other) {
		t.Error("the weights must be equal just if the seeds are")
	}

	start, err := Decode(file)
	if err != nil {
		t.Fatal(err)
	}

	second, _ := train(3, start)
	near(t, "the first returns", []float64{first.Curves[0].Return, second.Curves[0].Return},
		[]float64{1, first.Curves[8].Return}, 0.15)

	if after, _ := start.Encode(); !bytes.Equal(after, file) {
		t.Error("the policy that it started from has changed")
	}

	for length := 0; length < len(file); length += 97 {
		if _, err := Decode(file[:length]); err == nil {
			t.Errorf("the first %d bytes passed for a policy", length)
		}
	}
}

func TestATrainingThatOverflowsOrIsCancelledFails(t *testing.T) {
	w := tempting()
	w.move = func(int, int, []float32) (int, Outcome) { return 0, Outcome{Reward: 3e38, Terminated: true} }

	c := quick()
	c.VFCoef = 1e3

	if _, err := Online(t.Context(), c, w, w.space, 1000, discard); !errors.Is(err, ErrDiverged) {
		t.Errorf("got %v", err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	c = quick(0)
	c.Report = func(Point) { cancel() }

	if _, err := Logged(ctx, c, tempting().log(10, 1, drawing(0.5, 0.5))); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
