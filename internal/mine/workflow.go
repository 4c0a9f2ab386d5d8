package mine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	// MostSteps is how many of a run's steps are searched for workflows. Calls of one tool in a row are one step.
	MostSteps = 2000

	// A workflow has at least so many different steps, and at most so many in all.
	shortestWorkflow = 3
	longestWorkflow  = 10

	// shortestValue is the fewest bytes of a value that is unlikely to turn up in two places by chance.
	shortestValue = 3
)

// stage is a step of a run: calls of one sort in a row, which worked.
type stage struct {
	move               move
	repeats, afterUser bool

	// takes holds the values of the first call's arguments by path. Holds has the paths of each value that any of
	// the calls was given or returned.
	takes map[string][]string
	holds map[string][]source
	flows []flow
}

// source is a place in a step's result or arguments.
type source struct {
	Given bool   `json:",omitempty"`
	Path  string `json:",omitempty"`
}

// flow says that all values of an argument were at a source so many steps back. Without an argument, it says that the
// user spoke just before the step.
type flow struct {
	source

	Step, Back int
	Argument   string `json:",omitempty"`
}

// extension is a step just before or after a sequence.
type extension struct {
	Move  move
	After bool `json:",omitempty"`
}

// passage is what all occurrences of a sequence have in common, and what any of them has around it.
type passage struct {
	Flows      []flow      `json:",omitempty"`
	Repeats    []int       `json:",omitempty"`
	Extensions []extension `json:",omitempty"`
}

// merged returns the passage for the occurrences of two, whose memory it may use. The first may be nil.
func (p *passage) merged(other *passage) *passage {
	if p == nil {
		return other
	}

	p.Flows = slices.DeleteFunc(p.Flows, func(f flow) bool { return !slices.Contains(other.Flows, f) })
	p.Repeats, p.Extensions = union(p.Repeats, other.Repeats), union(p.Extensions, other.Extensions)

	return p
}

func (r *run) passages() sightings {
	found, left := sightings{}, MostSteps

	for _, calls := range r.lanes {
		stages := r.stages(calls, left)
		left -= len(stages)

		for from := range stages {
			var moves, different []move

			for to := from + 1; to <= min(len(stages), from+longestWorkflow); to++ {
				moves = append(moves, stages[to-1].move)

				if different = union(different, moves[len(moves)-1:]); len(different) >= shortestWorkflow {
					s := found.of(encode(moves))
					s.Passage = s.Passage.merged(passageOf(stages, from, to))
				}
			}
		}
	}

	return found
}

// stages returns at most so many of the steps that some calls make.
func (r *run) stages(calls []call, most int) (all []stage) {
	afterUser := false

	for i := range calls {
		c := &calls[i]
		if afterUser = afterUser || c.afterUser; c.Failed {
			continue
		}

		switch {
		case len(all) > 0 && all[len(all)-1].move == c.move:
			all[len(all)-1].repeats = true
		case len(all) == most:
			r.cut = true

			return all
		default:
			all = append(all, stageOf(c, afterUser, all[max(0, len(all)-longestWorkflow+1):]))
		}

		all[len(all)-1].hold(c)
		afterUser = false

		// No later step can be in a workflow with one so far back.
		if old := len(all) - longestWorkflow; old >= 0 {
			all[old].holds = nil
		}
	}

	return all
}

func stageOf(c *call, afterUser bool, earlier []stage) stage {
	s := stage{move: c.move, afterUser: afterUser, takes: map[string][]string{}, holds: map[string][]source{}}

	leaves(parsed(c.Arguments), func(path, value string) { s.takes[path] = append(s.takes[path], value) })

	for argument, values := range s.takes {
		for i := range earlier {
			for _, from := range earlier[i].holds[values[0]] {
				lacks := func(value string) bool { return !slices.Contains(earlier[i].holds[value], from) }
				if argument != "" && !slices.ContainsFunc(values, lacks) {
					s.flows = append(s.flows, flow{source: from, Back: len(earlier) - i, Argument: argument})
				}
			}
		}
	}

	slices.SortFunc(s.flows, compareFlows)

	return s
}

func (s *stage) hold(c *call) {
	add := func(from source, value string) {
		if len(value) >= shortestValue && len(value) <= longestValue {
			s.holds[value] = union(s.holds[value], []source{from})
		}
	}

	leaves(parsed(c.Arguments), func(path, value string) { add(source{Given: true, Path: path}, value) })
	leaves(parsed(c.Text()), func(path, value string) { add(source{Path: path}, value) })
	add(source{}, strings.TrimSpace(c.Text()))
}

// compareFlows puts the likeliest source of each argument first: the earliest step that had the value, as later ones
// only repeat it, and there its arguments, which its result may echo.
func compareFlows(a, b flow) int {
	return cmp.Or(cmp.Compare(a.Step, b.Step), cmp.Compare(a.Argument, b.Argument), cmp.Compare(b.Back, a.Back),
		cmp.Compare(a.part(), b.part()), cmp.Compare(a.Path, b.Path))
}

func (s source) part() string {
	if s.Given {
		return "arguments"
	}

	return "result"
}

func passageOf(stages []stage, from, to int) *passage {
	p := &passage{}

	for step, s := range stages[from:to] {
		if s.repeats {
			p.Repeats = append(p.Repeats, step)
		}

		if s.afterUser && step > 0 {
			p.Flows = append(p.Flows, flow{Step: step})
		}

		for _, f := range s.flows {
			if f.Step = step; f.Back <= step {
				p.Flows = append(p.Flows, f)
			}
		}
	}

	if from > 0 {
		p.Extensions = append(p.Extensions, extension{Move: stages[from-1].move})
	}

	if to < len(stages) && to-from < longestWorkflow {
		p.Extensions = append(p.Extensions, extension{Move: stages[to].move, After: true})
	}

	return p
}

type workflowTally struct {
	key    Key
	limits Limits

	proven     support
	outcomes   outcomes
	common     *passage
	extensions map[extension]*support
}

func (t *workflowTally) Add(s *Sighting) {
	if t.outcomes.add(s.Witness); s.Verdict != Passed {
		return
	}

	t.proven.add(s.Witness, t.limits)

	for _, e := range s.Passage.Extensions {
		supportOf(t.extensions, e).add(s.Witness, t.limits)
	}

	t.common = t.common.merged(&passage{Flows: slices.Clone(s.Passage.Flows), Repeats: slices.Clone(s.Passage.Repeats)})
}

func (t *workflowTally) Findings() ([]Finding, int) {
	// A sequence that fails more often than not is no way to do a task.
	tasks := t.outcomes.total()
	if !t.proven.meets(t.limits) || tasks[Failed] > tasks[Passed]+slack {
		return nil, 0
	}

	// A sequence is closed if no longer one is found in as many tasks.
	for _, longer := range t.extensions {
		if longer.tasks == t.proven.tasks && longer.meets(t.limits) {
			return nil, 0
		}
	}

	moves := decode[[]move](t.key.Subject)

	names := make([]string, len(moves))
	for i, m := range moves {
		names[i] = m.short()
	}

	a := t.key.draft(t.key.Subject, names[0]+" to "+names[len(names)-1],
		"Calls "+strings.Join(names, ", then ")+".", moves...)
	a.Content = fmt.Sprintf("name: %s\ndescription: %s\nsteps:\n", a.Name, quoted(a.Description))
	a.Evidence = encode(map[string]any{
		"proven_tasks": t.proven.tasks, "success_rate": rounded(tasks[Passed] / (tasks[Passed] + tasks[Failed])),
	})

	for step, m := range moves {
		a.Content += t.common.yaml(step, m)
	}

	return []Finding{{Asset: a}}, 0
}

// yaml writes a step as an item of a list.
func (p *passage) yaml(step int, m move) string {
	lines := []string{fmt.Sprint("  - step: ", step+1)}

	if m.Tool != "" {
		lines = append(lines, "tool: "+quoted(m.Tool))
	}

	if m.Program != "" {
		lines = append(lines, "runs: "+quoted(m.Program))
	}

	if slices.Contains(p.Flows, flow{Step: step}) {
		lines = append(lines, "ask_user_first: true")
	}

	if slices.Contains(p.Repeats, step) {
		lines = append(lines, "may_repeat: true")
	}

	flows := slices.DeleteFunc(slices.Clone(p.Flows), func(f flow) bool { return f.Step != step || f.Argument == "" })
	if len(flows) > 0 {
		lines = append(lines, "arguments:")
	}

	for _, f := range slices.CompactFunc(flows, func(a, b flow) bool { return a.Argument == b.Argument }) {
		lines = append(lines,
			fmt.Sprintf("  %s: {step: %d, %s: %s}", quoted(f.Argument), step+1-f.Back, f.part(), quoted(f.Path)))
	}

	return strings.Join(lines, "\n    ") + "\n"
}
