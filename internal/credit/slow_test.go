package credit

import (
	"math"
	"slices"
)

// This file is A³ once more, on plain numbers and by brute force.

func slowEdits(a, b []uint64) int {
	cells := make([][]int, len(a)+1)

	for i := range cells {
		cells[i] = make([]int, len(b)+1)

		for j := range cells[i] {
			switch {
			case i == 0 || j == 0:
				cells[i][j] = i + j
			case a[i-1] == b[j-1]:
				cells[i][j] = cells[i-1][j-1]
			default:
				cells[i][j] = 1 + min(cells[i-1][j-1], cells[i-1][j], cells[i][j-1])
			}
		}
	}

	return cells[len(a)][len(b)]
}

type relation map[[2]int]bool

// closure returns the pairs that a chain of links connects, and the number of classes.
func closure(items []int, linked func(i, j int) bool) (same relation, classes int) {
	same = relation{}

	for _, first := range items {
		reached := []int{first}

		for at := 0; at < len(reached); at++ {
			same[[2]int{first, reached[at]}] = true

			for _, j := range items {
				if !slices.Contains(reached, j) && linked(reached[at], j) {
					reached = append(reached, j)
				}
			}
		}

		if slices.Min(reached) == first {
			classes++
		}
	}

	return same, classes
}

// slowClusters tries every distance as the cut, from the least.
func slowClusters(items []int, turns func(i int) []Turn) relation {
	chains, distance, cuts := map[int][]uint64{}, map[[2]int]float64{}, []float64{}

	for _, i := range items {
		for _, turn := range turns(i) {
			chains[i] = append(chains[i], turn.Signature...)
		}
	}

	for _, i := range items {
		for _, j := range items {
			d := float64(slowEdits(chains[i], chains[j])) / float64(max(1, len(chains[i]), len(chains[j])))
			distance[[2]int{i, j}], cuts = d, append(cuts, d)
		}
	}

	for slices.Sort(cuts); ; cuts = cuts[1:] {
		same, classes := closure(items, func(i, j int) bool { return distance[[2]int{i, j}] <= cuts[0] })
		if classes <= (len(items)+1)/2 {
			return same
		}
	}
}

func slowRobust(values []float64) (scaled []float64) {
	median := func(values []float64) float64 {
		sorted := slices.Sorted(slices.Values(values))

		return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
	}

	var deviations []float64
	for _, v := range values {
		deviations = append(deviations, math.Abs(v-median(values)))
	}

	for _, v := range values {
		scaled = append(scaled, math.Tanh((v-median(values))/max(1.4826*median(deviations), 0.5)))
	}

	return scaled
}

type slowTask struct {
	trials  []Trial
	actions []relation

	// These are by trial and turn.
	residual, gain, support map[[2]int]float64
}

func (s *slowTask) mean(items []int, counts func(j int) bool) (mean, n float64) {
	for _, j := range items {
		if counts(j) {
			mean, n = mean+s.trials[j].Score.Net(), n+1
		}
	}

	return mean / n, n
}

func (s *slowTask) turn(at int, alive []int) {
	var scopes []relation
	for _, n := range []int{1, 2, 3} {
		scopes = append(scopes, slowClusters(alive, func(i int) []Turn { return s.trials[i].Turns[max(0, at+1-n) : at+1] }))
	}

	scopes = append(scopes, slowClusters(alive, func(i int) []Turn { return s.trials[i].Turns }))
	states, _ := closure(alive, s.agree)
	sums := make([]float64, len(alive))

	for a, i := range alive {
		for _, same := range scopes {
			if others, n := s.mean(alive, func(j int) bool { return j != i && same[[2]int{i, j}] }); n > 0 {
				sums[a] += 0.25 * (s.trials[i].Score.Net() - others)
			}
		}

		state, all := s.mean(alive, func(j int) bool { return states[[2]int{i, j}] })
		branch, n := s.mean(alive, func(j int) bool { return states[[2]int{i, j}] && scopes[0][[2]int{i, j}] })

		if n < all {
			s.gain[[2]int{i, at}], s.support[[2]int{i, at}] = n/(n+0.1)*(branch-state), n/(n+0.1)
		}
	}

	for a, scaled := range slowRobust(sums) {
		s.residual[[2]int{alive[a], at}] = scaled
	}

	s.actions = append(s.actions, scopes[0])
}

func (s *slowTask) agree(i, j int) bool {
	var differing, total float64

	for depth, same := range s.actions {
		if total += math.Pow(0.84, float64(depth)); !same[[2]int{i, j}] {
			differing += math.Pow(0.84, float64(depth))
		}
	}

	return total == 0 || differing/total <= 0.05
}

func (s *slowTask) margin(i, at int) float64 {
	var gain, support float64

	for later := at; later < len(s.trials[i].Turns); later++ {
		gain += math.Pow(0.9, float64(later-at)) * s.gain[[2]int{i, later}]
		support += math.Pow(0.9, float64(later-at)) * s.support[[2]int{i, later}]
	}

	return gain * support / (support + 0.1)
}

func slowA3(trials []Trial) [][]float64 {
	s := &slowTask{trials, nil, map[[2]int]float64{}, map[[2]int]float64{}, map[[2]int]float64{}}

	var (
		rewards []float64
		alive   [][]int
	)

	for i, t := range trials {
		rewards = append(rewards, t.Score.Net())
		alive = append(alive, make([][]int, max(0, len(t.Turns)-len(alive)))...)

		for at := range t.Turns {
			alive[at] = append(alive[at], i)
		}
	}

	for at, items := range alive {
		s.turn(at, items)
	}

	episode := scaledOver(trials, func(i, _ int) float64 { return slowRobust(rewards)[i] })
	residual := scaledOver(trials, func(i, at int) float64 { return s.residual[[2]int{i, at}] })
	margin, advantages := scaledOver(trials, s.margin), make([][]float64, len(trials))

	for i, t := range trials {
		for at := range t.Turns {
			advantages[i] = append(advantages[i], 1.1*math.Tanh((episode(i, at)+0.65*residual(i, at)+margin(i, at))/1.1))
		}
	}

	return advantages
}

// scaledOver divides a term by its mean size.
func scaledOver(trials []Trial, term func(i, at int) float64) func(i, at int) float64 {
	var sum, turns float64

	for i, t := range trials {
		for at := range t.Turns {
			sum, turns = sum+math.Abs(term(i, at)), turns+1
		}
	}

	if sum < 1e-12 {
		return term
	}

	return func(i, at int) float64 { return term(i, at) / (sum / turns) }
}
