package use

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/action"
	"github.com/rowmill/rowmill/internal/asset"
)

// remedyLine matches an item of a mined note's list, and the one or two names in it.
var remedyLine = regexp.MustCompile(
	"(?m)^- (Called|Went back to the user|Tried again|Made the same call|Did not try again)" +
		"(?:[^`\n]*`([^`\n]+)`(?: \\(in `([^`\n]+)`\\))?)?")

// remedyApplied wants any of a mined note's remedies. Of another note, the first tool is the one that fails, and the
// others are the remedy.
func remedyApplied(note *asset.Asset, moves []move) deed {
	pattern := gjson.Parse(note.Pattern)
	f := fault{moveOf(pattern.Get("call")), strings.Split(pattern.Get("message").Str, "…")}

	var remedies []deed

	for _, line := range remedyLine.FindAllStringSubmatch(note.Content, -1) {
		remedies = append(remedies, f.remedy(line[1], line[2], line[3]))
	}

	if len(remedies) == 0 || !pattern.Get("call").IsObject() {
		return func(actions []action.Action) bool { return inOrder(moves[min(1, len(moves)-1):], actions, move.worked) }
	}

	return func(actions []action.Action) bool {
		return slices.ContainsFunc(remedies, func(applied deed) bool { return applied(actions) })
	}
}

// fault is a call that fails, with the pieces of its message that lie between the values.
type fault struct {
	move

	message []string
}

func (f fault) met(a action.Action) bool {
	return a.Failed && f.is(a) && !slices.ContainsFunc(f.message, func(piece string) bool {
		return !strings.Contains(a.Text(), strings.TrimSpace(piece))
	})
}

func (f fault) remedy(way, name, tool string) deed {
	named := move{either: name}
	if tool != "" {
		named = move{tool: tool, program: name}
	}

	switch way {
	case "Called":
		// To do so beforehand, and never meet the fault, is the better use of the note.
		return func(actions []action.Action) bool { return inOrder([]move{named, f.move}, actions, move.worked) }
	case "Did not try again":
		return f.then(func(_ action.Action, later []action.Action) bool {
			return slices.ContainsFunc(later, named.worked) && !slices.ContainsFunc(later, f.is)
		})
	default:
		return f.then(func(failed action.Action, later []action.Action) bool {
			at := slices.IndexFunc(later, f.is)

			return at >= 0 && retried(way, name, failed, later[:at], later[at])
		})
	}
}

// then wants something of the actions after one that met the fault.
func (f fault) then(applied func(failed action.Action, later []action.Action) bool) deed {
	return func(actions []action.Action) bool {
		for i, a := range actions {
			if f.met(a) && applied(a, actions[i+1:]) {
				return true
			}
		}

		return false
	}
}

func retried(way, argument string, failed action.Action, between []action.Action, again action.Action) bool {
	value := func(a action.Action, name string) string {
		if arguments := gjson.Parse(a.Arguments); arguments.IsObject() {
			return arguments.Get(cmp.Or(gjson.Escape(name), "@this") + "|@ugly").Raw
		}

		return a.Arguments
	}

	switch way {
	case "Went back to the user":
		return slices.ContainsFunc(between, func(a action.Action) bool { return a.Talks() })
	case "Tried again":
		return value(failed, argument) != value(again, argument)
	default:
		return value(failed, "") == value(again, "")
	}
}
