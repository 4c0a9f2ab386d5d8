package pysyntax

// startsExpression reports whether an expression, or a starred one, can start with the next token.
func (p *parser) startsExpression() bool {
	return p.sees(name, number, openQuote, "(", "[", "{", "-", "+", "~", "*", "...",
		"None", "True", "False", "not", "lambda", "await")
}

// tuple reads an item, or several with commas and without brackets.
func (p *parser) tuple(item func() *Node) *Node {
	first := item()
	if !p.sees(",") {
		return first
	}

	items := []*Node{first}
	for p.accept(",") && p.startsExpression() {
		items = append(items, item())
	}

	return p.node(Sequence, "", first.At, items...)
}

// starredOr reads a starred operand if a star is next, and else the rule.
func (p *parser) starredOr(rule func() *Node) *Node {
	if p.sees("*") {
		return p.node(Starred, "", p.take().at, p.operand())
	}

	return rule()
}

func (p *parser) expressions() *Node {
	return p.tuple(func() *Node { return p.starredOr(p.expression) })
}

// item reads an item of a tuple, list or set.
func (p *parser) item() *Node { return p.starredOr(p.named) }

// value reads what can stand to the right of "=".
func (p *parser) value() *Node {
	at := p.peek().at

	switch {
	case !p.accept("yield"):
		return p.expressions()
	case p.startsExpression():
		return p.node(Other, "", at, p.expressions())
	default:
		return p.node(Other, "", at, p.after("from", p.expression))
	}
}

// named reads an expression, which may use ":=" without brackets.
func (p *parser) named() *Node {
	if !p.seesPair(name, ":=") {
		return p.expression()
	}

	target := p.name()
	p.take()

	return p.node(Assign, "", target.At, target, p.expression())
}

func (p *parser) name() *Node {
	t := p.expect(name)

	return &Node{Kind: Name, Text: t.text, At: t.at}
}

func (p *parser) expression() *Node { return p.nested(p.conditional) }

func (p *parser) conditional() *Node {
	if at := p.peek().at; p.accept("lambda") {
		return p.node(Clause, "lambda", at, append(p.parameters(":"), p.expression())...)
	}

	value := p.condition()
	if !p.accept("if") {
		return value
	}

	condition := p.condition()
	p.expect("else")

	return p.node(Conditional, "", value.At, value, condition, p.expression())
}

// How tightly the binary operators bind.
const (
	bindsOr = iota + 1
	bindsAnd
	bindsComparison
	bindsBitOr
	bindsBitXor
	bindsBitAnd
	bindsShift
	bindsSum
	bindsProduct
)

func (p *parser) condition() *Node { return p.binary(bindsOr) }

func (p *parser) operand() *Node { return p.binary(bindsBitOr) }

// binding returns how tightly the next operator binds, or 0 if none is next.
func (p *parser) binding() int {
	switch p.peek().kind {
	case "or":
		return bindsOr
	case "and":
		return bindsAnd
	case "==", "!=", "<", "<=", ">", ">=", "in", "is", "not":
		return bindsComparison
	case "|":
		return bindsBitOr
	case "^":
		return bindsBitXor
	case "&":
		return bindsBitAnd
	case "<<", ">>":
		return bindsShift
	case "+", "-":
		return bindsSum
	case "*", "/", "//", "%", "@":
		return bindsProduct
	default:
		return 0
	}
}

// binary reads an expression whose operators bind at least as tightly as given.
func (p *parser) binary(least int) *Node {
	var left *Node

	if at := p.peek().at; least <= bindsComparison && p.accept("not") {
		left = p.node(Other, "", at, p.nested(func() *Node { return p.binary(bindsComparison) }))
	} else {
		left = p.unary()
	}

	for binds := p.binding(); binds >= least; binds = p.binding() {
		operator := p.take().kind

		switch operator {
		case "is":
			p.accept("not")
		case "not":
			p.expect("in")
		}

		left = p.node(Binary, operator, left.At, left, p.binary(binds+1))
	}

	return left
}

func (p *parser) unary() *Node {
	at := p.peek().at
	if p.accept("-", "+", "~") {
		return p.node(Other, "", at, p.nested(p.unary))
	}

	awaits := p.accept("await")

	base := p.primary()
	if awaits {
		base = p.node(Other, "", at, base)
	}

	if p.accept("**") {
		return p.node(Binary, "**", at, base, p.nested(p.unary))
	}

	return base
}

func (p *parser) primary() *Node {
	n := p.atom()

	for {
		switch {
		case p.accept("."):
			n = p.node(Attribute, p.expect(name).text, n.At, n)
		case p.accept("("):
			n = p.node(Call, "", n.At, append([]*Node{n}, p.arguments(true)...)...)
		case p.accept("["):
			parts := []*Node{n}

			p.require(!p.sees("]"), "an index is missing")
			p.list("]", func() { parts = append(parts, p.index()) })
			n = p.node(Subscript, "", n.At, parts...)
		default:
			return n
		}
	}
}

func (p *parser) index() *Node {
	at := p.peek().at

	switch {
	case p.accept("*"):
		return p.node(Starred, "", at, p.expression())
	case p.seesPair(name, ":="):
		return p.named()
	}

	var bounds []*Node

	if !p.sees(":") {
		bounds = append(bounds, p.expression())
	}

	for colons := 0; colons < 2 && p.accept(":"); colons++ {
		if p.startsExpression() {
			bounds = append(bounds, p.expression())
		}
	}

	return p.node(Other, "", at, bounds...)
}
