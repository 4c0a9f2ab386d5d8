package curriculum

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/trajectory"
)

// The reasons for which a skill cannot be taken out of a run.
const (
	// Loaded is for a skill in a tool's result. Without it the model would learn to call for nothing.
	Loaded = "skill_loaded"

	// Quoted is for a skill that the model itself quotes or speaks of.
	Quoted = "skill_quoted"

	// Remains is for part of a skill in the context or the tools' definitions.
	Remains = "skill_remains"
)

// Obstacle says why a skill cannot be taken out of a run. Its detail quotes none of the run.
type Obstacle struct {
	Reason, Detail string
}

// Withdraw takes the named skills out of a run's system and user messages, and returns in order those that it had.
// After an obstacle the run is half edited, and must not be used. Its messages must be a tree.
//
// No message changes its position. One that had nothing but a skill stays, empty, and is on no path to another.
func (f *Finder) Withdraw(t *trajectory.Trajectory, names []string) (withdrawn []string, _ *Obstacle) {
	goes, found := make([]bool, len(f.skills)), make([]bool, len(f.skills))
	for i, s := range f.skills {
		goes[i] = slices.Contains(names, s.name)
	}

	emptied := make([]bool, len(t.Messages))

	for i := range t.Messages {
		m := &t.Messages[i]
		if m.Parent != nil && emptied[*m.Parent] {
			if why := bypass(t, i); why != nil {
				return nil, why
			}
		}

		if !m.Generated && m.Role != trajectory.Assistant && m.Role != trajectory.Tool {
			text := f.cut(m.Content, goes, found)
			m.Content, emptied[i] = text, text == "" && m.Content != "" && len(m.Media) == 0
		}

		if why := f.obstacleIn(t, i, emptied[i], goes); why != nil {
			return nil, why
		}
	}

	if s := f.trace(t.Tools, goes); s != nil {
		return nil, &Obstacle{Remains, fmt.Sprintf("the tools' definitions have words of the skill %q", s.name)}
	}

	for i, s := range f.skills {
		if found[i] {
			withdrawn = append(withdrawn, s.name)
		}
	}

	if slices.Sort(withdrawn); len(withdrawn) > 0 {
		t.Input = f.cut(t.Input, goes, found)
		mark(t, withdrawn)
	}

	return withdrawn, nil
}

// bypass makes a message follow the one before its parent, which has been emptied.
func bypass(t *trajectory.Trajectory, at int) *Obstacle {
	m := &t.Messages[at]
	gone := &t.Messages[*m.Parent]
	m.Parent, m.Incomplete = gone.Parent, m.Incomplete || gone.Incomplete

	if m.Role == trajectory.Assistant && (m.Parent == nil || t.Messages[*m.Parent].Role != trajectory.User) {
		return &Obstacle{Remains, fmt.Sprintf("message %d answers nothing but a skill", at)}
	}

	return nil
}

// obstacleIn looks at a message that has been edited.
func (f *Finder) obstacleIn(t *trajectory.Trajectory, at int, emptied bool, goes []bool) *Obstacle {
	m := &t.Messages[at]
	obstacle := func(reason, format string, s *entry) *Obstacle {
		return &Obstacle{reason, fmt.Sprintf("message %d "+format, at, s.name)}
	}

	if emptied && m.Parent != nil && t.Messages[*m.Parent].Role == trajectory.Tool {
		return &Obstacle{Loaded, fmt.Sprintf("message %d is a skill that came after a tool's result", at)}
	}

	if s := f.trace(m.Tools, goes); s != nil {
		return obstacle(Remains, "was written with tools whose definitions have words of the skill %q", s)
	}

	if !m.Generated && m.Role != trajectory.Assistant {
		switch s := f.trace(m.Content, goes); {
		case s == nil:
			return nil
		case m.Role == trajectory.Tool:
			return obstacle(Loaded, "is a tool's result with words of the skill %q", s)
		default:
			return obstacle(Remains, "has part of the skill %q, or another version of it", s)
		}
	}

	texts := []string{m.Content, m.Reasoning}

	for _, call := range m.Calls {
		if s := f.spokenOf(call.Name+" "+call.Arguments, goes); s != nil {
			return obstacle(Loaded, "calls for the skill %q", s)
		}

		texts = append(texts, call.Arguments)
	}

	for _, text := range texts {
		if s := f.trace(text, goes); s != nil {
			return obstacle(Quoted, "quotes the skill %q", s)
		}

		for _, sentence := range sentenceEnd.Split(text, -1) {
			if s := f.spokenOf(sentence, goes); s != nil {
				return obstacle(Quoted, "speaks of the skill %q", s)
			}
		}
	}

	return nil
}

var sentenceEnd = regexp.MustCompile(`[.!?]\s|[\n。]`)

// trace returns the first skill that goes of which a text has a run of words, other than within a skill that stays.
func (f *Finder) trace(text string, goes []bool) *entry {
	if text == "" {
		return nil
	}

	first := len(f.skills)

	for _, reading := range readings(text) {
		staying := slices.DeleteFunc(f.locate(reading), func(s span) bool { return goes[s.skill] })

		f.quotes(reading, staying, func(_ uint64, from source) {
			if goes[from.skill] {
				first = min(first, from.skill)
			}
		})
	}

	if first == len(f.skills) {
		return nil
	}

	return &f.skills[first]
}

// spokenOf returns the first skill that goes whose name a text has beside the word for a skill. A name alone, such as
// refunds, is as likely to mean the thing itself.
func (l *Library) spokenOf(text string, goes []bool) *entry {
	if !strings.Contains(strings.ToLower(text), "skill") && !strings.Contains(text, "技能") {
		return nil
	}

	for i := range l.skills {
		if goes[i] && l.skills[i].named.MatchString(text) {
			return &l.skills[i]
		}
	}

	return nil
}

// mark records an edit in the gaps. Recorded ids spell out the skills, and log-probs hold only after them, so they go.
func mark(t *trajectory.Trajectory, withdrawn []string) {
	t.AddGap(trajectory.WithdrawnSkills, strings.Join(withdrawn, ", "))

	recorded := false

	for i := range t.Messages {
		r := &t.Messages[i].Recorded
		recorded, *r = recorded || r.Prompt != nil || r.Completion != nil || r.Logprobs != nil, trajectory.Recorded{}
	}

	if recorded {
		t.AddGap(trajectory.WithheldTokenIDs, "skills were taken out of the context")
	}
}
