package mine

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/combin"
)

const (
	// falseAlarms bounds the chance that a tenant gets any skill of runs in which no check goes with the outcome.
	falseAlarms = 0.05

	// leastGap is how much more often than failing runs the passing ones must make a check.
	leastGap = 0.2

	// mostMoves bounds the different checks, and the different changes, that are taken from one run.
	mostMoves = 100
)

// check is a call that looks or tests, made before a run's first change of some sort or after its last.
type check struct {
	Move  move `json:"check"`
	After bool `json:"after,omitempty"`
}

// checks returns, for each sort of change that the run tried, the checks around it.
func (r *run) checks() sightings {
	type stretch struct{ first, last int }

	looks, changes := map[move]stretch{}, map[move]stretch{}

	calls := slices.Concat(r.lanes...)
	slices.SortFunc(calls, func(a, b call) int { return cmp.Compare(a.Step, b.Step) })

	at := 0

	for i, c := range calls {
		all := changes
		if c.checks {
			all = looks
		}

		// A check counts whatever it found, but not in the same turn as the change, when nobody has seen its result.
		if i > 0 && c.Turn != calls[i-1].Turn {
			at++
		}

		if known, ok := all[c.move]; ok {
			all[c.move] = stretch{known.first, at}
		} else if len(all) < mostMoves {
			all[c.move] = stretch{at, at}
		}
	}

	found := sightings{}

	for change, changed := range changes {
		s := found.of(encode(change))

		for look, looked := range looks {
			if looked.first < changed.first {
				s.Checks = append(s.Checks, check{Move: look})
			}

			if looked.last > changed.last {
				s.Checks = append(s.Checks, check{Move: look, After: true})
			}
		}

		slices.SortFunc(s.Checks, compareChecks)
	}

	return found
}

func compareChecks(a, b check) int {
	return cmp.Or(cmp.Compare(a.Move.Tool, b.Move.Tool), cmp.Compare(a.Move.Program, b.Move.Program),
		cmp.Compare(a.when(), b.when()))
}

func (c check) when() string {
	if c.After {
		return "after"
	}

	return "before"
}

type checkTally struct {
	tasks        weights
	made, proven support
}

type skillTally struct {
	key    Key
	limits Limits

	outcomes

	checks map[check]*checkTally

	// making counts the runs of the current task that make a check.
	making map[check]weights
}

func (t *skillTally) Add(s *Sighting) {
	if s.Task != t.task {
		t.endTask()
	}

	t.add(s.Witness)

	for _, c := range s.Checks {
		if t.checks[c] == nil {
			t.checks[c] = &checkTally{}
		}

		if t.checks[c].made.add(s.Witness, t.limits); s.Verdict == Passed {
			t.checks[c].proven.add(s.Witness, t.limits)
		}

		making := t.making[c]
		making[s.Verdict]++
		t.making[c] = making
	}
}

func (t *skillTally) endTask() {
	for c, making := range t.making {
		t.checks[c].tasks.addShare(making, t.runs)
	}

	t.making = map[check]weights{}
}

// contrast is the evidence for a skill.
type contrast struct {
	Proven   int     `json:"proven_tasks"`
	InPassed float64 `json:"rate_in_successes"`
	InFailed float64 `json:"rate_in_failures"`
	P        float64 `json:"p"`
	Tried    int     `json:"checks_tried"`
	Adjusted float64 `json:"p_adjusted"`
}

func (t *skillTally) Findings() (found []Finding, tried int) {
	all := t.total()
	if t.endTask(); all[Passed] == 0 || all[Failed] == 0 {
		return nil, 0
	}

	for _, c := range slices.SortedFunc(maps.Keys(t.checks), compareChecks) {
		// What counts as tried must not depend on how the check goes with the outcome.
		its := t.checks[c]
		if !its.made.meets(t.limits) {
			continue
		}

		tried++

		inPassed, inFailed := its.tasks[Passed]/all[Passed], its.tasks[Failed]/all[Failed]
		if its.proven.meets(t.limits) && inPassed >= 0.5 && inPassed-inFailed >= leastGap {
			found = append(found, t.write(c, &contrast{
				Proven: its.proven.tasks, InPassed: rounded(inPassed), InFailed: rounded(inFailed), P: chance(its.tasks, all),
			}))
		}
	}

	return found, tried
}

// chance is Fisher's exact test, one-sided, of the tasks that make a check among all. Parts of tasks are rounded
// against the check.
func chance(making, all weights) float64 {
	down := func(x float64) float64 { return math.Floor(x + slack) }
	up := func(x float64) float64 { return math.Ceil(x - slack) }

	passedWith, failedWith := down(making[Passed]), up(making[Failed])
	passed, failed := passedWith+up(all[Passed]-making[Passed]), failedWith+down(all[Failed]-making[Failed])
	with, ways, p := passedWith+failedWith, combin.LogGeneralizedBinomial, 0.0

	for k := passedWith; k <= min(passed, with); k++ {
		p += math.Exp(ways(passed, k) + ways(failed, with-k) - ways(passed+failed, with))
	}

	return min(p, 1)
}

func (t *skillTally) write(c check, evidence *contrast) Finding {
	change := decode[move](t.key.Subject)
	moves, steps := []move{c.Move, change}, "1. Call %[1]s.\n"+
		"2. Read its result. If it speaks against what you are about to do, stop.\n3. Only then call %[2]s.\n"

	if c.After {
		moves, steps = []move{change, c.Move}, "1. After your last call of %[2]s, call %[1]s.\n"+
			"2. Read its result. If it is not what the task asks for, mend that and check again.\n3. Only then finish.\n"
	}

	pattern := encode(struct {
		check

		Change move `json:"change"`
	}{c, change})

	a := t.key.draft(pattern, c.Move.short()+" "+c.when()+" "+change.short(),
		fmt.Sprintf("Check with %s %s calling %s. Use in any task that calls %[3]s.", c.Move, c.when(), change), moves...)
	a.Content = fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n\n# Check with %s %s %s\n\n%s\n"+
		"Past runs that succeeded made this check more often than those that failed.\n",
		a.Name, quoted(a.Description), c.Move.markdown(), c.when(), change.markdown(),
		fmt.Sprintf(steps, c.Move.markdown(), change.markdown()))

	return Finding{Asset: a, Contrast: evidence}
}
