// Package offpolicy estimates how a policy would do, from the logs of another one, the logger.
//
// Every task counts once, however many episodes it has. A reward is the undiscounted total of an episode, and a cost
// is a mean over steps, as its limit is.
package offpolicy

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/rowmill/rowmill/internal/draw"
)

// Episode is one run of a task. It has one step at least.
type Episode struct {
	Task  string
	Steps []Step
}

// Step is one logged action. Its numbers are finite, and its slices are as long as those of every other step.
type Step struct {
	Obs []float32

	// Policy has the chance of each action under the policy, and Logger, which may be nil, under the logger.
	// Continuous actions all count as action 0, and have neither.
	Action         int
	Policy, Logger []float64

	// LogProb and LoggedLogProb are those of the action under the policy, where it may be -Inf, and under the logger.
	LogProb, LoggedLogProb float64

	// Signals has the reward, and then each cost.
	Signals []float64
}

// weight is how much likelier the policy is to take the action than the logger was.
func (s *Step) weight() float64 { return math.Exp(s.LogProb - s.LoggedLogProb) }

// Report is what some logs say of a policy.
type Report struct {
	Tasks, Episodes int

	// Effective is about how many tasks of the policy's own the logs are worth.
	Effective float64

	// MeanWeight is near 1 if the logged probabilities are right, and the logs have the actions that the policy takes.
	// WeightError is its standard error.
	MeanWeight, WeightError float64

	// Blind is the largest share of the policy's tasks on which something could happen that the logs never show, at
	// 95% confidence. Of the logger itself it is 1 − 0.05^(1/Tasks).
	Blind float64

	Reward Estimate
	Costs  []Estimate
}

// Estimate is what the policy would make of one signal.
type Estimate struct {
	// Interval is doubly robust.
	Interval

	// SNIPS is NaN if the policy would take none of the logged paths.
	IPS, SNIPS float64

	// Logged is the logger's own value, and Difference the policy's less that.
	Logged     float64
	Difference Interval

	// Silent says that the signal is 0 in every episode.
	Silent bool
}

// Interval is an estimate with its 95% interval.
type Interval struct{ Value, Low, High float64 }

// Evaluate judges a policy that was not trained on these tasks. It returns [ErrDeterministic] or an
// [*UnsupportedError] for logs that cannot speak of it.
func Evaluate(ctx context.Context, episodes []Episode) (*Report, error) {
	tasks := byTask(episodes)
	if len(tasks) < 2 {
		return nil, errors.New("an estimate needs the episodes of two tasks at least, and a verdict those of hundreds")
	}

	unsupported, err := checkSupport(episodes)
	if err != nil {
		return nil, err
	}

	if err := crossFit(ctx, tasks); err != nil {
		return nil, err
	}

	return report(tasks, unsupported)
}

// task is the episodes of one.
type task struct {
	ticket draw.Ticket
	runs   []*run
}

// run is an episode, and what has been worked out of it.
type run struct {
	steps []Step

	// weights has, for each step, the product of the weights up to and including it.
	weights []float64

	// These are the episode's total of each signal, and then its length: as logged, and by two estimators.
	logged, ips, robust []float64
}

// byTask returns the tasks in an order that looks random, and depends on their names alone.
func byTask(episodes []Episode) (tasks []*task) {
	named := map[string]*task{}

	for _, e := range episodes {
		t := named[e.Task]
		if t == nil {
			t = &task{ticket: draw.NewTicket("off_policy", 0, e.Task)}
			named[e.Task], tasks = t, append(tasks, t)
		}

		t.runs = append(t.runs, newRun(e.Steps))
	}

	slices.SortFunc(tasks, func(a, b *task) int { return bytes.Compare(a.ticket[:], b.ticket[:]) })

	return tasks
}

func newRun(steps []Step) *run {
	// No verdict rests on a weight of e^100, and the cap keeps its square finite.
	const mostLog = 100

	width, log := len(steps[0].Signals)+1, 0.0
	r := &run{steps: steps, logged: make([]float64, width), ips: make([]float64, width)}

	for i := range steps {
		log += steps[i].LogProb - steps[i].LoggedLogProb
		r.weights = append(r.weights, math.Exp(min(log, mostLog)))

		payoffs := steps[i].payoffs()
		floats.Add(r.logged, payoffs)
		floats.AddScaled(r.ips, r.weights[i], payoffs)
	}

	return r
}

// payoffs returns a copy of the signals, and a 1 that adds up to the episode's length.
func (s *Step) payoffs() []float64 { return slices.Concat(s.Signals, []float64{1}) }

// weight is that of the whole episode.
func (r *run) weight() float64 { return r.weights[len(r.weights)-1] }

// guess is what a model expects of the payoffs from a step on: after the logged action, and after the policy's.
type guess struct{ taken, expected []float64 }

// correct sets the doubly robust totals: each guess, corrected by the weighted amount by which it missed.
func (r *run) correct(guesses []guess) {
	r.robust = slices.Clone(r.ips)
	before := 1.0

	for i, g := range guesses {
		floats.AddScaled(r.robust, before, g.expected)
		floats.AddScaled(r.robust, -r.weights[i], g.taken)
		before = r.weights[i]
	}
}

// means returns each task's mean, over its episodes, of some value.
func means(tasks []*task, value func(*run) float64) []float64 {
	all := make([]float64, len(tasks))

	for i, t := range tasks {
		for _, r := range t.runs {
			all[i] += value(r)
		}

		all[i] /= float64(len(t.runs))
	}

	return all
}
