package main

import (
	"context"
	"maps"
	"slices"

	"github.com/rowmill/rowmill/internal/recall"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// result is what a memory without a run's trial made of that run.
type result struct {
	task      string
	succeeded bool

	// found says that recall's first case is of the run's task, and plainFound that plain BM25's is.
	found, plainFound bool

	// hasPath says that there is a preferred path, and ownPath that its first source is of the run's task.
	hasPath, ownPath bool

	// calls counts the run's, and rated those among them that were given an advantage. The others count as 0.
	calls, rated  int
	meanAdvantage float64

	// neighbours is the share of successes among the cases that were found.
	neighbours float64
}

// memory is all trials but one.
type memory struct {
	index  *recall.Index
	plain  *plainBM25
	taskOf map[string]string
}

func holdOut(ctx context.Context, trials map[int64][]*recall.Case, held int64) ([]result, error) {
	var builder recall.Builder

	m := memory{plain: &plainBM25{holders: map[string]int{}}, taskOf: map[string]string{}}

	for _, trial := range slices.Sorted(maps.Keys(trials)) {
		if trial == held {
			continue
		}

		for _, c := range trials[trial] {
			if err := builder.Add(c); err != nil {
				return nil, err
			}

			m.plain.add(c.TaskID, c.Text)
			m.taskOf[c.ID] = c.TaskID
		}
	}

	var err error
	if m.index, err = builder.Index(ctx); err != nil {
		return nil, err
	}

	results := make([]result, len(trials[held]))

	for i, c := range trials[held] {
		if results[i], err = m.try(c); err != nil {
			return nil, err
		}
	}

	return results, nil
}

// try asks what a live run would have: at its start, and before each of its calls.
func (m *memory) try(c *recall.Case) (result, error) {
	r := result{
		task: c.TaskID, succeeded: c.Outcome == trajectory.Accepted, calls: len(c.Actions),
		plainFound: m.plain.best(c.Text) == c.TaskID,
	}

	advice, err := m.index.Recall(recall.Query{Text: c.Text, Vector: c.Vector})
	if err != nil {
		return r, err
	}

	r.found = len(advice.Cases) > 0 && advice.Cases[0].TaskID == c.TaskID
	r.hasPath = advice.PathSupport != nil
	r.ownPath = r.hasPath && m.taskOf[advice.PathSupport.TrajectoryIDs[0]] == c.TaskID

	for _, match := range advice.Cases {
		if match.Outcome == trajectory.Accepted {
			r.neighbours += 1 / float64(len(advice.Cases))
		}
	}

	for i, step := range c.Actions {
		advice, err = m.index.Recall(recall.Query{Text: c.Text, Vector: c.Vector, Steps: c.Actions[:i]})
		if err != nil {
			return r, err
		}

		if at := slices.IndexFunc(advice.Actions, func(a recall.Action) bool { return a.Action == step.Action }); at >= 0 {
			r.meanAdvantage += advice.Actions[at].Advantage / float64(len(c.Actions))
			r.rated++
		}
	}

	return r, nil
}
