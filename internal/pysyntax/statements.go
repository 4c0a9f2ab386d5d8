package pysyntax

import "strings"

// line reads the simple statements of a logical line. It takes a token at least, unless the code has ended.
func (p *parser) line() (all []*Node) {
	for {
		start := p.next
		statements := p.simple()

		if p.next > start {
			all = append(all, statements...)
		} else if !p.sees(newline) {
			p.take()
		}

		separated := p.accept(";")
		if p.accept(newline, end) {
			return all
		}

		p.require(separated, "the statement should end here")
	}
}

func (p *parser) simple() []*Node {
	at := p.peek().at

	var parts []*Node

	switch {
	case p.accept("import"):
		return p.imports()
	case p.accept("from"):
		return p.importsFrom()
	case p.accept("raise"):
		if p.startsExpression() {
			parts = append(parts, p.expression(), p.after("from", p.expression))
		}

		return []*Node{p.node(Raise, "", at, parts...)}
	case p.accept("pass", "break", "continue"):
	case p.accept("return"):
		if p.startsExpression() {
			parts = append(parts, p.expressions())
		}
	case p.accept("assert"):
		parts = append(parts, p.expression(), p.after(",", p.expression))
	case p.accept("del"):
		parts = append(parts, p.target(p.expressions(), false))
	case p.accept("global", "nonlocal"):
		for more := true; more; more = p.accept(",") {
			p.expect(name)
		}
	case p.seesWord("type") && p.seesPair(name, name):
		p.take()
		parts = append(parts, p.definition())
		p.expect("=")
		parts = append(parts, p.expression())
	default:
		return p.assignment()
	}

	return []*Node{p.node(Other, "", at, parts...)}
}

// assignment reads an assignment of any kind, or an expression that stands alone.
func (p *parser) assignment() []*Node {
	first := p.value()

	switch {
	case p.sees("="):
		parts := []*Node{first}
		for p.accept("=") {
			p.target(parts[len(parts)-1], true)
			parts = append(parts, p.value())
		}

		return []*Node{p.node(Assign, "", first.At, parts...)}
	case p.sees("+=", "-=", "*=", "/=", "//=", "%=", "@=", "&=", "|=", "^=", "<<=", ">>=", "**="):
		p.require(isSingleTarget(first), badTarget)

		return []*Node{p.node(Update, p.take().kind, first.At, first, p.value())}
	case p.sees(":"):
		p.require(isSingleTarget(first), badTarget)
		p.take()

		annotation := p.expression()
		if p.accept("=") {
			first = p.node(Assign, "", first.At, first, p.value())
		}

		return []*Node{annotation, first}
	default:
		return []*Node{first}
	}
}

func (p *parser) dotted() string {
	names := []string{p.expect(name).text}
	for p.accept(".") {
		names = append(names, p.expect(name).text)
	}

	return strings.Join(names, ".")
}

func (p *parser) imports() (all []*Node) {
	for more := true; more; more = p.accept(",") {
		all = append(all, p.imported(p.peek().at, "", p.dotted()))
	}

	return all
}

func (p *parser) imported(at int, module, what string) *Node {
	as := p.after("as", p.name)
	if as == nil {
		as = &Node{Kind: Name, Text: what, At: at}
	}

	return p.node(Import, module+what, at, as)
}

func (p *parser) importsFrom() (all []*Node) {
	// No rule needs a longer name, and each imported name would copy it.
	const longest = 200

	module := ""
	for p.accept(".", "...") {
		module = "."
	}

	if module == "" || !p.sees("import") {
		module += p.dotted()
	}

	module = module[:min(len(module), longest)] + "."
	item := func() { all = append(all, p.imported(p.peek().at, module, p.expect(name).text)) }

	switch p.expect("import"); {
	case p.sees("*"):
		all = append(all, p.node(Import, module+"*", p.take().at))
	case p.accept("("):
		p.require(!p.sees(")"), "a name is missing")
		p.list(")", item)
	default:
		for more := true; more; more = p.accept(",") {
			item()
		}
	}

	return all
}
