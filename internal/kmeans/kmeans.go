// Package kmeans finds the centres of clusters on the unit sphere, the same ones on every processor.
//
// Gonum adds in another order from one processor to the next. All floats that it is given here are whole numbers whose
// sums stay below 2⁵³, so every order gives the same, exact result.
package kmeans

import (
	"context"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rowmill/rowmill/internal/vectors"
)

// Config says what to look for, and how hard.
type Config struct {
	K    int
	Seed uint64

	// Rounds bounds how often the centres move. They stop sooner if no point changes its cluster.
	Rounds int
}

// Centres returns K centres for up to a million points, of which there must be one. Each centre is the nearest of at
// least one point, as [vectors.Set.Nearest] sees it. There are fewer if the points cannot be told that far apart.
func Centres(ctx context.Context, points []vectors.Code, config Config) ([]vectors.Code, error) {
	centres := seed(ctx, points, config)
	c := &clusters{
		points: points, centres: centres,
		sizes: make([]int, len(centres)), sums: mat.NewDense(len(centres), points[0].Len(), nil),
	}

	for round := 0; c.assign() && round < config.Rounds && ctx.Err() == nil; round++ {
		c.move()
	}

	var used []vectors.Code

	for i, centre := range c.centres {
		if c.sizes[i] > 0 {
			used = append(used, centre)
		}
	}

	return used, ctx.Err()
}

// seed is greedy k-means++. It draws a few points, each by its squared distance from the centres so far, and takes the
// one that leaves the least of those distances.
func seed(ctx context.Context, points []vectors.Code, config Config) []vectors.Code {
	const trials = 8

	random, all := rand.NewPCG(config.Seed, 0), vectors.NewSet(points...)
	candidates, lengths := []vectors.Code{points[random.Uint64()%uint64(len(points))]}, squaredLengths(points...)

	var (
		centres   []vectors.Code
		distances = slices.Repeat([]float64{8 * vectors.One}, len(points))
		running   = make([]float64, len(points))
		after     = mat.NewDense(trials, len(points), nil)
	)

	for {
		own, totals := squaredLengths(candidates...), make([]float64, len(candidates))

		all.Score(candidates, 0, func(trial, first int, scores []int32) {
			row := after.RawRowView(trial)[first:][:len(scores)]
			for i, score := range scores {
				row[i] = min(distances[first+i], own[trial]+lengths[first+i]-float64(2*int64(score)))
			}

			totals[trial] += floats.Sum(row)
		})

		best := floats.MinIdx(totals)
		if centres = append(centres, candidates[best]); len(centres) == config.K || totals[best] == 0 || ctx.Err() != nil {
			return centres
		}

		copy(distances, after.RawRowView(best))
		floats.CumSum(running, distances)

		for candidates = nil; len(candidates) < trials; {
			drawn := sort.SearchFloat64s(running, float64(1+random.Uint64()%uint64(totals[best])))
			candidates = append(candidates, points[drawn])
		}
	}
}

func squaredLengths(codes ...vectors.Code) []float64 {
	var numbers []float64

	lengths := make([]float64, len(codes))
	for i, code := range codes {
		numbers = code.Floats(numbers)
		lengths[i] = floats.Dot(numbers, numbers)
	}

	return lengths
}

// clusters is the state of Lloyd's algorithm.
type clusters struct {
	points, centres []vectors.Code

	// nearest has an entry for each point. Sizes and the rows of sums follow it, for each centre.
	nearest []vectors.Match
	sizes   []int
	sums    *mat.Dense
}

// assign gives each point to its nearest centre, and reports whether any has changed.
func (c *clusters) assign() (changed bool) {
	var numbers []float64

	before := c.nearest
	c.nearest = vectors.NewSet(c.centres...).Nearest(c.points)

	for i, match := range c.nearest {
		if before != nil && before[i].Position == match.Position {
			continue
		}

		changed, numbers = true, c.points[i].Floats(numbers)
		floats.Add(c.sums.RawRowView(match.Position), numbers)
		c.sizes[match.Position]++

		if before != nil {
			floats.Sub(c.sums.RawRowView(before[i].Position), numbers)
			c.sizes[before[i].Position]--
		}
	}

	return changed
}

// move puts each centre at the mean of its points. One without any goes to the point that is served worst.
func (c *clusters) move() {
	for i := range c.centres {
		if sum := c.sums.RawRowView(i); slices.ContainsFunc(sum, func(x float64) bool { return x != 0 }) {
			c.centres[i] = vectors.Encode(nil, sum)

			continue
		}

		worst := 0

		for point, match := range c.nearest {
			if match.Score < c.nearest[worst].Score {
				worst = point
			}
		}

		c.centres[i], c.nearest[worst].Score = c.points[worst], vectors.One
	}
}
