package compat

import (
	"encoding/json"
	"math/big"
	"slices"
)

// kind is one of the classes that the values of JSON fall into, each value into one.
type kind int

const (
	null kind = iota
	boolean
	integer
	fraction
	text
	array
	record
	kinds // how many there are
)

func (k kind) typeName() string {
	return [...]string{"null", "boolean", "integer", "number", "string", "array", "object"}[k]
}

func (k kind) String() string {
	return [...]string{"null", "a boolean", "an integer", "a fraction", "a string", "an array", "an object"}[k]
}

func kindOf(value any) kind {
	switch value := value.(type) {
	case bool:
		return boolean
	case json.Number:
		if number, _ := new(big.Rat).SetString(value.String()); number.IsInt() {
			return integer
		}

		return fraction
	case string:
		return text
	case []any:
		return array
	case object:
		return record
	default:
		return null
	}
}

// shape is one way to meet a schema, with every choice of anyOf, oneOf and if made. Its values are those that meet
// the own keywords of each of its nodes, and none of the excluded schemas.
type shape struct {
	nodes    []*node
	excluded []*node
}

func (s shape) and(other shape) shape {
	return shape{slices.Concat(s.nodes, other.nodes), slices.Concat(s.excluded, other.excluded)}
}

// shapes returns the ways to meet all of some schemas. Once the prover is spent, what it returns means nothing.
func (p *prover) shapes(schemas ...*node) []shape {
	all := []shape{{}}

	for _, n := range schemas {
		if n != nil {
			all = p.product(all, p.shapesOf(n))
		}
	}

	return all
}

func (p *prover) shapesOf(n *node) []shape {
	if !p.spend(1) || n.Bool != nil && !*n.Bool {
		return nil
	}

	own := shape{nodes: []*node{n}}
	if n.Not != nil {
		own.excluded = []*node{n.Not}
	}

	all := p.product([]shape{own}, p.shapes(append([]*node{n.Ref}, n.AllOf...)...))

	if n.AnyOf != nil {
		var choices []shape
		for _, branch := range n.AnyOf {
			choices = append(choices, p.shapesOf(branch)...)
		}

		all = p.product(all, choices)
	}

	if n.OneOf != nil {
		var choices []shape

		for i, branch := range n.OneOf {
			others := shape{excluded: slices.Concat(n.OneOf[:i], n.OneOf[i+1:])}
			choices = append(choices, p.product(p.shapesOf(branch), []shape{others})...)
		}

		all = p.product(all, choices)
	}

	if n.If != nil {
		otherwise := p.product(p.shapes(n.Else), []shape{{excluded: []*node{n.If}}})
		all = p.product(all, append(p.shapes(n.If, n.Then), otherwise...))
	}

	return all
}

func (p *prover) product(left, right []shape) []shape {
	var all []shape

	for _, l := range left {
		for _, r := range right {
			if !p.spend(1 + len(l.nodes) + len(r.nodes)) {
				return nil
			}

			all = append(all, l.and(r))
		}
	}

	return all
}

// admits reports whether the shape's types allow a kind.
func (s shape) admits(k kind) bool {
	for _, n := range s.nodes {
		if n.Types == nil {
			continue
		}

		names := n.Types.ToStrings()
		if !slices.Contains(names, k.typeName()) && (k != integer || !slices.Contains(names, "number")) {
			return false
		}
	}

	return true
}

func (s shape) accepts(value any) bool {
	return acceptedBy(s.nodes, value) &&
		!slices.ContainsFunc(s.excluded, func(n *node) bool { return n.Validate(value) == nil })
}

func acceptedBy(schemas []*node, value any) bool {
	return !slices.ContainsFunc(schemas, func(n *node) bool { return n.Validate(value) != nil })
}

// enumeration returns the first list of values that the shape is held to.
func (s shape) enumeration() ([]any, bool) {
	for _, n := range s.nodes {
		if n.Const != nil {
			return []any{*n.Const}, true
		}

		if n.Enum != nil {
			return n.Enum.Values, true
		}
	}

	return nil, false
}

// values returns all the shape's values of a kind, if they are few enough to list.
func (s shape) values(k kind) ([]any, bool) {
	candidates, ok := s.enumeration()

	switch {
	case ok:
	case k == null:
		candidates = []any{nil}
	case k == boolean:
		candidates = []any{false, true}
	default:
		return nil, false
	}

	return slices.DeleteFunc(slices.Clone(candidates), func(v any) bool { return kindOf(v) != k || !s.accepts(v) }), true
}

// lookInto is how many levels of required properties are searched for a contradiction.
const lookInto = 3

// empty reports whether the shape is proved to have no value of a kind.
func (p *prover) empty(s shape, k kind, depth int) bool {
	if !p.spend(1) || !s.admits(k) {
		return true
	}

	if values, ok := s.values(k); ok {
		return len(values) == 0
	}

	switch k {
	case integer, fraction:
		return s.noNumber(k)
	case text:
		return s.lengths().empty()
	case array:
		return s.itemCounts().empty()
	default:
		return s.propertyCounts().empty() || depth > 0 && slices.ContainsFunc(s.required(), func(name string) bool {
			return p.impossible(s.property(name), depth-1)
		})
	}
}

// impossible reports whether it is proved that no value meets all of some schemas.
func (p *prover) impossible(schemas []*node, depth int) bool {
	for _, s := range p.shapes(schemas...) {
		for k := range kinds {
			if !p.empty(s, k, depth) {
				return false
			}
		}
	}

	return true
}

// apart reports whether it is proved that no value of a kind has both the shape and the schema.
func (p *prover) apart(s shape, k kind, schema *node) bool {
	return !slices.ContainsFunc(p.shapes(schema), func(other shape) bool { return !p.empty(s.and(other), k, lookInto) })
}

// collect returns what the nodes of a shape have under a keyword.
func collect[T comparable](s shape, keyword func(*node) T) []T {
	var (
		all  []T
		none T
	)

	for _, n := range s.nodes {
		if value := keyword(n); value != none {
			all = append(all, value)
		}
	}

	return all
}
