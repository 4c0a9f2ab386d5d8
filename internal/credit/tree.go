package credit

import "slices"

// The constants of A³'s tree margin.
const (
	depthDecay    = 0.84
	mostDiffering = 0.05
	countPrior    = 0.1
	marginDecay   = 0.9
)

// tree follows a task's trials, turn by turn, as their actions part.
type tree struct {
	// differing sums, for two trials of which the first is the later one, the weights of the turns at which their
	// actions differed. total sums those of all turns so far, and weight is that of the next.
	differing     [][]float64
	total, weight float64

	// forks has an item for each turn of each trial.
	forks [][]fork
}

// fork is what a trial gained by its action. It is all zeros where every trial in the state took the same.
type fork struct {
	gain    Score
	support float64
}

func newTree(trials []Trial) *tree {
	t := &tree{weight: 1, forks: make([][]fork, len(trials))}
	for i := range trials {
		t.differing = append(t.differing, make([]float64, i))
	}

	return t
}

// grow adds a turn. It is given the trials that reach it, in order, with their scores and the labels of their actions.
func (t *tree) grow(alive []int, scores []Score, actions []int) {
	states := components(len(alive), func(a, b int) bool {
		return t.differing[alive[a]][alive[b]] <= mostDiffering*t.total
	})

	for a, i := range alive {
		state := pick(scores, func(b int) bool { return states[b] == states[a] })
		branch := pick(scores, func(b int) bool { return states[b] == states[a] && actions[b] == actions[a] })
		taken := fork{gain: scores[a].zero()}

		if len(branch) < len(state) {
			taken.support = shrunk(float64(len(branch)))
			taken.gain = mean(branch).minus(mean(state)).times(taken.support)
		}

		t.forks[i] = append(t.forks[i], taken)

		for b, j := range alive[:a] {
			if actions[a] != actions[b] {
				t.differing[i][j] += t.weight
			}
		}
	}

	t.total, t.weight = t.total+t.weight, t.weight*depthDecay
}

// margins returns, for each turn of a trial, the discounted gains from there on, shrunk by how little supports them.
func (t *tree) margins(trial int) []Score {
	margins := make([]Score, len(t.forks[trial]))

	var ahead fork

	for at, here := range slices.Backward(t.forks[trial]) {
		if ahead.gain != nil {
			here = fork{here.gain.plus(marginDecay, ahead.gain), here.support + float64(marginDecay*ahead.support)}
		}

		margins[at], ahead = here.gain.times(shrunk(here.support)), here
	}

	return margins
}

func shrunk(count float64) float64 { return count / (count + countPrior) }
