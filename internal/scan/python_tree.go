package scan

import (
	sitter "github.com/tree-sitter/go-tree-sitter"
	grammar "github.com/tree-sitter/tree-sitter-python/bindings/go"
)

// node is a node of tree-sitter's, copied so that reading it costs no call into C. A nil node is an absent one.
type node struct {
	kind, field, text string
	at                int
	named, broken     bool

	parent   *node
	children []*node
}

func (n *node) is(kinds string) bool { return n != nil && among(n.kind, kinds) }

// child returns the child in a field.
func (n *node) child(field string) *node {
	if n != nil {
		for _, c := range n.children {
			if c.field == field {
				return c
			}
		}
	}

	return nil
}

// parts returns the children that are not punctuation or keywords.
func (n *node) parts() []*node {
	var parts []*node

	if n != nil {
		for _, c := range n.children {
			if c.named {
				parts = append(parts, c)
			}
		}
	}

	return parts
}

func (n *node) first() *node {
	if parts := n.parts(); parts != nil {
		return parts[0]
	}

	return nil
}

func (n *node) source() string {
	if n == nil {
		return ""
	}

	return n.text
}

// pythonParser parses one statement at a time. That keeps a mistake from hiding the code after it.
type pythonParser struct {
	parser   *sitter.Parser
	language *sitter.Language

	kinds, fields map[uint16]string
}

func newPythonParser() *pythonParser {
	p := &pythonParser{
		parser: sitter.NewParser(), language: sitter.NewLanguage(grammar.Language()),
		kinds: map[uint16]string{}, fields: map[uint16]string{},
	}

	if err := p.parser.SetLanguage(p.language); err != nil {
		panic(err) // Only go.mod can make the grammar and the library disagree.
	}

	return p
}

// parse returns the nodes of some code, parents first, with shift added to their offsets. It returns none for long code
// with a mistake, as the time to recover from those grows faster than the length.
func (p *pythonParser) parse(code string, shift int) []*node {
	const long, chunk = 4096, 1024

	var options *sitter.ParseOptions
	if len(code) > long {
		options = &sitter.ParseOptions{ProgressCallback: func(s sitter.ParseState) bool { return s.HasError }}
	}

	source := []byte(code)

	// The binding copies all that it is given, at every call.
	tree := p.parser.ParseWithOptions(func(at int, _ sitter.Point) []byte {
		return source[min(at, len(source)):min(at+chunk, len(source))]
	}, nil, options)
	if tree == nil {
		p.parser.Reset()

		return nil
	}

	defer tree.Close()

	cursor := tree.Walk()
	defer cursor.Close()

	nodes := p.copy(cursor, code, shift)
	nodes[0].broken = tree.RootNode().HasError()

	return nodes
}

func (p *pythonParser) copy(cursor *sitter.TreeCursor, code string, shift int) []*node {
	var (
		nodes  []*node
		parent *node
	)

	for {
		at := cursor.Node()
		from, to := at.ByteRange()

		n := &node{
			kind:  remembered(p.kinds, at.KindId(), p.language.NodeKindForId),
			field: remembered(p.fields, cursor.FieldId(), p.language.FieldNameForId),
			text:  code[from:to], at: int(from) + shift, named: at.IsNamed(), parent: parent,
		}

		if nodes = append(nodes, n); parent != nil {
			parent.children = append(parent.children, n)
		}

		if cursor.GotoFirstChild() {
			parent = n

			continue
		}

		for !cursor.GotoNextSibling() {
			if !cursor.GotoParent() {
				return nodes
			}

			parent = parent.parent
		}
	}
}

func remembered(names map[uint16]string, id uint16, lookUp func(uint16) string) string {
	name, ok := names[id]
	if !ok {
		name = lookUp(id)
		names[id] = name
	}

	return name
}
