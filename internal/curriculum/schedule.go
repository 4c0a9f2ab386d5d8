package curriculum

import (
	"cmp"
	"slices"
)

// What becomes of a skill in a stage.
const (
	Kept       = "kept"
	OverBudget = "over_budget"
	Harmful    = "harmful"
)

// Placing is a skill in one stage.
type Placing struct {
	Helpfulness

	// Stage and Rank count from 1. Budget is the most skills that the stage keeps.
	Stage, Budget, Rank int
	Status              string
}

// Schedule returns a placing for each stage and skill, in order of both. The budget falls evenly, rounded up, from most
// in the first stage to 0 in the last, of which there are at least 2. A skill of unknown helpfulness is not taken for
// harmful, but ranks after those that are known not to be.
func Schedule(skills []Helpfulness, most, stages int) []Placing {
	ranked := slices.SortedFunc(slices.Values(skills), func(a, b Helpfulness) int {
		return cmp.Or(cmp.Compare(b.merit(), a.merit()), cmp.Compare(b.Low, a.Low), cmp.Compare(a.Skill, b.Skill))
	})

	var placings []Placing

	for stage := 1; stage <= stages; stage++ {
		budget := (most*(stages-stage) + stages - 2) / (stages - 1)

		for i, skill := range ranked {
			status := Kept
			if skill.Estimate < 0 {
				status = Harmful
			} else if i >= budget {
				status = OverBudget
			}

			placings = append(placings, Placing{Helpfulness: skill, Stage: stage, Budget: budget, Rank: i + 1, Status: status})
		}
	}

	return placings
}

func (h Helpfulness) merit() float64 {
	const justBelowZero = -1e-12

	if !h.Estimate.Finite() {
		return justBelowZero
	}

	return float64(h.Estimate)
}
