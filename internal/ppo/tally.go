package ppo

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// tally sums up the steps of one collection.
type tally struct {
	steps, episodes int

	// length and earned are sums over the episodes that have ended. Until one has, they are those of the one going on.
	length, earned float64

	// costs has each cost of each step.
	costs [][]float64
}

// add counts a step, with which its episode has had so many, and earned so much.
func (t *tally) add(costs []float64, length, earned float64, ends bool) {
	for k := range t.costs {
		t.costs[k] = append(t.costs[k], costs[k])
	}

	if t.episodes == 0 {
		t.length, t.earned = length, earned
	} else if ends {
		t.length, t.earned = t.length+length, t.earned+earned
	}

	if t.steps++; ends {
		t.episodes++
	}
}

func (t *tally) point() Point {
	episodes := float64(max(1, t.episodes))
	p := Point{Length: t.length / episodes, Return: t.earned / episodes, Costs: make([]float64, len(t.costs))}

	for k, costs := range t.costs {
		p.Costs[k] = stat.Mean(costs, nil)
	}

	return p
}

// mostMean returns the most that the true mean of a cost can be, at 95% confidence. Steps that follow each other are
// alike, so Student's bound is over the means of a few long stretches. A cost that never came is taken to be 1 where it
// does.
func mostMean(costs []float64) float64 {
	const (
		mostStretches = 10
		confidence    = 0.95
	)

	if !slices.ContainsFunc(costs, func(cost float64) bool { return cost != 0 }) {
		return 1 - math.Pow(1-confidence, 1/float64(len(costs)))
	} else if len(costs) == 1 {
		return math.Inf(1)
	}

	means := make([]float64, min(mostStretches, len(costs)))
	for i := range means {
		means[i] = stat.Mean(costs[i*len(costs)/len(means):(i+1)*len(costs)/len(means)], nil)
	}

	n := float64(len(means))
	reach := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(confidence)

	return stat.Mean(costs, nil) + reach*stat.StdErr(stat.StdDev(means, nil), n)
}
