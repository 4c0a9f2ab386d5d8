package specs

import (
	"slices"

	"go.yaml.in/yaml/v4"
)

type nodeKind int

const (
	nullNode nodeKind = iota
	textNode
	listNode
	mapNode

	// brokenNode stands where a problem was found, so that whatever reads it later repeats that problem instead of
	// finding others that only follow from it.
	brokenNode
)

// node is a value in a spec with its layout gone: no quotes, comments, aliases or merge keys.
type node struct {
	kind     nodeKind
	at       Pos
	text     string
	items    []*node
	entries  []entry
	problems Problems

	// bare marks text that a [JSON] option reads as a number, a boolean or null if it spells one.
	bare bool

	// windowUses are the references to the window in the text, and bounded is as in [Step.Bounded].
	windowUses []windowUse
	bounded    bool
}

// entry is one key of a map. Its position is the key's.
type entry struct {
	key   string
	at    Pos
	value *node

	// stray marks a key in {…} that has no value, which is what the text after an unquoted comma turns into.
	stray bool
}

// find returns the entry of that key, unless it is missing or null.
func (n *node) find(key string) (entry, bool) {
	at := slices.IndexFunc(n.entries, func(e entry) bool { return e.key == key && e.value.kind != nullNode })
	if at < 0 {
		return entry{}, false
	}

	return n.entries[at], true
}

// broken returns a node that stands for one problem.
func broken(at Pos, format string, args ...any) *node {
	n := &node{kind: brokenNode, at: at}
	n.problems.Addf(at, format, args...)

	return n
}

// allProblems returns the problems of n and of everything below it.
func (n *node) allProblems() Problems {
	problems := slices.Clone(n.problems)

	for _, item := range n.items {
		problems = append(problems, item.allProblems()...)
	}

	for _, e := range n.entries {
		problems = append(problems, e.value.allProblems()...)
	}

	return problems
}

// A few lines of aliases or params that repeat each other can spell out gigabytes. Each may add maxGrowth bytes to a
// spec, where a node counts as nodeBytes beside its text.
const (
	maxGrowth = 16 << 20
	nodeBytes = 128
)

// builder turns the YAML library's nodes into ours.
type builder struct {
	file   string
	open   map[*yaml.Node]bool // the anchors whose aliases are being expanded
	growth int
}

// buildTree returns the tree below root, or nil and the reason why there is none. Other problems are in the tree.
func buildTree(file string, root *yaml.Node) (*node, Problems) {
	b := &builder{file: file, open: map[*yaml.Node]bool{}}

	tree := b.node(root)
	if b.growth > maxGrowth {
		return nil, broken(tree.at, "aliases make this spec too large").problems
	}

	return tree, nil
}

func (b *builder) pos(y *yaml.Node) Pos {
	return Pos{File: b.file, Line: y.Line, Column: y.Column}
}

func (b *builder) node(y *yaml.Node) *node {
	n := &node{at: b.pos(y)}

	if len(b.open) > 0 {
		b.growth += nodeBytes + len(y.Value)
	}

	switch {
	case y.Kind == yaml.AliasNode:
		return b.alias(y)
	case hasForeignTag(y):
		return broken(n.at, "YAML reads %q as a tag; put the value in quotes", y.Tag)
	case y.Kind == yaml.MappingNode:
		n.kind = mapNode
		b.fillMap(n, y)
	case y.Kind == yaml.SequenceNode:
		n.kind = listNode
		for _, item := range y.Content {
			n.items = append(n.items, b.node(item))
		}
	case y.ShortTag() != "!!null":
		n.kind, n.text, n.bare = textNode, y.Value, isBare(y)
	}

	return n
}

// hasForeignTag reports whether y is written with a tag that would be lost if it were read as plain data.
func hasForeignTag(y *yaml.Node) bool {
	plain := []string{"!!str", "!!int", "!!float", "!!bool", "!!seq", "!!map"}

	return y.Tag == "!" || y.Style&yaml.TaggedStyle != 0 && !slices.Contains(plain, y.ShortTag())
}

func (b *builder) alias(y *yaml.Node) *node {
	if b.open[y.Alias] || b.growth > maxGrowth {
		return broken(b.pos(y), "the alias *%s is inside the value that it stands for", y.Value)
	}

	b.open[y.Alias] = true
	defer delete(b.open, y.Alias)

	return b.node(y.Alias)
}

// fillMap gives n the entries of y. Merged entries stand where their `<<` does, and yield to the map's own keys and
// to those merged before them.
func (b *builder) fillMap(n *node, y *yaml.Node) {
	own := map[string]Pos{}
	merged := map[*node]bool{}

	for pair := range slices.Chunk(y.Content, 2) {
		key, value := b.node(pair[0]), b.node(pair[1])
		first, repeated := own[key.text]

		switch {
		case pair[0].ShortTag() == "!!merge":
			for _, e := range n.mergeable(value) {
				n.entries = append(n.entries, e)
				merged[e.value] = true
			}
		case key.kind != textNode:
			n.problems.Addf(key.at, "a key must be text; if this is meant as text, put it in quotes")
		case repeated:
			n.problems.Addf(key.at, "%q is here twice; the first is on line %d", key.text, first.Line)
		default:
			stray := y.Style&yaml.FlowStyle != 0 && value.kind == nullNode && pair[1].Value == ""
			n.entries = append(n.entries, entry{key: key.text, at: key.at, value: value, stray: stray})
			own[key.text] = key.at
		}
	}

	n.entries = slices.DeleteFunc(n.entries, func(e entry) bool {
		_, taken := own[e.key]
		own[e.key] = e.at

		return taken && merged[e.value]
	})
}

// mergeable returns the entries that the value of a merge key offers to n.
func (n *node) mergeable(value *node) []entry {
	var entries []entry

	for _, source := range value.asList() {
		n.problems = append(n.problems, source.problems...)
		entries = append(entries, source.entries...)

		if source.kind != mapNode && source.kind != brokenNode {
			n.problems.Addf(source.at, "<< merges a map or a list of maps, not %s", source.summary())
		}
	}

	return entries
}

// asList returns a list's items. Any other value is a list of one.
func (n *node) asList() []*node {
	if n.kind == listNode {
		return n.items
	}

	return []*node{n}
}

// summary names the value for a message.
func (n *node) summary() string {
	switch n.kind {
	case textNode:
		return quoteBriefly(n.text)
	case listNode:
		return "a list"
	case mapNode:
		return "a map"
	default:
		return "null"
	}
}
