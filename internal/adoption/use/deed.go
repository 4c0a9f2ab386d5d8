package use

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/action"
	"github.com/rowmill/rowmill/internal/asset"
)

// deed reports whether some actions do what an asset says.
type deed func(actions []action.Action) bool

func deedOf(a *asset.Asset) (deed, error) {
	pattern := gjson.Parse(a.Pattern)

	var moves []move
	for _, tool := range a.Tools {
		moves = append(moves, move{either: tool})
	}

	switch {
	case a.Kind == asset.SQL:
		return queryRun(a.Content)
	case a.Kind == asset.Script:
		return scriptRun(a), nil
	case len(moves) == 0:
		return nil, fmt.Errorf("the %s names no %s, so no trace could show its use", a.Kind, asset.ToolsColumn)
	case a.Kind == asset.Workflow:
		return sequenceMade(moves, pattern), nil
	case a.Kind == asset.Skill && pattern.Get("check").IsObject():
		check, change := moveOf(pattern.Get("check")), moveOf(pattern.Get("change"))
		if pattern.Get("after").Bool() {
			return checkedAfter(check, change), nil
		}

		return checkedBefore(check, change), nil
	case a.Kind == asset.Skill:
		return checkedBefore(moves[0], moves[1:]...), nil
	default:
		return remedyApplied(a, moves), nil
	}
}

// move is a call without its values.
type move struct {
	// program is how its command or its query starts, such as "git diff".
	tool, program string

	// either is a word of the column of tools, which may be a tool or a program.
	either string
}

// moveOf reads one of a mined pattern.
func moveOf(value gjson.Result) move {
	return move{tool: value.Get("tool").Str, program: value.Get("program").Str}
}

func (m move) is(a action.Action) bool {
	switch {
	case a.Talks():
		return false
	case m.either != "":
		return a.Tool == m.either || runs(&a, m.either)
	default:
		return a.Tool == m.tool && (m.program == "" || runs(&a, m.program))
	}
}

func (m move) worked(a action.Action) bool { return m.is(a) && !a.Failed }

// runs reports whether one of an action's commands, or its query, starts with some words.
func runs(a *action.Action, program string) bool {
	start := strings.Fields(program)

	if program == strings.ToUpper(program) && slices.ContainsFunc(textsIn(a.Arguments), func(text string) bool {
		return strings.HasPrefix(strings.ToUpper(collapse(sqlComment.ReplaceAllString(text, " "))), program+" ")
	}) {
		return true
	}

	return len(start) > 0 && slices.ContainsFunc(commandsIn(a.Command), func(words []string) bool {
		return len(words) >= len(start) && path.Base(words[0]) == start[0] && slices.Equal(words[1:len(start)], start[1:])
	})
}

// sequenceMade wants a workflow's steps in a row, in one line of work. As for the miner, a step may be repeated, and
// calls that failed do not count.
func sequenceMade(steps []move, pattern gjson.Result) deed {
	if mined := pattern.Array(); pattern.IsArray() && len(mined) == len(steps) {
		for i, step := range mined {
			if step.IsObject() {
				steps[i] = moveOf(step)
			}
		}
	}

	return func(actions []action.Action) bool {
		// For each lane, whether its last call can be each of the steps.
		reached := map[int][]bool{}

		for _, a := range actions {
			if a.Failed || a.Talks() {
				continue
			}

			before, now := reached[a.Lane], make([]bool, len(steps))
			for i, step := range steps {
				now[i] = (i == 0 || before != nil && (before[i-1] || before[i])) && step.is(a)
			}

			if reached[a.Lane] = now; now[len(steps)-1] {
				return true
			}
		}

		return false
	}
}

// checkedBefore wants a check whose result was there before the first of the changes, if one was made at all.
func checkedBefore(check move, changes ...move) deed {
	return func(actions []action.Action) bool {
		checked := slices.IndexFunc(actions, check.is)
		changed := slices.IndexFunc(actions, func(a action.Action) bool {
			return slices.ContainsFunc(changes, func(m move) bool { return m.is(a) })
		})

		return checked >= 0 && (changed < 0 || checked < changed && actions[checked].Turn != actions[changed].Turn)
	}
}

// checkedAfter wants a check after the last change.
func checkedAfter(check, change move) deed {
	return func(actions []action.Action) bool {
		changed, checked := false, false

		for _, a := range actions {
			changed = changed || change.is(a)
			checked = check.is(a) || checked && !change.is(a)
		}

		return changed && checked
	}
}

// inOrder reports whether some items have a match for each of the wanted, in that order.
func inOrder[W, T any](wanted []W, items []T, matches func(W, T) bool) bool {
	for _, item := range items {
		if len(wanted) > 0 && matches(wanted[0], item) {
			wanted = wanted[1:]
		}
	}

	return len(wanted) == 0
}
