package compat

import (
	"fmt"
	"slices"
)

// direction says whose values must lie within whose.
type direction int

const (
	calls   direction = iota // the old schema's within the new one's
	results                  // the new schema's within the old one's
	logic                    // a step of a proof: values alone count, and no finding is shown
)

// effort bounds the work on one schema, as choices within choices multiply. It is counted in steps, not in time, so
// that every machine gives the same answer.
const effort = 2_000_000

// prover shows that the values of one schema, the inner, all meet another, the outer. It may fail to show what is
// true, and must never show what is false: so it may ignore a keyword of the inner schema, but none of the outer.
type prover struct {
	steps    int
	outlines map[*node]outline

	// A goal is assumed while it is being proved, which ends the recursion of a schema that holds itself. Goals that
	// were proved stay on the trail until one that they may rest on fails.
	assumed map[string]bool
	trail   []string
	failed  map[string]Finding
}

// claim is a prover at work in one direction.
type claim struct {
	*prover

	of  direction
	top bool // the value is the whole call or result
}

func prove(old, now *node, of direction) []Finding {
	p := &prover{outlines: map[*node]outline{}, assumed: map[string]bool{}, failed: map[string]Finding{}}
	c := claim{prover: p, of: of, top: true}

	inner, outer := inOrder(c, old, now)
	found := c.within([]*node{inner}, []*node{outer})

	if p.steps > effort {
		return undecided("the schema changed, and has too many alternatives to compare")
	}

	return found
}

// spend counts steps, and reports whether the prover may go on.
func (p *prover) spend(steps int) bool {
	p.steps += steps
	return p.steps <= effort
}

// inOrder turns inner and outer into old and new, and back.
func inOrder[T any](c claim, a, b T) (T, T) {
	if c.of == results {
		return b, a
	}

	return a, b
}

// changed reports a keyword whose value is tighter in the outer schema than in the inner.
func (c claim) changed(keyword string, inner, outer any) []Finding {
	old, now := inOrder(c, inner, outer)
	return breaking("%s went from %v to %v", keyword, old, now)
}

// lost reports values that the inner schema has and the outer has not.
func (c claim) lost(values string) []Finding {
	if c.of == results {
		return breaking("it may now be %s", values)
	}

	return breaking("it may no longer be %s", values)
}

// below compares the schemas of a property or an item.
func (c claim) below(step string, inner, outer []*node) []Finding {
	c.top = false
	return under(step, c.within(inner, outer))
}

// implies reports whether it is proved that whatever meets all the inner schemas meets the outer.
func (p *prover) implies(inner []*node, outer *node) bool {
	return len(claim{prover: p, of: logic}.within(inner, []*node{outer})) == 0
}

// within returns what keeps the values that meet all the inner schemas from meeting all the outer ones.
func (c claim) within(inner, outer []*node) []Finding {
	inner, outer = distinct(inner), distinct(outer)
	if slices.EqualFunc(inner, outer, c.same) {
		return nil
	}

	goal := fmt.Sprint(c.of, c.top, addresses(inner), addresses(outer))
	if first, ok := c.failed[goal]; ok {
		return []Finding{first} // all were reported on another path, and there may be very many paths
	}

	if c.assumed[goal] || !c.spend(1) {
		return nil
	}

	mark := len(c.trail)
	c.assumed[goal], c.trail = true, append(c.trail, goal)

	found := distinct(c.shapesWithin(c.shapes(inner...), outer))
	if len(found) > 0 {
		for _, unfounded := range c.trail[mark:] {
			delete(c.assumed, unfounded)
		}

		c.trail, c.failed[goal] = c.trail[:mark], found[max(0, slices.IndexFunc(found, isBreaking))]
	}

	return found
}

func isBreaking(f Finding) bool { return f.Breaking }

func addresses(nodes []*node) []string {
	all := make([]string, len(nodes))
	for i, n := range nodes {
		all[i] = fmt.Sprintf("%p", n)
	}

	return all
}

func (c claim) shapesWithin(inner []shape, outer []*node) []Finding {
	var (
		found      []Finding
		lostKinds  []string
		lostValues []any
	)

	choices := c.shapes(outer...)

	for _, s := range inner {
		for k := range kinds {
			if c.empty(s, k, lookInto) {
				continue
			}

			fitting := slices.DeleteFunc(slices.Clone(choices), func(o shape) bool { return !o.admits(k) })

			switch values, few := s.values(k); {
			case few:
				lostValues = append(lostValues, refused(outer, values)...)
			case len(fitting) == 0 && !c.hides(s, k):
				lostKinds = append(lostKinds, k.String())
			default:
				found = append(found, c.kindWithin(s, k, fitting, outer)...)
			}
		}
	}

	if len(lostValues) > 0 {
		lostKinds = append(lostKinds, listed(lostValues))
	}

	if len(lostKinds) > 0 {
		found = append(c.lost(either(distinct(lostKinds))), found...)
	}

	return append(found, c.unknownWithin(inner, choices)...)
}

func refused(schemas []*node, values []any) []any {
	return slices.DeleteFunc(values, func(v any) bool { return acceptedBy(schemas, v) })
}

// kindWithin looks for one of the outer shapes that holds all the inner shape's values of a kind.
func (c claim) kindWithin(inner shape, k kind, choices []shape, outer []*node) []Finding {
	if values, few := inner.fewIntegers(k); few && len(refused(outer, values)) == 0 {
		return nil
	}

	meeting := slices.DeleteFunc(slices.Clone(choices), func(o shape) bool { return c.empty(inner.and(o), k, lookInto) })
	if len(meeting) == 0 && len(choices) == 1 {
		meeting = choices // its keywords tell why best
	}

	found := c.lost(inner.describe(k))

	for i, choice := range meeting {
		against := c.keywordsWithin(inner, choice, k)
		if len(against) == 0 {
			return nil
		}

		if i == 0 || len(against) < len(found) {
			found = against
		}
	}

	switch {
	case len(meeting) > 1:
		return doubted(found, "another alternative may allow the same")
	case c.hides(inner, k):
		return doubted(found, "other keywords may have ruled out the same")
	default:
		return found
	}
}

// hides reports whether the shape rules out values of a kind by keywords that a proof makes little use of.
func (c claim) hides(s shape, k kind) bool {
	if c.of == logic {
		return false
	}

	return slices.ContainsFunc(s.excluded, func(n *node) bool { return !c.apart(s, k, n) }) ||
		slices.ContainsFunc(s.nodes, func(n *node) bool {
			return k == record && (n.UnevaluatedProperties != nil || n.DependentSchemas != nil) ||
				k == array && n.UnevaluatedItems != nil
		})
}

func (c claim) keywordsWithin(inner, outer shape, k kind) []Finding {
	found := c.unknownWithin([]shape{inner}, []shape{outer})

	if values, ok := outer.enumeration(); ok {
		found = append(found, c.lost("other than "+listed(values))...)
	}

	switch k {
	case integer, fraction:
		found = append(found, c.numbersWithin(inner, outer, k)...)
	case text:
		found = append(found, c.stringsWithin(inner, outer)...)
	case array:
		found = append(found, c.arraysWithin(inner, outer)...)
	default:
		found = append(found, c.objectsWithin(inner, outer)...)
	}

	for _, excluded := range outer.excluded {
		covered := func(known *node) bool { return c.implies([]*node{excluded}, known) }
		if !c.apart(inner, k, excluded) && !slices.ContainsFunc(inner.excluded, covered) {
			return append(found, undecided("a not, an if or another branch of a oneOf may now match other values")...)
		}
	}

	return found
}

// unknownWithin reports keywords and formats of the outer shapes that no validator here can check, unless the inner
// shapes have them too.
func (c claim) unknownWithin(inner, outer []shape) []Finding {
	if len(inner) == 0 {
		return nil
	}

	var found []Finding

	known := unknowns(inner)

	for _, unknown := range unknowns(outer) {
		if !slices.Contains(known, unknown) && !slices.Contains(known, narrowerFormat(unknown)) {
			found = append(found, undecided("%s changed, and is not known here", unknown)...)
		}
	}

	return found
}

func unknowns(shapes []shape) []string {
	var all []string

	for _, s := range shapes {
		for _, n := range s.nodes {
			if n.Comment != "" {
				all = append(all, n.Comment)
			}

			if format := formatOf(n); format != "" && !checkable(format) {
				all = append(all, "the format "+format)
			}
		}
	}

	return all
}

// narrowerFormat knows OpenAPI's sizes of numbers.
func narrowerFormat(unknown string) string {
	return map[string]string{"the format int64": "the format int32", "the format double": "the format float"}[unknown]
}
