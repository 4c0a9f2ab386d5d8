package pysyntax

import "strings"

func (p *parser) atom() *Node {
	switch t := p.peek(); t.kind {
	case name:
		return p.name()
	case number, "True", "False", "None", "...":
		return &Node{Kind: Constant, Text: p.take().text, At: t.at}
	case openQuote:
		return p.strings()
	case "(":
		return p.parentheses()
	case "[":
		if p.take(); p.accept("]") {
			return &Node{Kind: Sequence, At: t.at}
		}

		return p.sequence(t.at, p.item(), "]")
	case "{":
		return p.braces()
	default:
		p.fail("an expression is missing")

		return &Node{At: t.at}
	}
}

func (p *parser) parentheses() *Node {
	at := p.take().at

	var first *Node

	switch {
	case p.accept(")"):
		return &Node{Kind: Sequence, At: at}
	case p.sees("yield"):
		first = p.value()
	default:
		if first = p.item(); p.sees(",", "for", "async") {
			return p.sequence(at, first, ")")
		}
	}

	p.require(first.Kind != Starred, misplacedStar)
	p.expect(")")

	return first
}

const misplacedStar = "a star is out of place"

// sequence reads the rest of a tuple, list or set, or of a comprehension.
func (p *parser) sequence(at int, first *Node, closer string) *Node {
	if p.sees("for", "async") {
		n := p.comprehension(first)
		p.expect(closer)

		return n
	}

	items := []*Node{first}

	if p.accept(",") {
		p.list(closer, func() { items = append(items, p.item()) })
	} else {
		p.expect(closer)
	}

	return p.node(Sequence, "", at, items...)
}

func (p *parser) comprehension(element *Node) *Node {
	p.require(element.Kind != Starred, misplacedStar)

	var parts []*Node

	for p.sees("for", "async") {
		p.accept("async")
		p.expect("for")
		parts = append(parts, p.loop(p.condition))

		for p.accept("if") {
			parts = append(parts, p.condition())
		}
	}

	return p.node(Comprehension, "", element.At, append(parts, element)...)
}

// loop reads what follows "for".
func (p *parser) loop(source func() *Node) *Node {
	target := p.target(p.tuple(func() *Node { return p.starredOr(p.operand) }), true)
	p.expect("in")

	return p.node(Assign, "", target.At, target, source())
}

// braces reads a dictionary or a set.
func (p *parser) braces() *Node {
	at := p.take().at

	var parts []*Node

	if !p.sees("}", "**") {
		canBeKey := !p.sees("*") && !p.seesPair(name, ":=")

		first := p.item()
		if !canBeKey || !p.accept(":") {
			return p.node(Other, "", at, p.sequence(at, first, "}"))
		}

		if parts = append(parts, first, p.expression()); p.sees("for", "async") {
			return p.sequence(at, p.node(Other, "", at, parts...), "}")
		}

		p.require(p.sees("}") || p.accept(","), `"}" is missing`)
	}

	p.list("}", func() {
		if p.accept("**") {
			parts = append(parts, p.operand())

			return
		}

		key := p.expression()
		p.expect(":")
		parts = append(parts, key, p.expression())
	})

	return p.node(Other, "", at, parts...)
}

// strings reads strings that stand side by side.
func (p *parser) strings() *Node {
	isBytes := func(t token) bool { return strings.ContainsAny(t.text, "bB") }
	first := p.peek()

	var parts []*Node

	for p.sees(openQuote) {
		p.require(isBytes(p.peek()) == isBytes(first), "bytes are joined to text")
		p.take()
		parts = p.content(parts)
		p.require(p.accept(endQuote), malformedField)
	}

	return p.node(String, "", first.at, parts...)
}

const malformedField = "a field of an f-string is malformed"

// content appends the text and the fields of a string, or of a field's format.
func (p *parser) content(parts []*Node) []*Node {
	for p.sees(literal, "{") {
		if t := p.take(); t.kind == literal {
			parts = append(parts, &Node{Kind: Literal, Text: t.text, At: t.at})

			continue
		}

		parts = append(parts, p.value())
		p.accept("=")

		if at := p.peek().at; p.accept("!") {
			t := p.expect(name)
			p.require(t.at == at+1 && (t.text == "r" || t.text == "s" || t.text == "a"), malformedField)
		}

		if p.accept(format) {
			parts = p.content(parts)
		}

		p.require(p.accept("}"), malformedField)
	}

	return parts
}

// target checks that an expression can be assigned to, or if stars are not allowed, deleted.
func (p *parser) target(n *Node, stars bool) *Node {
	switch {
	case n.Kind == Sequence, n.Kind == Starred && stars:
		for _, part := range n.Parts {
			p.target(part, stars)
		}
	case !isSingleTarget(n):
		p.file.fail(n.At, badTarget)
	}

	return n
}

const badTarget = "this cannot be assigned to or deleted"

func isSingleTarget(n *Node) bool {
	return n.Kind == Name || n.Kind == Attribute || n.Kind == Subscript
}
