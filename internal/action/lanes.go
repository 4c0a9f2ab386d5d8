package action

import "github.com/rowmill/rowmill/internal/trajectory"

// agent is one invocation of an agent: its path, and the step that started it.
type agent struct {
	path    string
	started int
}

func agentOf(s *trajectory.Step) agent {
	if s.Parent == nil {
		return agent{s.AgentPath, -1}
	}

	return agent{s.AgentPath, *s.Parent}
}

// lanes tells apart the lines of work in a run. An agent keeps its lane when its context is compacted or written anew.
// It gets another when it goes back to a context that it has acted on already, as it has not seen what came of that.
type lanes struct {
	*trajectory.Trajectory

	count   int
	current map[agent]int

	// placed holds the messages that have a lane, and taken the contexts that were acted on.
	placed map[int]placing
	taken  map[int]bool
}

type placing struct {
	agent agent
	lane  int
}

func newLanes(t *trajectory.Trajectory) *lanes {
	return &lanes{Trajectory: t, current: map[agent]int{}, placed: map[int]placing{}, taken: map[int]bool{}}
}

// of returns the lane of a step's action, given the message that asked for it and whether it was carried out.
func (l *lanes) of(s *trajectory.Step, at *int, done bool) int {
	who, m := agentOf(s), message(l.Trajectory, at)

	if _, known := l.current[who]; !known {
		l.current[who] = l.open()
	}

	if m == nil || m.Parent == nil {
		return l.current[who]
	}

	if known, ok := l.placed[*at]; ok {
		return known.lane
	}

	if l.taken[*m.Parent] {
		l.current[who] = l.open()
	} else if above, ok := l.above(*at); ok && above.agent == who {
		l.current[who] = above.lane
	}

	l.taken[*m.Parent] = l.taken[*m.Parent] || done
	l.placed[*at] = placing{who, l.current[who]}

	return l.current[who]
}

func (l *lanes) open() int {
	l.count++

	return l.count - 1
}

// above returns the placing of the assistant's last message before the given one in its context.
func (l *lanes) above(at int) (placing, bool) {
	for {
		parent := l.Messages[at].Parent
		if message(l.Trajectory, parent) == nil || *parent >= at {
			return placing{}, false
		}

		if at = *parent; l.Messages[at].Role == trajectory.Assistant {
			found, ok := l.placed[at]

			return found, ok
		}
	}
}
