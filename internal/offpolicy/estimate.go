package offpolicy

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// estimator sums up tasks whose episodes have been corrected.
type estimator struct {
	tasks []*task
	blind float64

	// reach is how many standard errors an interval has on each side.
	reach float64

	// length is the position of an episode's length among its totals.
	length     int
	normalized []float64
}

func report(tasks []*task, unsupported float64) (*Report, error) {
	n, weights := float64(len(tasks)), means(tasks, (*run).weight)
	r := &Report{Tasks: len(tasks), MeanWeight: stat.Mean(weights, nil), WeightError: standardError(weights)}

	if squares := floats.Dot(weights, weights); squares > 0 {
		r.Effective = floats.Sum(weights) * floats.Sum(weights) / squares
	}

	for _, t := range tasks {
		r.Episodes += len(t.runs)
	}

	e := &estimator{tasks: tasks, length: len(tasks[0].runs[0].logged) - 1, normalized: normalized(tasks)}
	e.reach = distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975)

	// If more weight is missing than chance explains, the logs lack a part of what the policy does, of about that size.
	if missing, noise := 1-r.MeanWeight, e.reach*r.WeightError; missing > noise {
		unsupported = max(unsupported, missing+noise)
	}

	e.blind = min(1, hidden(tasks)+unsupported)
	r.Blind = e.blind

	for signal := range e.length {
		estimate := e.estimate(signal)
		if width := estimate.High - estimate.Low; math.IsNaN(width) || math.IsInf(width, 0) {
			return nil, errors.New("the estimates overflow; scale down `reward` and `costs`")
		}

		if signal == 0 {
			r.Reward = estimate
		} else {
			r.Costs = append(r.Costs, estimate)
		}
	}

	return r, nil
}

func standardError(values []float64) float64 {
	return stat.StdErr(stat.StdDev(values, nil), float64(len(values)))
}

// normalized returns the totals by SNIPS: the sum of each step's weighted mean. An episode that has ended goes on
// with its last weight and no payoff.
func normalized(tasks []*task) []float64 {
	var (
		width          = len(tasks[0].runs[0].logged)
		sums           [][]float64
		running, ended []float64
	)

	for _, t := range tasks {
		share := 1 / float64(len(t.runs))

		for _, r := range t.runs {
			for step, weight := range r.weights {
				if step == len(sums) {
					sums, running, ended = append(sums, make([]float64, width)), append(running, 0), append(ended, 0)
				}

				floats.AddScaled(sums[step], share*weight, r.steps[step].payoffs())
				running[step] += share * weight
			}

			ended[len(r.steps)-1] += share * r.weight()
		}
	}

	totals, over := make([]float64, width), 0.0

	for step := range sums {
		floats.AddScaled(totals, 1/(running[step]+over), sums[step])
		over += ended[step]
	}

	return totals
}

// units returns what a signal's total is divided by: the episode's length for a cost, and 1 for the reward.
func (e *estimator) units(signal int, totals []float64) float64 {
	if signal == 0 {
		return 1
	}

	return totals[e.length]
}

// ratio is a signal's value by one estimator.
type ratio struct {
	value, units float64

	// pulls has how far each task draws the value its way. Their standard error is the value's.
	pulls []float64
}

func (e *estimator) ratio(signal int, totals func(*run) []float64) ratio {
	pulls := means(e.tasks, func(r *run) float64 { return totals(r)[signal] })
	units := means(e.tasks, func(r *run) float64 { return e.units(signal, totals(r)) })

	r := ratio{units: max(1, stat.Mean(units, nil)), pulls: pulls}
	r.value = stat.Mean(pulls, nil) / r.units

	floats.AddScaled(pulls, -r.value, units)
	floats.Scale(1/r.units, pulls)

	return r
}

// estimate gives Student's interval over the tasks, widened by what the blind share of them could change if it
// were like the best or the worst episode seen. Without that, a rare cost would seem known far too well.
func (e *estimator) estimate(signal int) Estimate {
	robust := e.ratio(signal, func(r *run) []float64 { return r.robust })
	logged := e.ratio(signal, func(r *run) []float64 { return r.logged })
	seen := e.extremes(signal)

	floor := math.Inf(-1)
	if signal > 0 && seen.least >= 0 {
		floor = 0
	}

	value := max(floor, robust.value)
	down, up := e.swings(signal, value, seen)
	around := func(centre float64, pulls []float64) Interval {
		noise := e.reach * standardError(pulls)

		return Interval{centre, centre - noise - e.blind*down/robust.units, centre + noise + e.blind*up/robust.units}
	}

	out := Estimate{
		Interval:   around(value, robust.pulls),
		IPS:        e.ips(signal),
		SNIPS:      e.normalized[signal] / e.units(signal, e.normalized),
		Logged:     logged.value,
		Difference: around(value-logged.value, floats.SubTo(slices.Clone(robust.pulls), robust.pulls, logged.pulls)),
		Silent:     seen == extremes{},
	}
	out.Low = max(floor, out.Low)

	return out
}

// ips divides a cost by a length that is normalized, so that episodes of one step give the plain mean(w·cost).
func (e *estimator) ips(signal int) float64 {
	return stat.Mean(means(e.tasks, func(r *run) float64 { return r.ips[signal] }), nil) / e.units(signal, e.normalized)
}

// extremes are those of a signal's logged totals.
type extremes struct{ least, most float64 }

func (e *estimator) extremes(signal int) extremes {
	seen := extremes{least: math.Inf(1), most: math.Inf(-1)}

	for _, t := range e.tasks {
		for _, r := range t.runs {
			seen = extremes{least: min(seen.least, r.logged[signal]), most: max(seen.most, r.logged[signal])}
		}
	}

	return seen
}

// swings returns how far below and above a value one episode could be. A total that never varied is taken to be
// able to, by its own size, or by 1 if it is 0.
func (e *estimator) swings(signal int, value float64, seen extremes) (down, up float64) {
	if seen.least == seen.most {
		down = cmp.Or(math.Abs(seen.most), 1)
		up = down
	}

	for _, t := range e.tasks {
		for _, r := range t.runs {
			excess := r.logged[signal] - value*e.units(signal, r.logged)
			down, up = max(down, -excess), max(up, excess)
		}
	}

	return down, up
}
