package specs

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Step is one entry of a spec's steps.
type Step struct {
	// ID is the spec's, or else made from Uses. It is unique ignoring case, as names in SQL are.
	ID string

	// Uses names a module. It is empty only if [Parse] reported why.
	Uses string

	At, UsesAt Pos

	// From is nil if the spec leaves it out, which means the step above.
	From []StepRef

	// FailOnError says that a row lost to a fault fails the run.
	FailOnError bool

	with     *node    // a map
	problems Problems // what Parse found wrong in the step
}

// stepKeys is a step as it is written.
type stepKeys struct {
	ID      string    `spec:"id" pattern:"[A-Za-z_][A-Za-z0-9_]*" doc:"The step's name. By default, the module's."`
	Uses    string    `spec:"uses,required" doc:"The module that does the work."`
	From    []StepRef `spec:"from" doc:"The steps whose rows come in. By default, the step above."`
	With    *node     `spec:"with" doc:"The module's options."`
	OnError string    `spec:"on_error" enum:"drop,fail" doc:"Whether a faulty row is dropped or fails the run."`
}

func newStepKeys() *stepKeys {
	return &stepKeys{OnError: "drop"}
}

// Decode fills the struct that options points to from the step's with block; the package's comment says how. It
// returns every [StepRef] in the options.
//
// The problems include those that [Parse] found in this step, so options are fit for use if there are none.
func (s *Step) Decode(options any) (refs []StepRef, problems Problems) {
	d := &decoder{owner: s.Uses, member: "option", lenient: len(s.problems) > 0}
	d.decodeRoot(s.with, options)

	return d.refs, slices.Concat(s.problems, s.with.allProblems(), d.problems).sorted()
}

// Exprs is like [Step.Decode], but returns every [Expr] in the options.
func (s *Step) Exprs(options any) []Expr {
	d := &decoder{}
	d.decodeRoot(s.with, options)

	return d.exprs
}

// Has reports whether the step gives an option a value.
func (s *Step) Has(option string) bool {
	_, found := s.with.find(option)

	return found
}

// Locate returns where an option is written, given its path, such as "rules.0.fraction". An option that the step does
// not have stands for the nearest one above it, and in the end for the step.
func (s *Step) Locate(option string) Pos {
	return s.with.locate(option, s.At)
}

// locate returns where the longest start of path that n has is written, or else at.
func (n *node) locate(path string, at Pos) Pos {
	for path != "" {
		child, rest, ok := n.child(path)
		if !ok {
			break
		}

		// A map or a list may start on the line below its key, which is where a reader looks for it.
		at, n, path = child.at, child.value, rest
		if n.kind == textNode {
			at = n.at
		}
	}

	return at
}

// child returns what the start of path names below n, and the rest of the path.
func (n *node) child(path string) (child entry, rest string, ok bool) {
	// A key may have dots of its own, so the longest that fits wins.
	for _, e := range n.entries {
		if tail, fits := strings.CutPrefix(path+".", e.key+"."); fits && len(e.key) >= len(child.key) {
			child, rest, ok = e, strings.TrimSuffix(tail, "."), true
		}
	}

	if ok {
		return child, rest, true
	}

	head, rest, _ := strings.Cut(path, ".")

	items := n.asList()
	if i, err := strconv.Atoi(head); err == nil && i >= 0 && i < len(items) {
		return entry{at: items[i].at, value: items[i]}, rest, true
	}

	return entry{}, "", false
}

// Fingerprint returns a hash of the module's name and the with block, with params in place. Layout, the step's id and
// its inputs have no part in it.
func (s *Step) Fingerprint() string {
	// This is the canonical form of a list of the two, but for the block being read as the value of "with".
	h := sha256.New()

	fmt.Fprint(h, "l")
	writeText(h, s.Uses)
	writeCanonical(h, s.with, "with", plain)
	fmt.Fprint(h, "e")

	return hex.EncodeToString(h.Sum(nil))
}

func parseSteps(list *node, problems *Problems) []*Step {
	if list.kind == textNode || list.kind == mapNode {
		problems.Addf(list.at, `"steps" must be a list, not %s; start each step with "- "`, list.summary())
	}

	var (
		steps []*Step
		uses  = map[string]int{}
		ids   = map[string]*Step{}
	)

	for i, item := range list.items {
		step := parseStep(item)
		uses[step.Uses]++
		step.ID = cmp.Or(step.ID, defaultID(step.Uses, uses[step.Uses], i))

		if first, taken := ids[strings.ToLower(step.ID)]; taken {
			step.problems.Addf(step.At, "the step on line %d has the id %q already; give this one another",
				first.At.Line, first.ID)
		} else {
			ids[strings.ToLower(step.ID)] = step
		}

		steps = append(steps, step)
		*problems = append(*problems, step.problems...)
	}

	return steps
}

// defaultID names the step at that index, which is the nth to use its module.
func defaultID(module string, nth, index int) string {
	switch {
	case module == "":
		return fmt.Sprintf("step_%d", index+1)
	case nth > 1:
		return fmt.Sprintf("%s_%d", module, nth)
	default:
		return module
	}
}

func parseStep(n *node) *Step {
	keys := newStepKeys()
	d := &decoder{owner: "a step", member: "key", elsewhere: `; a module's options go under "with"`}

	if n.kind == textNode {
		d.problems.Addf(n.at, `a step is a map, such as "uses: MODULE", not %s`, n.summary())
	} else {
		d.decodeRoot(n, keys)
	}

	step := &Step{
		Uses:        keys.Uses,
		At:          n.at,
		UsesAt:      n.at,
		From:        d.refs,
		FailOnError: keys.OnError == "fail",
		with:        &node{kind: mapNode, at: n.at},
	}

	for _, e := range n.entries {
		switch value := e.value; {
		case e.key == "id":
			step.ID = value.text // even a refused one, so that the steps that name it still find it
		case e.key == "uses":
			step.UsesAt = value.at
		case e.key == "from" && value.kind == listNode && value.isEmpty():
			d.problems.Addf(value.at, `"from" is empty; leave it out to take the step above`)
		case e.key == "with" && value.kind == mapNode:
			step.with = &node{kind: mapNode, at: e.at, entries: value.entries, problems: value.problems}
			continue
		case e.key == "with" && (value.kind == textNode || value.kind == listNode):
			d.mismatch(value, "a map of options", "with")
		}

		d.problems = append(d.problems, e.value.allProblems()...)
	}

	step.problems = slices.Concat(n.problems, d.problems)

	return step
}
