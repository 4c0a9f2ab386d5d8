package compat

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
)

// part is a schema within a schema.
type part struct {
	key  string
	node *node
}

type partList []part

func (l *partList) add(key string, nodes ...*node) {
	for _, n := range nodes {
		if n != nil {
			*l = append(*l, part{key, n})
		}
	}
}

func (l *partList) addMap(key string, nodes map[string]*node) {
	for _, name := range slices.Sorted(maps.Keys(nodes)) {
		l.add(key+"/"+name, nodes[name])
	}
}

// partsBeside returns the schemas that apply to the same value as n does.
func partsBeside(n *node) partList {
	var l partList

	l.add("$ref", n.Ref)
	l.add("allOf", n.AllOf...)
	l.add("anyOf", n.AnyOf...)
	l.add("oneOf", n.OneOf...)
	l.add("not", n.Not)
	l.add("if", n.If)
	l.add("then", n.Then)
	l.add("else", n.Else)
	l.addMap("dependentSchemas", n.DependentSchemas)

	return l
}

func parts(n *node) partList {
	l := partsBeside(n)
	additional, _ := n.AdditionalProperties.(*node)

	l.addMap("properties", n.Properties)
	l.addMap("patternProperties", patternsOf(n))
	l.add("additionalProperties", additional)
	l.add("unevaluatedProperties", n.UnevaluatedProperties)
	l.add("propertyNames", n.PropertyNames)
	l.add("prefixItems", n.PrefixItems...)
	l.add("items", n.Items2020)
	l.add("unevaluatedItems", n.UnevaluatedItems)
	l.add("contains", n.Contains)

	return l
}

func patternsOf(n *node) map[string]*node {
	patterns := make(map[string]*node, len(n.PatternProperties))
	for pattern, schema := range n.PatternProperties {
		patterns[pattern.String()] = schema
	}

	return patterns
}

// reachable returns a schema and all that it holds or refers to.
func reachable(root *node) []*node {
	all, seen := []*node{root}, map[*node]bool{root: true}

	for i := 0; i < len(all); i++ {
		for _, p := range parts(all[i]) {
			if !seen[p.node] {
				all, seen[p.node] = append(all, p.node), true
			}
		}
	}

	return all
}

// same reports whether two schemas are written alike throughout, but for remarks and the names of definitions.
func (p *prover) same(a, b *node) bool {
	queue := [][2]*node{{a, b}}
	seen := map[[2]*node]bool{{a, b}: true}

	for i := 0; i < len(queue); i++ {
		x, y := p.outlineOf(queue[i][0]), p.outlineOf(queue[i][1])
		if x.text != y.text {
			return false
		}

		for j := range x.parts {
			if pair := [2]*node{x.parts[j].node, y.parts[j].node}; !seen[pair] {
				queue, seen[pair] = append(queue, pair), true
			}
		}
	}

	return true
}

// outline is a schema's own keywords as text, and its parts, whose keys are in the text.
type outline struct {
	text  string
	parts partList
}

func (p *prover) outlineOf(n *node) outline {
	if known, ok := p.outlines[n]; ok {
		return known
	}

	o := outline{parts: parts(n)}
	closed, _ := n.AdditionalProperties.(bool)
	keywords := []any{
		n.Bool, n.Types, n.Enum, n.Const != nil, n.Const, n.Default, n.Comment, formatOf(n), patternOf(n),
		n.MinLength, n.MaxLength, n.Minimum, n.Maximum, n.ExclusiveMinimum, n.ExclusiveMaximum, n.MultipleOf,
		n.MinItems, n.MaxItems, n.UniqueItems, n.MinContains, n.MaxContains, n.MinProperties, n.MaxProperties,
		slices.Sorted(slices.Values(n.Required)), n.DependentRequired, n.AdditionalProperties == nil, closed,
	}

	for _, part := range o.parts {
		keywords = append(keywords, part.key)
	}

	o.text = string(encode(keywords))
	p.outlines[n] = o

	return o
}

func formatOf(n *node) string {
	if n.Format == nil {
		return ""
	}

	return n.Format.Name
}

func patternOf(n *node) string {
	if n.Pattern == nil {
		return ""
	}

	return n.Pattern.String()
}

// equal reports whether two values of JSON are, so that 1 is 1.0.
func equal(a, b any) bool {
	return (&node{Const: &a}).Validate(b) == nil
}

// brief writes a value as JSON, cut to fit a sentence.
func brief(value any) string {
	const most = 60

	if text := []rune(string(encode(value))); len(text) > most {
		return string(text[:most]) + "…"
	}

	return string(encode(value))
}

// listed writes the first few of some values.
func listed(values []any) string {
	const most = 5

	var texts []string
	for _, value := range values[:min(len(values), most)] {
		texts = append(texts, brief(value))
	}

	if len(values) > most {
		return fmt.Sprintf("%s or %d more", strings.Join(texts, ", "), len(values)-most)
	}

	return either(texts)
}

func either(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}

	return strings.Join(words[:len(words)-1], ", ") + " or " + words[len(words)-1]
}

// decimal writes a number that was read from JSON.
func decimal(number *big.Rat) json.Number {
	digits, _ := number.FloatPrec()
	return json.Number(number.FloatString(digits))
}
