// Package curriculum withdraws an agent's skills over the stages of its training, as SKILL0 does: it measures how much
// each one helps, keeps the best within a falling budget, and takes the others out of recorded runs.
package curriculum

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/rowmill/rowmill/internal/stats"
)

// Run is one whose success or failure is verified.
type Run struct {
	// Task must not be empty. Kind is, if it is not known.
	Task, Kind string
	Succeeded  bool

	// Had names the skills that it had, each once, and Unsure those that it may have had. It had no others.
	Had, Unsure []string
}

// Tally counts the runs of one tenant. The zero value is ready for use.
type Tally struct {
	tasks map[string]*task
}

type task struct {
	kind         string
	all          count
	with, unsure map[string]count
}

type count struct{ runs, successes int }

func (c count) plus(other count) count {
	return count{c.runs + other.runs, c.successes + other.successes}
}

func (c count) minus(other count) count {
	return count{c.runs - other.runs, c.successes - other.successes}
}

func (c count) share() float64 { return float64(c.successes) / float64(c.runs) }

// Add counts a run, and keeps its strings. A task whose runs give several kinds is of the first in alphabetical order.
func (t *Tally) Add(run Run) {
	if t.tasks == nil {
		t.tasks = map[string]*task{}
	}

	its := t.tasks[run.Task]
	if its == nil {
		its = &task{}
		t.tasks[run.Task] = its
	}

	one := count{runs: 1}
	if run.Succeeded {
		one.successes = 1
	}

	its.kind = min(cmp.Or(its.kind, run.Kind), cmp.Or(run.Kind, its.kind))
	its.all, its.with, its.unsure = its.all.plus(one), add(its.with, run.Had, one), add(its.unsure, run.Unsure, one)
}

func add(counts map[string]count, skills []string, one count) map[string]count {
	if counts == nil && len(skills) > 0 {
		counts = map[string]count{}
	}

	for _, name := range skills {
		counts[name] = counts[name].plus(one)
	}

	return counts
}

// Skills names, in order, the skills that some run had.
func (t *Tally) Skills() []string {
	names := map[string]count{}
	for _, its := range t.tasks {
		maps.Copy(names, its.with)
	}

	return slices.Sorted(maps.Keys(names))
}

// The ways in which runs with a skill and without it are compared.
const (
	// Paired compares the runs of one task, and Unpaired different tasks of one kind.
	Paired   = "paired"
	Unpaired = "unpaired"
)

// Helpfulness is by how much the share of successes is higher with a skill than without. Each task counts once.
type Helpfulness struct {
	stats.Interval

	Skill string

	// Comparison is empty, and the interval unknown, if nothing can be compared.
	Comparison string

	// Tasks counts those that were compared. The runs are all on the skill's own kinds of task.
	Tasks, RunsWith, RunsWithout, RunsUnsure int
}

// sides holds the shares of successes of the tasks of one kind that ran only with a skill, and only without.
type sides struct{ with, without []float64 }

// Measure returns a skill's helpfulness on some kinds of task. If none is given, it is on the tasks, and the kinds of
// task, on which some run had the skill.
func (t *Tally) Measure(skill string, kinds []string) Helpfulness {
	h, byKind := Helpfulness{Skill: skill}, map[string]sides{}

	var differences []float64

	for _, its := range t.own(skill, kinds) {
		with, unsure := its.with[skill], its.unsure[skill]
		without, s := its.all.minus(with).minus(unsure), byKind[its.kind]

		h.RunsWith, h.RunsWithout, h.RunsUnsure = h.RunsWith+with.runs, h.RunsWithout+without.runs, h.RunsUnsure+unsure.runs

		switch {
		case with.runs > 0 && without.runs > 0:
			differences = append(differences, with.share()-without.share())
		case with.runs > 0:
			s.with = append(s.with, with.share())
		case without.runs > 0:
			s.without = append(s.without, without.share())
		}

		byKind[its.kind] = s
	}

	// Pairs are free of the differences between tasks, so they give way only to more tasks on each side.
	switch unpaired, with, without := withinKinds(byKind); {
	case min(with, without) > len(differences):
		h.Interval, h.Comparison, h.Tasks = tidy(unpaired), Unpaired, with+without
	case len(differences) > 0:
		slices.Sort(differences)
		h.Interval, h.Comparison, h.Tasks = tidy(stats.Padded(differences)), Paired, len(differences)
	default:
		h.Interval = stats.Point(stats.Unknown())
	}

	return h
}

// own returns a skill's tasks, in no order.
func (t *Tally) own(skill string, kinds []string) (tasks []*task) {
	owned := map[string]bool{}
	for _, kind := range kinds {
		owned[kind] = true
	}

	for _, its := range t.tasks {
		if len(kinds) == 0 && its.kind != "" && its.with[skill].runs > 0 {
			owned[its.kind] = true
		}
	}

	for _, its := range t.tasks {
		if owned[its.kind] || len(kinds) == 0 && its.with[skill].runs > 0 {
			tasks = append(tasks, its)
		}
	}

	return tasks
}

// withinKinds compares the sides of each kind that has both, so that a skill is not blamed for being given to the hard
// kinds. It averages them with Mantel and Haenszel's weights, and joins their reaches as variances add.
func withinKinds(byKind map[string]sides) (all stats.Interval, with, without int) {
	var weights, estimate, centre, squares float64

	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		s := byKind[kind]
		if len(s.with) == 0 || len(s.without) == 0 {
			continue
		}

		slices.Sort(s.with)
		slices.Sort(s.without)

		one := stats.Unpaired(s.without, s.with)
		weight := float64(len(s.with)*len(s.without)) / float64(len(s.with)+len(s.without))
		reach := weight * float64(one.High-one.Low) / 2

		weights, squares = weights+weight, squares+reach*reach
		estimate, centre = estimate+weight*float64(one.Estimate), centre+weight*float64(one.High+one.Low)/2
		with, without = with+len(s.with), without+len(s.without)
	}

	// The made-up items pull each kind's centre towards 0, which over many small kinds could leave the estimate outside.
	reach := math.Sqrt(squares)

	return stats.Interval{
		Estimate: stats.Number(estimate / weights),
		Low:      stats.Number((min(centre, estimate) - reach) / weights),
		High:     stats.Number((max(centre, estimate) + reach) / weights),
	}, with, without
}

// tidy keeps an interval within what a difference of shares can be. It also rounds, or gains and losses that cancel
// could leave a skill a hair below 0.
func tidy(i stats.Interval) stats.Interval {
	round := func(n stats.Number) stats.Number {
		return stats.Number(max(-1, min(1, math.Round(float64(n)*1e9)/1e9))) + 0
	}

	return stats.Interval{Estimate: round(i.Estimate), Low: round(i.Low), High: round(i.High)}
}
