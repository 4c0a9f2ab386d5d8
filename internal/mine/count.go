package mine

import "slices"

// All that is here must be given the runs of one task in a row.

// support counts the tasks in which something was seen, and as many of the users as are needed.
type support struct {
	tasks    int
	lastTask string
	users    []Witness
}

func (s *support) add(w Witness, limits Limits) {
	if w.Task != s.lastTask {
		s.tasks, s.lastTask = s.tasks+1, w.Task
	}

	// Where the user is not known, the task stands for one.
	user := Witness{User: w.User}
	if w.User == "" {
		user.Task = w.Task
	}

	if len(s.users) < limits.Users && !slices.Contains(s.users, user) {
		s.users = append(s.users, user)
	}
}

func (s *support) meets(limits Limits) bool {
	return s.tasks >= limits.Tasks && len(s.users) >= limits.Users
}

// supportOf returns the entry of a map, which it adds if need be.
func supportOf[K comparable](all map[K]*support, key K) *support {
	if all[key] == nil {
		all[key] = &support{}
	}

	return all[key]
}

// slack is more than the error in a sum of weights.
const slack = 1e-6

// weights counts runs or tasks by verdict.
type weights [Failed + 1]float64

// addShare adds some runs of a task. The task weighs 1, which all of its verified runs share.
func (w *weights) addShare(some, all weights) {
	if runs := all[Passed] + all[Failed]; runs > 0 {
		w[Passed] += some[Passed] / runs
		w[Failed] += some[Failed] / runs
	}
}

// outcomes weighs the tasks by how their runs ended.
type outcomes struct {
	earlier weights

	// task is the current one, whose runs are counted.
	task string
	runs weights
}

func (o *outcomes) add(w Witness) {
	if w.Task != o.task {
		*o = outcomes{earlier: o.total(), task: w.Task}
	}

	o.runs[w.Verdict]++
}

func (o *outcomes) total() weights {
	all := o.earlier
	all.addShare(o.runs, o.runs)

	return all
}
