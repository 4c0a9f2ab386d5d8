package specs

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rowmill/rowmill/internal/suggest"
)

const paramNamePattern = `[A-Za-z_][A-Za-z0-9_-]*`

var (
	paramName = regexp.MustCompile(`^` + paramNamePattern + `$`)

	// paramUse matches an escaped "${", or a reference, whose closing brace may be missing.
	paramUse = regexp.MustCompile(`\$\$\{|\$\{[^{}\n]*\}?`)
)

// params puts the values of a spec's params in place of the references to them.
type params struct {
	names    []string
	declared map[string]entry
	values   map[string]*node // text or broken; nil while the default is being worked out
	growth   int
}

// substitute rewrites the tree with the params in place and returns their values. A problem that belongs to a value
// is left in the tree; the others are returned.
func substitute(root *node, set map[string]string) (map[string]string, Problems) {
	p := &params{declared: map[string]entry{}, values: map[string]*node{}}

	block, ok := root.find("params")
	if !ok {
		block = entry{at: root.at, value: &node{}}
	}

	problems := slices.Concat(p.declare(block.value), p.override(set, block.at))
	values := map[string]string{}

	for _, name := range p.names {
		value := p.value(name, p.declared[name].at)
		problems = append(problems, value.problems...)

		if value.kind == textNode {
			values[name] = value.text
		}
	}

	for _, e := range root.entries {
		if e.key != "params" {
			p.rewrite(e.value)
		}
	}

	return values, problems
}

func (p *params) declare(block *node) (problems Problems) {
	if block.kind == textNode || block.kind == listNode {
		problems.Addf(block.at, `"params" must be a map from name to default, not %s`, block.summary())
	}

	for _, e := range block.entries {
		if !paramName.MatchString(e.key) {
			problems.Addf(e.at, "param %q needs a name of letters, digits, _ and -, with no digit or - first", e.key)
		}

		p.names = append(p.names, e.key)
		p.declared[e.key] = e
	}

	return problems
}

// override takes the values that were set for this run. They are used as they are: a "${" in one is plain text.
func (p *params) override(set map[string]string, at Pos) (problems Problems) {
	for _, name := range slices.Sorted(maps.Keys(set)) {
		declared, ok := p.declared[name]

		switch {
		case !ok:
			problems.Addf(at, "cannot set %q: the spec has no such param%s", name, suggest.Hint(name, p.names))
		case !utf8.ValidString(set[name]):
			p.values[name] = broken(declared.at, "the value set for param %q is not UTF-8", name)
		default:
			p.values[name] = &node{kind: textNode, text: set[name]}
		}
	}

	return problems
}

// value returns the value of a param that is used at the given place.
func (p *params) value(name string, at Pos) *node {
	declared, ok := p.declared[name]
	if !ok {
		return broken(at, "no param %q%s", name, p.hint(name))
	}

	value, started := p.values[name]

	switch {
	case !started:
		p.values[name] = nil
		value = p.defaultOf(declared)
		p.values[name] = value
	case value == nil:
		return broken(at, "the default of param %q depends on itself", name)
	}

	return value
}

func (p *params) hint(name string) string {
	if len(p.names) == 0 || !paramName.MatchString(name) {
		return `; declare it under "params", or write $${ for a plain ${`
	}

	return suggest.Hint(name, p.names)
}

func (p *params) defaultOf(param entry) *node {
	switch param.value.kind {
	case nullNode:
		return broken(param.at, "param %q has no default; give it with --set %s=VALUE", param.key, param.key)
	case listNode, mapNode:
		return broken(param.at, "param %q must be one value, not %s", param.key, param.value.summary())
	case textNode:
		return p.expand(param.value)
	default:
		return param.value
	}
}

func (p *params) rewrite(n *node) {
	if n.kind == textNode {
		*n = *p.expand(n)
	}

	for _, item := range n.items {
		p.rewrite(item)
	}

	for i, e := range n.entries {
		if strings.Contains(strings.ReplaceAll(e.key, "$${", ""), "${") {
			n.problems.Addf(e.at, "a param cannot stand in a key; write $${ for a plain ${")
		}

		n.entries[i].key = strings.ReplaceAll(e.key, "$${", "${")
		p.rewrite(e.value)
	}
}

// expand returns a text node with its references to params replaced, or a broken one.
func (p *params) expand(n *node) *node {
	var (
		problems Problems
		text     strings.Builder
		uses     []windowUse
		done     int
	)

	for _, match := range paramUse.FindAllStringIndex(n.text, -1) {
		value := p.replacement(n.text[match[0]:match[1]], n.at)
		problems = append(problems, value.problems...)

		text.WriteString(n.text[done:match[0]])

		for _, use := range value.windowUses {
			uses = append(uses, windowUse{start: text.Len() + use.start, end: text.Len() + use.end, at: use.at})
		}

		text.WriteString(value.text)
		done = match[1]
	}

	if len(problems) > 0 {
		return &node{kind: brokenNode, at: n.at, problems: problems.sorted()}
	}

	return &node{kind: textNode, at: n.at, text: text.String() + n.text[done:], bare: n.bare, windowUses: uses}
}

func (p *params) replacement(use string, at Pos) *node {
	if use == "$${" {
		return &node{kind: textNode, text: "${"}
	}

	name, closed := strings.CutSuffix(use[len("${"):], "}")
	if !closed {
		return broken(at, "%s has no closing }; write $${ for a plain ${", quoteBriefly(use))
	}

	if strings.HasPrefix(name, windowPrefix) {
		return &node{kind: textNode, text: use, windowUses: []windowUse{{end: len(use), at: at}}}
	}

	value := p.value(name, at)
	if p.growth += len(value.text); p.growth > maxGrowth && value.text != "" {
		return broken(at, "params make this spec too large")
	}

	return value
}
