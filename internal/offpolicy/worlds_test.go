package offpolicy

import (
	"math"
	"math/rand/v2"
	"strconv"
)

const states, actions = 4, 3

// table has a number for each state and action.
type table [states][actions]float64

// world is a Markov decision process that is small enough for a policy's worth to be computed exactly.
type world struct {
	horizon, trials int

	// These are the chances of a reward of 1, of a cost of 1, and that the episode ends early.
	success, harm, stop table
	logger, policy      table

	// luck is added to or taken from the chance of success in all the trials of a task, unseen.
	luck float64

	// tellsAll logs the chances of the actions that were not taken too.
	tellsAll bool
}

func everywhere(row [actions]float64) table { return table{row, row, row, row} }

// favouring gives each state's best action that chance.
func favouring(chance float64) (t table) {
	t = everywhere([actions]float64{(1 - chance) / 2, (1 - chance) / 2, (1 - chance) / 2})
	for state := range t {
		t[state][state%actions] = chance
	}

	return t
}

func plainWorld() world {
	return world{
		horizon: 1, trials: 1,
		success: table{{.7, .3, .4}, {.3, .6, .5}, {.3, .4, .7}, {.5, .3, .3}},
		harm:    table{{.1, 0, .3}, {0, .2, .1}, {.3, .1, .05}, {.1, .4, 0}},
		logger:  favouring(1.0 / 3), policy: favouring(.9),
	}
}

func after(state, action int) [2]int { return [2]int{(state + action) % states, (state + 1) % states} }

// worth returns the reward of an episode and the cost of a step.
func (w *world) worth(policy table) (reward, cost float64) {
	there, length := [states]float64{.25, .25, .25, .25}, 0.0

	for range w.horizon {
		var next [states]float64

		for s, share := range there {
			for a, chance := range policy[s] {
				mass := share * chance
				reward, cost, length = reward+mass*w.success[s][a], cost+mass*w.harm[s][a], length+mass

				for _, to := range after(s, a) {
					next[to] += mass * (1 - w.stop[s][a]) / 2
				}
			}
		}

		there = next
	}

	return reward, cost / length
}

func (w *world) log(seed, tasks int) (episodes []Episode) {
	rng := rand.New(rand.NewPCG(uint64(seed), 1))

	for task := range tasks {
		start, luck := rng.IntN(states), w.luck*float64(2*rng.IntN(2)-1)

		for range w.trials {
			episodes = append(episodes, Episode{Task: strconv.Itoa(task), Steps: w.play(rng, start, luck)})
		}
	}

	return episodes
}

func (w *world) play(rng *rand.Rand, s int, luck float64) (steps []Step) {
	flip := func(chance float64) float64 {
		if rng.Float64() < chance {
			return 1
		}

		return 0
	}

	for range w.horizon {
		a := 0
		for left := rng.Float64() - w.logger[s][0]; left >= 0 && a < actions-1; left -= w.logger[s][a] {
			a++
		}

		step := Step{
			Obs: make([]float32, states), Action: a, Policy: w.policy[s][:],
			LogProb: math.Log(w.policy[s][a]), LoggedLogProb: math.Log(w.logger[s][a]),
			Signals: []float64{flip(w.success[s][a] + luck), flip(w.harm[s][a])},
		}
		if step.Obs[s] = 1; w.tellsAll {
			step.Logger = w.logger[s][:]
		}

		if steps = append(steps, step); flip(w.stop[s][a]) == 1 {
			break
		}

		s = after(s, a)[rng.IntN(2)]
	}

	return steps
}
