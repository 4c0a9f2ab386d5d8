package compat

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// Two schemas that a proof needs, and that are never changed.
var (
	nothing   = &node{Bool: new(false)}
	anyString = &node{Types: typesOf("string")}
)

func typesOf(name string) *jsonschema.Types {
	types := new(jsonschema.Types)
	types.Add(name)

	return types
}

// additional returns the schema of the properties that n does not name, or nil for any value.
func additional(n *node) *node {
	if n.AdditionalProperties == false {
		return nothing
	}

	schema, _ := n.AdditionalProperties.(*node)

	return schema
}

func (s shape) required() []string {
	var names []string
	for _, n := range s.nodes {
		names = append(names, n.Required...)
	}

	return distinct(names)
}

// names returns the properties that the shape names, in order.
func (s shape) names() []string {
	names := s.required()
	for _, n := range s.nodes {
		names = slices.AppendSeq(names, maps.Keys(n.Properties))
	}

	slices.Sort(names)

	return slices.Compact(names)
}

// property returns the schemas of the property with a name.
func (s shape) property(name string) []*node {
	var all []*node

	for _, n := range s.nodes {
		var own []*node

		for pattern, schema := range n.PatternProperties {
			if pattern.MatchString(name) {
				own = append(own, schema)
			}
		}

		slices.SortFunc(own, func(a, b *node) int { return strings.Compare(a.Location, b.Location) })

		if schema, ok := n.Properties[name]; ok {
			own = append(own, schema)
		} else if len(own) == 0 && additional(n) != nil {
			own = append(own, additional(n))
		}

		all = append(all, own...)
	}

	return all
}

// closed reports whether the shape allows only properties that it names.
func (s shape) closed() bool {
	return slices.ContainsFunc(s.nodes, func(n *node) bool {
		return forbids(additional(n)) && len(n.PatternProperties) == 0
	})
}

func (s shape) writtenPropertyCounts() counts {
	return s.counts(func(n *node) (*int, *int) { return n.MinProperties, n.MaxProperties })
}

func (s shape) propertyCounts() counts {
	r := s.writtenPropertyCounts()
	r.least = max(r.least, len(s.required()))

	if s.closed() {
		r.most = min(r.most, len(s.names()))
	}

	return r
}

// describe names the shape's values of a kind, and objects by the constant that tells them from others.
func (s shape) describe(k kind) string {
	if k != record {
		return k.String()
	}

	for _, name := range s.names() {
		if values, ok := (shape{nodes: s.property(name)}).enumeration(); ok && len(values) == 1 {
			return fmt.Sprintf("an object whose %q is %s", name, brief(values[0]))
		}
	}

	if names := s.required(); len(names) > 0 {
		return "an object with " + brief(names)
	}

	return k.String()
}

// lists reports whether the shape is a record of named fields, and not a free map.
func (c claim) lists(s shape) bool {
	return c.top || slices.ContainsFunc(s.nodes, func(n *node) bool { return n.Properties != nil })
}

// keepsToNames reports whether values of the shape are taken to have no properties but those that it names: it lists
// some, and is silent on others. This is the one assumption made, and without it no parameter could be added.
func (c claim) keepsToNames(s shape) bool {
	return c.of != logic && c.lists(s) && !slices.ContainsFunc(s.nodes, func(n *node) bool {
		return n.AdditionalProperties != nil || n.PatternProperties != nil || n.PropertyNames != nil ||
			n.UnevaluatedProperties != nil || n.DependentRequired != nil || n.DependentSchemas != nil
	})
}

func (c claim) objectsWithin(inner, outer shape) []Finding {
	var found []Finding

	for _, name := range inner.and(outer).names() {
		found = append(found, under(stepTo(name), c.propertyWithin(inner, outer, name))...)
	}

	found = append(found, c.countsWithin("Properties", inner.propertyCounts(), outer.writtenPropertyCounts())...)

	for _, n := range outer.nodes {
		found = slices.Concat(found, c.othersWithin(inner, n), c.namesWithin(inner, n), c.dependenciesWithin(inner, n))

		if n.UnevaluatedProperties != nil && !c.has(inner, n) {
			found = append(found, undecided("a schema with unevaluatedProperties changed")...)
		}
	}

	return found
}

func stepTo(name string) string {
	odd := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' }
	if name == "" || strings.ContainsFunc(name, odd) {
		return "[" + strconv.Quote(name) + "]"
	}

	return "." + name
}

func (c claim) propertyWithin(inner, outer shape, name string) []Finding {
	old, now := inOrder(c, inner, outer)
	was, is := old.declares(name), now.declares(name)

	// An open object still lets the name through, but whoever sends or reads it is no longer heard or served.
	if c.of != logic && was && !is && c.lists(now) {
		return breaking("it was removed%s", renamed(name, slices.DeleteFunc(now.names(), old.declares)))
	}

	var found []Finding

	optional := !slices.Contains(inner.required(), name)
	if optional && slices.Contains(outer.required(), name) {
		found = c.newlyRequired(was)
	} else if optional && was && is && c.of == calls {
		found = compareDefaults(defaultOf(old.property(name)), defaultOf(now.property(name)))
	}

	switch {
	case !slices.Contains(inner.names(), name) && c.keepsToNames(inner):
		return found
	case c.of == results && is && slices.ContainsFunc(outer.property(name), forbids):
		return append(found, breaking("it is new, and the old schema allows no other properties")...)
	default:
		return append(found, c.below("", inner.property(name), outer.property(name))...)
	}
}

// declares reports whether the shape names a property, other than to forbid it.
func (s shape) declares(name string) bool {
	return slices.ContainsFunc(s.nodes, func(n *node) bool {
		return n.Properties[name] != nil || slices.Contains(n.Required, name)
	}) && !slices.ContainsFunc(s.property(name), forbids)
}

func (c claim) newlyRequired(known bool) []Finding {
	switch {
	case c.of == results:
		return breaking("it may now be missing")
	case known:
		return breaking("it is now required")
	default:
		return breaking("it is new and required")
	}
}

// defaultOf returns the first default that some schemas give or refer to, or nil.
func defaultOf(schemas []*node) any {
	for _, n := range schemas {
		if n == nil {
			continue
		}

		if n.Default != nil {
			return *n.Default
		}

		if value := defaultOf(slices.Concat([]*node{n.Ref}, n.AllOf, n.AnyOf, n.OneOf)); value != nil {
			return value
		}
	}

	return nil
}

func compareDefaults(old, now any) []Finding {
	switch {
	case equal(old, now):
		return nil
	case old == nil:
		return undecided("the default is now %s, and the old schema does not say what it was", brief(now))
	case now == nil:
		return undecided("the default was %s, and the new schema does not say what it is", brief(old))
	default:
		return breaking("the default went from %s to %s", brief(old), brief(now))
	}
}

// othersWithin compares the properties that neither side names.
func (c claim) othersWithin(inner shape, outer *node) []Finding {
	if inner.closed() {
		return nil
	}

	var found []Finding

	patterns := patternsOf(outer)

	for _, pattern := range slices.Sorted(maps.Keys(patterns)) {
		known := collect(inner, func(n *node) *node {
			if len(n.PatternProperties) == 0 {
				return additional(n)
			}

			return patternsOf(n)[pattern]
		})

		found = append(found, c.below(".*", known, []*node{patterns[pattern]})...)
	}

	// A name that matches none of the outer patterns is additional to an inner node that has no patterns but those.
	known := collect(inner, func(n *node) *node {
		for pattern := range patternsOf(n) {
			if patterns[pattern] == nil {
				return nil
			}
		}

		return additional(n)
	})

	switch rest := additional(outer); {
	case forbids(rest) && !c.impossible(known, 0):
		found = append(found, c.lost("an object with other properties than those named")...)
	case rest != nil:
		found = append(found, c.below(".*", known, []*node{rest})...)
	}

	if slices.ContainsFunc(inner.nodes, func(n *node) bool {
		return !slices.Equal(slices.Sorted(maps.Keys(patternsOf(n))), slices.Sorted(maps.Keys(patterns))) &&
			len(n.PatternProperties) > 0
	}) {
		return doubted(found, "the patterns of names changed too")
	}

	return found
}

func (c claim) namesWithin(inner shape, outer *node) []Finding {
	if outer.PropertyNames == nil {
		return nil
	}

	refuses := func(name string) bool { return outer.PropertyNames.Validate(name) != nil }
	if inner.closed() && !slices.ContainsFunc(inner.names(), refuses) {
		return nil
	}

	known := collect(inner, func(n *node) *node { return n.PropertyNames })

	return c.below("(names)", append(known, anyString), []*node{outer.PropertyNames})
}

func (c claim) dependenciesWithin(inner shape, outer *node) []Finding {
	var found []Finding

	for _, name := range slices.Sorted(maps.Keys(outer.DependentRequired)) {
		if c.absent(inner, name) {
			continue
		}

		known := append(inner.required(), name)
		for _, n := range inner.nodes {
			known = append(known, n.DependentRequired[name]...)
		}

		for _, needed := range outer.DependentRequired[name] {
			if !slices.Contains(known, needed) {
				found = append(found, c.lost(fmt.Sprintf("an object with %q and without %q", name, needed))...)
			}
		}
	}

	for _, name := range slices.Sorted(maps.Keys(outer.DependentSchemas)) {
		known := collect(inner, func(n *node) *node { return n.DependentSchemas[name] })
		if !c.absent(inner, name) && !c.implies(known, outer.DependentSchemas[name]) {
			found = append(found, undecided("the schema that depends on %q changed", name)...)
		}
	}

	return found
}

// absent reports whether no value of the shape has a property.
func (c claim) absent(s shape, name string) bool {
	return c.keepsToNames(s) && !slices.Contains(s.names(), name) || c.impossible(s.property(name), 0)
}
