package offpolicy

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// The model only narrows the intervals: the estimate is unbiased however poor it is. So its work is bounded.
const (
	folds        = 5
	mostExamples = 20_000
	mostBackups  = 6
	lastStage    = 63
)

// crossFit corrects each task's episodes by a model that has seen none of them.
func crossFit(ctx context.Context, tasks []*task) error {
	for fold := range min(folds, len(tasks)) {
		var (
			others []*run
			steps  int
		)

		for i, t := range tasks {
			for _, r := range t.runs {
				if i%folds != fold && steps < mostExamples {
					others, steps = append(others, r), steps+len(r.steps)
				}
			}
		}

		m, err := fit(ctx, others)
		if err != nil {
			return err
		}

		for i := fold; i < len(tasks); i += folds {
			for _, r := range tasks[i].runs {
				r.correct(m.guesses(r))
			}
		}
	}

	return nil
}

// model guesses the payoffs from a step on, if the policy takes all later actions. A guess is the mean at that stage
// of an episode, plus a linear function of the observation for each action.
type model struct {
	stages  [][]float64
	actions []*ridge // nil for one that no example took
}

// example is a step of a run.
type example struct{ run, step int }

// fit learns from the runs. Each backup lets the guesses see one step further at least.
func fit(ctx context.Context, runs []*run) (*model, error) {
	actions, longest := max(1, len(runs[0].steps[0].Policy)), 0
	examples, observations := make([][]example, actions), make([][][]float32, actions)

	for i, r := range runs {
		longest = max(longest, len(r.steps))

		for j, s := range r.steps {
			examples[s.Action] = append(examples[s.Action], example{i, j})
			observations[s.Action] = append(observations[s.Action], s.Obs)
		}
	}

	m := &model{actions: make([]*ridge, actions)}

	for action, its := range observations {
		if its != nil {
			m.actions[action] = newRidge(its)
		}
	}

	for range min(longest, mostBackups) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}

		m.backUp(runs, examples)
	}

	return m, nil
}

func (m *model) backUp(runs []*run, examples [][]example) {
	targets := make([][][]float64, len(runs))
	for i, r := range runs {
		targets[i] = m.targets(r)
	}

	m.stages = stageMeans(targets)

	for action, its := range examples {
		if its == nil {
			continue
		}

		rest := mat.NewDense(len(its), len(m.stages[0]), nil)
		for i, e := range its {
			floats.SubTo(rest.RawRowView(i), targets[e.run][e.step], m.stage(e.step))
		}

		m.actions[action].fit(rest)
	}
}

// targets returns what to learn of each step. As in Retrace, what really followed counts as far as the policy would
// have done the same, and the model's own guess stands for the rest.
func (m *model) targets(r *run) [][]float64 {
	targets := make([][]float64, len(r.steps))

	for i := range slices.Backward(r.steps) {
		if targets[i] = r.steps[i].payoffs(); i+1 == len(r.steps) {
			continue
		}

		if m.stages == nil {
			floats.Add(targets[i], targets[i+1])

			continue
		}

		next, trace := m.guess(r, i+1), min(1, r.steps[i+1].weight())
		floats.Add(targets[i], next.expected)
		floats.AddScaled(targets[i], trace, targets[i+1])
		floats.AddScaled(targets[i], -trace, next.taken)
	}

	return targets
}

func stageMeans(targets [][][]float64) (stages [][]float64) {
	var counts []float64

	for _, its := range targets {
		for step, target := range its {
			stage := min(step, lastStage)
			if stage == len(stages) {
				stages, counts = append(stages, make([]float64, len(target))), append(counts, 0)
			}

			floats.Add(stages[stage], target)
			counts[stage]++
		}
	}

	for stage, sums := range stages {
		for i := range sums {
			sums[i] /= counts[stage]
		}
	}

	return stages
}

func (m *model) stage(step int) []float64 { return m.stages[min(step, len(m.stages)-1)] }

func (m *model) guesses(r *run) []guess {
	guesses := make([]guess, len(r.steps))
	for step := range guesses {
		guesses[step] = m.guess(r, step)
	}

	return guesses
}

func (m *model) guess(r *run, step int) guess {
	s := &r.steps[step]
	g := guess{taken: slices.Clone(m.stage(step)), expected: slices.Clone(m.stage(step))}
	inputs, outputs := narrow(s.Obs), make([]float64, len(g.taken))

	for action, its := range m.actions {
		if its == nil {
			continue
		}

		if its.predict(outputs, inputs); action == s.Action {
			floats.Add(g.taken, outputs)
		}

		if s.Policy == nil {
			floats.Add(g.expected, outputs)
		} else {
			floats.AddScaled(g.expected, s.Policy[action], outputs)
		}
	}

	return g
}
