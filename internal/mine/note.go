package mine

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/action"
	"github.com/rowmill/rowmill/internal/visible"
)

// reach is how many calls after a fault are searched for what got past it.
const reach = 12

// fault is an error without its values, and the call that had it.
type fault struct {
	Move    move   `json:"call"`
	Message string `json:"message"`
}

// remedy is one of the things that a run did between a fault and getting past it.
type remedy struct {
	Way      way
	Move     move   `json:",omitzero"`
	Argument string `json:",omitempty"`
}

// way is in the order in which a note tells them.
type way int

const (
	calledFirst way = iota
	askedUser
	changedArgument
	repeated
	calledInstead
)

// markdown starts with the words by which adoption knows the remedy of a stored note, so those can never change.
func (r remedy) markdown() string {
	switch r.Way {
	case calledFirst:
		return "Called " + r.Move.markdown() + " before trying again"
	case askedUser:
		return "Went back to the user before trying again"
	case changedArgument:
		return "Tried again with another " + visible.Code(r.Argument)
	case repeated:
		return "Made the same call again, unchanged"
	default:
		return "Did not try again, and went on with " + r.Move.markdown()
	}
}

func (r *run) faults() sightings {
	found := sightings{}

	for _, calls := range r.lanes {
		for i := range calls {
			if !calls[i].Failed {
				continue
			}

			if message := r.signature(&calls[i]); message != "" {
				s := found.of(encode(fault{calls[i].move, message}))
				s.Remedies = union(s.Remedies, remedies(&calls[i], calls[i+1:min(len(calls), i+1+reach)]))
			}
		}
	}

	return found
}

func union[T comparable](all, more []T) []T {
	for _, item := range more {
		if !slices.Contains(all, item) {
			all = append(all, item)
		}
	}

	return all
}

var (
	// values finds what is in quotes, and words that have a digit or are a path or an address.
	values = regexp.MustCompile(`\B'[^']*'\B|"[^"]*"|` + "`[^`]*`|" + `[^\s,;:()]*[\d/\\@]([^\s,;()]*[^\s,;:().])?`)

	status     = regexp.MustCompile(`(?i)^((error|http|status( code)?):? )*[45]\d\d\b`)
	complaint  = regexp.MustCompile(`(?i)error|exception|fatal|denied|not found|no such|cannot|invalid|refused|timed out`)
	saysLittle = regexp.MustCompile(`(?i)^\W*(exit code|returncode|traceback|command (finished|exited))`)
	word       = regexp.MustCompile(`[\pL_][\pL\d_.-]*[\pL\d]`)
	blanks     = regexp.MustCompile(`…([\s,]*…)+`)
)

// signature returns the line of a call's result that says what went wrong, with … for its values. It is empty if no
// line says enough.
func (r *run) signature(c *call) string {
	lines := slices.DeleteFunc(action.Gist(c.Text()), saysLittle.MatchString)
	if len(lines) == 0 {
		return ""
	}

	line := lines[0]

	for _, other := range lines {
		if complaint.MatchString(other) {
			line = other
		}
	}

	given := map[string]bool{}
	leaves(parsed(c.Arguments), func(_, text string) { given[text] = true })

	for argument := range strings.FieldsSeq(c.Command[:min(len(c.Command), longestLine)]) {
		given[argument] = !strings.Contains(c.move.Program, argument)
	}

	if line = r.blanked(line, given); len(wordsOf(line)) < 2 && len(line) < len("Error: timeout") {
		return ""
	}

	return clipped(line, 200)
}

// blanked returns a line without what is private, was given to the call, or looks like a value. A status code stays.
func (r *run) blanked(line string, given map[string]bool) string {
	for _, find := range []func(string) spans{r.secrets, marks} {
		for _, f := range slices.Backward(find(line)) {
			line = line[:f.Start] + "…" + line[f.End:]
		}
	}

	code := status.FindString(line)
	line = line[len(code):]

	for _, value := range slices.Sorted(maps.Keys(given)) {
		if given[value] && len(value) > 3 && strings.Contains(value, " ") {
			line = strings.ReplaceAll(line, value, "…")
		}
	}

	line = word.ReplaceAllStringFunc(values.ReplaceAllString(line, "…"), func(word string) string {
		if given[word] {
			return "…"
		}

		return word
	})

	return code + blanks.ReplaceAllString(line, "…")
}

// remedies returns what some later calls did to get past one that failed.
func remedies(failed *call, later []call) (found []remedy) {
	again := slices.IndexFunc(later, func(c call) bool { return c.move == failed.move && c.Succeeded() })
	if again < 0 {
		retried := slices.ContainsFunc(later, func(c call) bool { return c.move == failed.move })
		if !retried && len(later) > 0 && later[0].Succeeded() {
			return []remedy{{Way: calledInstead, Move: later[0].move}}
		}

		return nil
	}

	for i, c := range later[:again+1] {
		if c.afterUser {
			found = union(found, []remedy{{Way: askedUser}})
		}

		if i < again && c.Succeeded() {
			found = union(found, []remedy{{Way: calledFirst, Move: c.move}})
		}
	}

	if failed.Blind || later[again].Blind {
		return found
	}

	if len(found) == 0 && failed.Arguments == later[again].Arguments {
		return []remedy{{Way: repeated}}
	}

	return append(found, changes(failed, &later[again])...)
}

// changes compares the arguments of two calls.
func changes(before, after *call) (found []remedy) {
	was, is := parsed(before.Arguments).Map(), parsed(after.Arguments).Map()
	if len(was)+len(is) == 0 && before.Arguments != after.Arguments {
		return []remedy{{Way: changedArgument, Argument: "command"}}
	}

	plain := func(value gjson.Result) string { return value.Get("@ugly").Raw }

	for _, name := range union(slices.Sorted(maps.Keys(was)), slices.Sorted(maps.Keys(is))) {
		if fieldName.MatchString(name) && plain(was[name]) != plain(is[name]) {
			found = append(found, remedy{Way: changedArgument, Argument: name})
		}
	}

	return found
}

type noteTally struct {
	key    Key
	limits Limits

	met, passed support
	remedies    map[remedy]*support
}

func (t *noteTally) Add(s *Sighting) {
	if t.met.add(s.Witness, t.limits); s.Verdict != Passed || len(s.Remedies) == 0 {
		return
	}

	t.passed.add(s.Witness, t.limits)

	for _, r := range s.Remedies {
		supportOf(t.remedies, r).add(s.Witness, t.limits)
	}
}

// usual returns the remedies of at least half of the tasks that got past the fault. What else a run did may be chance,
// so it takes two tasks, but an argument that was changed takes one.
func (t *noteTally) usual() (found []remedy) {
	for r, seen := range t.remedies {
		sound := r.Way == changedArgument || seen.meets(Limits{Tasks: 2, Users: min(2, t.limits.Users)})
		if sound && 2*seen.tasks >= t.passed.tasks {
			found = append(found, r)
		}
	}

	slices.SortFunc(found, func(a, b remedy) int {
		return cmp.Or(cmp.Compare(a.Way, b.Way), cmp.Compare(encode(a), encode(b)))
	})

	return found
}

func (t *noteTally) Findings() ([]Finding, int) {
	usual := t.usual()
	if !t.met.meets(t.limits) || len(usual) == 0 {
		return nil, 0
	}

	f, list := decode[fault](t.key.Subject), ""
	moves, counts := []move{f.Move}, map[string]int{}

	for _, r := range usual {
		list += "- " + r.markdown() + ".\n"
		counts[r.markdown()] = t.remedies[r].tasks

		if r.Move != (move{}) {
			moves = append(moves, r.Move)
		}
	}

	a := t.key.draft(t.key.Subject, f.Move.short()+" "+strings.TrimPrefix(f.Message, "Error: "),
		fmt.Sprintf("What got past this fault of %s: %s", f.Move, f.Message), moves...)
	a.Content = fmt.Sprintf(
		"# When %s fails\n\nThe error reads %s.\n\nRuns that got past it, and succeeded, did this:\n\n%s",
		f.Move.markdown(), visible.Code(f.Message), list)
	a.Evidence = encode(map[string]any{"proven_tasks": t.passed.tasks, "remedies": counts})

	return []Finding{{Asset: a}}, 0
}
