package search

import (
	"math"
	"slices"
)

// The ways to choose a parent.
const (
	Pareto = "pareto"
	UCB    = "ucb"
)

// frontWeights returns, for each row of a candidate × task matrix, on how many tasks it is among the best. That is 0
// for a candidate which another dominates.
func frontWeights(scores [][]int) []int {
	weights := make([]int, len(scores))

	for task := range scores[0] {
		best := slices.MaxFunc(scores, func(a, b []int) int { return a[task] - b[task] })[task]

		for at, own := range scores {
			if own[task] == best {
				weights[at]++
			}
		}
	}

	for at, own := range scores {
		if slices.ContainsFunc(scores, func(other []int) bool { return dominates(other, own) }) {
			weights[at] = 0
		}
	}

	return weights
}

// dominates reports whether a is as good as b on every task, and better on one.
func dominates(a, b []int) bool {
	for task := range a {
		if a[task] < b[task] {
			return false
		}
	}

	return !slices.Equal(a, b)
}

// fromFront draws a parent in proportion to its weight on the front, given a point from 0 to below 1.
func fromFront(pool []*Candidate, point float64) *Candidate {
	scores := make([][]int, len(pool))

	for at, c := range pool {
		for _, o := range c.Outcomes {
			scores[at] = append(scores[at], o.Passes)
		}
	}

	var lots []*Candidate
	for at, weight := range frontWeights(scores) {
		lots = append(lots, slices.Repeat(pool[at:at+1], weight)...)
	}

	return lots[int(point*float64(len(lots)))]
}

// bound is EvoTest's upper confidence bound of a node, whose score is from 0 to 1.
func bound(score float64, depth, nodes, children int) float64 {
	const decay = 0.8

	return score + math.Pow(decay, float64(depth))*math.Sqrt(math.Log(float64(max(2, nodes)))/float64(1+children))
}

// byBound returns the earliest of those with the highest bound, in a lineage of so many nodes.
func byBound(pool []*Candidate, trials, nodes int) (best *Candidate) {
	highest := math.Inf(-1)

	for _, c := range pool {
		if own := bound(c.Mean(trials), c.Depth(), nodes, c.children); own > highest {
			best, highest = c, own
		}
	}

	return best
}
