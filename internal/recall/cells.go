package recall

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/rowmill/rowmill/internal/kmeans"
	"github.com/rowmill/rowmill/internal/vectors"
)

const (
	// mostVectors are compared with a query: those of the cells that are nearest to it.
	mostVectors = 2048

	// The centres of the cells are learned from so many vectors each, in so many rounds.
	samplesPerCell, learningRounds = 32, 5
)

// direction is a vector's code. Unlike a [vectors.Set], it can be read by many goroutines at once.
type direction vectors.Code

// directionOf leaves the vector as it is.
func directionOf(vector []float64) (direction, error) {
	vector = slices.Clone(vector)
	if err := vectors.Admit(vector); err != nil {
		return nil, err
	}

	return direction(vectors.Encode(nil, vector)), nil
}

func (d direction) product(other direction) int32 { return vectors.Code(d).Score(vectors.Code(other)) }

func (d direction) cosine(other direction) float64 { return float64(d.product(other)) / vectors.One }

// cell is the groups whose vectors are nearest to one centre. If all are in one cell, that has no centre.
type cell struct {
	centre  direction
	members []uint32
}

type cells []cell

// cellsOf sorts the groups that have vectors into about √n cells.
func cellsOf(ctx context.Context, groups []*group) (cells, error) {
	var (
		numbers []uint32
		codes   []vectors.Code
	)

	for number, g := range groups {
		if g.direction != nil {
			numbers, codes = append(numbers, uint32(number)), append(codes, vectors.Code(g.direction))
		}
	}

	if len(codes) <= mostVectors {
		return cells{{members: numbers}}, nil
	}

	k := int(math.Sqrt(float64(len(codes))))
	sample := make([]vectors.Code, k*samplesPerCell)

	for i := range sample {
		sample[i] = codes[i*len(codes)/len(sample)]
	}

	centres, err := kmeans.Centres(ctx, sample, kmeans.Config{K: k, Seed: 1, Rounds: learningRounds})
	if err != nil {
		return nil, err
	}

	all := make(cells, len(centres))
	for i, centre := range centres {
		all[i].centre = direction(centre)
	}

	for i, nearest := range vectors.NewSet(centres...).Nearest(codes) {
		all[nearest.Position].members = append(all[nearest.Position].members, numbers[i])
	}

	return all, nil
}

// candidates returns the groups that are nearest to a direction, and whether those are all that lie its way.
func (c cells) candidates(toward direction, groups []*group) (numbers []uint32, all bool) {
	var best shortlist

	left := mostVectors

	for _, at := range c.byNearness(toward) {
		members := c[at].members[:min(left, len(c[at].members))]

		for _, number := range members {
			if product := toward.product(groups[number].direction); product > 0 {
				best.offer(number, uint32(product))
			}
		}

		if left -= len(members); left == 0 {
			break
		}
	}

	numbers, passedOver := best.close()

	return numbers, passedOver == 0 && left > 0
}

func (c cells) byNearness(toward direction) []int {
	order, products := make([]int, len(c)), make([]int32, len(c))

	for at := range c {
		if order[at] = at; c[at].centre != nil {
			products[at] = toward.product(c[at].centre)
		}
	}

	slices.SortStableFunc(order, func(x, y int) int { return cmp.Compare(products[y], products[x]) })

	return order
}
