package credit

import (
	"math"
	"slices"
)

// GRPO returns the advantage of each turn of each of a task's trials: that of the whole trial among the others.
func GRPO(trials []Trial) [][]Score {
	advantages := make([][]Score, len(trials))
	for i, episode := range standardize(scoresOf(trials)) {
		advantages[i] = slices.Repeat([]Score{episode}, len(trials[i].Turns))
	}

	return advantages
}

// GiGPO adds to [GRPO] the advantage of a turn's discounted return among the turns that saw the same observation.
func GiGPO(trials []Trial, gamma float64) [][]Score {
	type group struct {
		returns    []Score
		advantages []*Score
	}

	advantages, groups := GRPO(trials), map[uint64]group{}

	for i, trial := range trials {
		discounted := trial.Score

		for at, turn := range slices.Backward(trial.Turns) {
			g := groups[turn.Observation]
			groups[turn.Observation] = group{append(g.returns, discounted), append(g.advantages, &advantages[i][at])}
			discounted = discounted.times(gamma)
		}
	}

	for _, g := range groups {
		for i, step := range standardize(g.returns) {
			*g.advantages[i] = g.advantages[i].plus(1, step)
		}
	}

	return advantages
}

// standardize centres the scores, and divides them by the sample deviation of their net values, if there is any.
func standardize(scores []Score) []Score {
	centre, centred := mean(scores), make([]Score, len(scores))

	var squares float64

	for i, s := range scores {
		centred[i] = s.minus(centre)
		squares += float64(centred[i].Net() * centred[i].Net())
	}

	if squares == 0 {
		return centred
	}

	for i, s := range centred {
		centred[i] = s.times(1 / math.Sqrt(squares/float64(len(scores)-1)))
	}

	return centred
}
