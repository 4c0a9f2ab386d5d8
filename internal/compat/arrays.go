package compat

import (
	"fmt"
	"slices"
)

func (s shape) itemCounts() counts {
	r := s.counts(func(n *node) (*int, *int) { return n.MinItems, n.MaxItems })

	for _, n := range s.nodes {
		if forbids(n.Items2020) {
			r.most = min(r.most, len(n.PrefixItems))
		}
	}

	return r
}

func forbids(n *node) bool { return n != nil && n.Bool != nil && !*n.Bool }

// item returns the schemas of the item at an index.
func (s shape) item(i int) []*node {
	return collect(s, func(n *node) *node {
		if i < len(n.PrefixItems) {
			return n.PrefixItems[i]
		}

		return n.Items2020
	})
}

func (s shape) unique() bool {
	return slices.ContainsFunc(s.nodes, func(n *node) bool { return n.UniqueItems })
}

func (c claim) arraysWithin(inner, outer shape) []Finding {
	found := c.countsWithin("Items", inner.itemCounts(), outer.itemCounts())

	if outer.unique() && !inner.unique() && inner.itemCounts().most > 1 {
		found = append(found, c.changed("uniqueItems", false, true)...)
	}

	prefix := 0
	for _, n := range inner.and(outer).nodes {
		prefix = max(prefix, len(n.PrefixItems))
	}

	for i := range min(prefix+1, inner.itemCounts().most, outer.itemCounts().most) {
		step := "[]"
		if i < prefix {
			step = fmt.Sprintf("[%d]", i)
		}

		found = append(found, c.below(step, inner.item(i), outer.item(i))...)
	}

	for _, n := range outer.nodes {
		if n.Contains != nil && !slices.ContainsFunc(inner.nodes, func(in *node) bool { return c.containsWithin(in, n) }) {
			found = append(found, undecided("what the array must contain changed")...)
		}

		if n.UnevaluatedItems != nil && !c.has(inner, n) {
			found = append(found, undecided("a schema with unevaluatedItems changed")...)
		}
	}

	return found
}

func (c claim) containsWithin(inner, outer *node) bool {
	matches := func(n *node) counts {
		r := shape{nodes: []*node{n}}.counts(func(n *node) (*int, *int) { return n.MinContains, n.MaxContains })
		if n.MinContains == nil {
			r.least = 1
		}

		return r
	}

	return inner.Contains != nil && len(c.countsWithin("Contains", matches(inner), matches(outer))) == 0 &&
		c.implies([]*node{inner.Contains}, outer.Contains) &&
		(outer.MaxContains == nil || c.implies([]*node{outer.Contains}, inner.Contains))
}

// has reports whether the shape has a node that is written like n.
func (p *prover) has(s shape, n *node) bool {
	return slices.ContainsFunc(s.nodes, func(own *node) bool { return p.same(own, n) })
}
