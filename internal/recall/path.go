package recall

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
)

const (
	// nearBest is the share of the nearest success's likeness that a case needs to have a say in the path.
	nearBest = 0.8

	// nearEnough is the share of the nearest case's likeness that this success needs. Below it are other tasks.
	nearEnough = 0.5

	// mostRoutes are kept of a group, and a query stops at about as many once it has seen a success.
	mostRoutes = 256

	// namedSuccesses are given as the source of a path.
	namedSuccesses = 3
)

// course is a sequence of steps. Equal ones are one value, and so can be compared by address.
type course struct {
	steps []Step

	// route is the course without its failed calls, and with each run of calls of one tool as a single step.
	route *course
}

func (b *Builder) courseOf(steps []Step) *course {
	var spelled []byte
	for _, step := range steps {
		spelled = fmt.Appendf(spelled, "%q%t", step.Action, step.Failed)
	}

	key := sha256.Sum256(spelled)
	if c := b.courses[key]; c != nil {
		return c
	}

	c := &course{steps: make([]Step, len(steps))}
	for i, step := range steps {
		c.steps[i] = Step{b.name(step.Action), step.Failed}
	}

	b.courses[key] = c
	c.route = b.courseOf(slices.Compact(slices.DeleteFunc(slices.Clone(steps), func(s Step) bool { return s.Failed })))

	return c
}

// routeCount counts the runs of a group that took one route, and whose outcome is known.
type routeCount struct {
	route           *course
	runs, successes int32

	// first is the first of the successes.
	first *record
}

// countRoutes returns the routes with the most verified successes.
func countRoutes(records []record) (counts []routeCount) {
	positions := map[*course]int{}

	for i := range records {
		r := &records[i]
		if !r.known() {
			continue
		}

		at, seen := positions[r.course.route]
		if !seen {
			at, counts = len(counts), append(counts, routeCount{route: r.course.route})
			positions[r.course.route] = at
		}

		if counts[at].runs++; r.won() {
			counts[at].successes++
			counts[at].first = cmp.Or(counts[at].first, r)
		}
	}

	slices.SortStableFunc(counts, func(x, y routeCount) int {
		return cmp.Or(cmp.Compare(y.successes, x.successes), cmp.Compare(y.runs, x.runs))
	})

	return slices.Clone(counts[:min(len(counts), mostRoutes)])
}

// preferredPath returns the route with the most verified successes among the nearest cases. Among equals it is the one
// that failed least, and then that of the more alike case.
func (s *shelf) preferredPath(alike []hit) ([]string, *Support) {
	routes, supports := s.routesOf(s.nearSuccess(alike))
	path := []string{}

	if len(routes) == 0 {
		return path, nil
	}

	best := slices.MinFunc(routes, func(x, y *course) int {
		return cmp.Or(supports[y].Successes-supports[x].Successes, supports[x].Count-supports[y].Count)
	})

	for _, step := range best.steps {
		path = append(path, step.Action)
	}

	support := supports[best]
	support.Confidence = confidence(support.Successes, support.Count)

	return path, support
}

// nearSuccess returns the like cases that have a say in the path: those that are worded nearly as much like the task as
// the nearest verified success is, or more so. If the nearest case's own task has succeeded, that is the success.
func (s *shelf) nearSuccess(alike []hit) []hit {
	near := slices.Clone(alike)
	slices.SortStableFunc(near, func(x, y hit) int { return cmp.Compare(y.wording, x.wording) })

	won := func(h hit) bool { return s.groups[h.number].hasWon() }

	first := slices.IndexFunc(near, won)
	if first < 0 {
		return nil
	}

	task := s.groups[near[0].number].task
	ofTask := func(h hit) bool { return task != "" && s.groups[h.number].task == task }

	if own := slices.IndexFunc(near, func(h hit) bool { return ofTask(h) && won(h) }); own >= 0 {
		least, leastOwn := nearBest*min(1, near[0].wording), nearBest*min(1, near[own].wording)

		return slices.DeleteFunc(near, func(h hit) bool { return h.wording < least && (!ofTask(h) || h.wording < leastOwn) })
	}

	if near[first].wording < nearEnough*min(1, near[0].wording) {
		return nil
	}

	least := nearBest * min(1, near[first].wording)

	return slices.DeleteFunc(near, func(h hit) bool { return h.wording < least })
}

func (g *group) hasWon() bool { return len(g.routes) > 0 && g.routes[0].successes > 0 }

// routesOf returns the routes that have succeeded, in the order of the cases.
func (s *shelf) routesOf(near []hit) (routes []*course, supports map[*course]*Support) {
	supports, read := map[*course]*Support{}, 0

	for _, h := range near {
		if read >= mostRoutes && len(routes) > 0 {
			break
		}

		for _, count := range s.groups[h.number].routes {
			if read++; supports[count.route] == nil {
				supports[count.route] = &Support{}
			}

			support := supports[count.route]
			if count.first != nil && support.Successes == 0 {
				routes = append(routes, count.route)
			}

			support.add(count)
		}
	}

	return routes, supports
}

func (s *Support) add(count routeCount) {
	s.Count += int(count.runs)
	s.Successes += int(count.successes)

	if count.first != nil && len(s.TrajectoryIDs) < namedSuccesses {
		s.TrajectoryIDs = append(s.TrajectoryIDs, count.first.id)
	}
}
