package credit

import (
	"context"
	"math"
	"slices"
)

// The constants of A³ (arXiv 2605.08013).
const (
	madToDeviation = 1.4826
	leastSpread    = 0.5
	scopeWeight    = 0.25
	residualWeight = 0.65
	bound          = 1.1
)

// Terms is what A³ finds for one turn: the episode term, the sub-chain residual and the tree margin.
type Terms [3]Score

const (
	episodeTerm = iota
	residualTerm
	treeTerm
)

// A3 returns the terms of each turn of each of a task's trials. A [Scale] makes advantages of them.
func A3(ctx context.Context, trials []Trial) ([][]Terms, error) {
	terms, episodes := make([][]Terms, len(trials)), robust(scoresOf(trials))
	everyone, depth := make([]int, len(trials)), 0

	for i, trial := range trials {
		terms[i], everyone[i], depth = make([]Terms, len(trial.Turns)), i, max(depth, len(trial.Turns))
	}

	whole := distances(ctx, everyone, func(i int) []Turn { return trials[i].Turns })
	paths := newTree(trials)

	for at := 0; at < depth && ctx.Err() == nil; at++ {
		alive := slices.DeleteFunc(slices.Clone(everyone), func(i int) bool { return at >= len(trials[i].Turns) })
		scopes := clusterScopes(ctx, trials, alive, at)
		scopes = append(scopes, cluster(len(alive), func(a, b int) float64 { return whole[alive[a]][alive[b]] }))

		scores := make([]Score, len(alive))
		for a, i := range alive {
			scores[a] = trials[i].Score
		}

		for a, residual := range robust(residuals(scores, scopes)) {
			terms[alive[a]][at] = Terms{episodeTerm: episodes[alive[a]], residualTerm: residual}
		}

		paths.grow(alive, scores, scopes[0])
	}

	for i := range trials {
		for at, margin := range paths.margins(i) {
			terms[i][at][treeTerm] = margin
		}
	}

	return terms, ctx.Err()
}

// clusterScopes labels the trials that reach a turn by their last one, two and three commands.
func clusterScopes(ctx context.Context, trials []Trial, alive []int, at int) (scopes [][]int) {
	for back := range 3 {
		if back > at {
			scopes = append(scopes, scopes[at])

			continue
		}

		between := distances(ctx, alive, func(i int) []Turn { return trials[i].Turns[at-back : at+1] })
		scopes = append(scopes, cluster(len(alive), func(a, b int) float64 { return between[a][b] }))
	}

	return scopes
}

// residuals sums, over the scopes, by how much each score exceeds the mean of the others in its cluster.
func residuals(scores []Score, scopes [][]int) []Score {
	sums := make([]Score, len(scores))

	for a, own := range scores {
		sums[a] = own.zero()

		for _, labels := range scopes {
			if others := pick(scores, func(b int) bool { return b != a && labels[b] == labels[a] }); others != nil {
				sums[a] = sums[a].plus(scopeWeight, own.minus(mean(others)))
			}
		}
	}

	return sums
}

func pick(scores []Score, wanted func(i int) bool) (picked []Score) {
	for i, s := range scores {
		if wanted(i) {
			picked = append(picked, s)
		}
	}

	return picked
}

// robust centres the scores on those whose net value is the median, divides them by a robust deviation of the net
// values, and squashes them.
func robust(scores []Score) []Score {
	values := make([]float64, len(scores))
	for i, s := range scores {
		values[i] = s.Net()
	}

	around := func(net float64) Score {
		return mean(pick(scores, func(i int) bool { return difference(scores[i].Net(), net) == 0 }))
	}

	low, high := middle(values)
	centre, scaled := mean([]Score{around(low), around(high)}), make([]Score, len(scores))

	for i, s := range scores {
		scaled[i] = s.minus(centre)
		values[i] = math.Abs(scaled[i].Net())
	}

	low, high = middle(values)

	for i, s := range scaled {
		scaled[i] = s.times(1 / max(madToDeviation*(low+high)/2, leastSpread)).squashed()
	}

	return scaled
}

// middle sorts the values, and returns the two whose mean is their median.
func middle(values []float64) (low, high float64) {
	slices.Sort(values)

	return values[(len(values)-1)/2], values[len(values)/2]
}

// Scale gathers the mean size of each term, which must be that of all tasks together.
type Scale struct {
	Turns float64
	Sums  [len(Terms{})]float64
}

// Add counts a turn.
func (s *Scale) Add(terms Terms) {
	s.Turns++

	for i, term := range terms {
		s.Sums[i] += math.Abs(term.Net())
	}
}

// Merge counts all the turns of another scale.
func (s *Scale) Merge(other Scale) {
	s.Turns += other.Turns

	for i, sum := range other.Sums {
		s.Sums[i] += sum
	}
}

// Advantage returns the advantage of a turn that was counted.
func (s *Scale) Advantage(terms Terms) Score {
	sum := terms[episodeTerm].zero()

	for i, weight := range [...]float64{episodeTerm: 1, residualTerm: residualWeight, treeTerm: 1} {
		if s.Sums[i] > 0 {
			weight *= s.Turns / s.Sums[i]
		}

		sum = sum.plus(weight, terms[i])
	}

	return sum.times(1 / bound).squashed().times(bound)
}
