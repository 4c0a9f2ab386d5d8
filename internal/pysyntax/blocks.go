package pysyntax

// statements reads up to the end of a block.
func (p *parser) statements() (all []*Node) {
	for !p.accept(dedent, end) {
		all = append(all, p.statement()...)
	}

	return all
}

// statement returns the clauses of a compound statement, or the simple statements of a line.
func (p *parser) statement() []*Node {
	if p.sees("async") {
		p.take()
		p.require(p.sees("def", "for", "with"), "only def, for and with can be async")
	}

	switch p.peek().kind {
	case indent:
		p.fail("the indentation matches no block")
		p.take()

		return p.statements()
	case "@":
		return p.decorator()
	case "def":
		return []*Node{p.clause(p.function)}
	case "class":
		return []*Node{p.clause(p.class)}
	case "with":
		return []*Node{p.clause(p.with)}
	case "if":
		all := []*Node{p.clause(p.test)}
		for p.sees("elif") {
			all = append(all, p.clause(p.test))
		}

		return p.optional(all, "else")
	case "while":
		return p.optional([]*Node{p.clause(p.test)}, "else")
	case "for":
		return p.optional([]*Node{p.clause(func() []*Node { return []*Node{p.loop(p.expressions)} })}, "else")
	case "try":
		return p.try()
	case "elif", "else", "except", "finally":
		p.fail("a clause is out of place")

		return []*Node{p.clause(p.test)}
	}

	if p.seesWord("match") && p.opensBlock() {
		return []*Node{p.match()}
	}

	return p.line()
}

func (p *parser) decorator() []*Node {
	p.take()

	all := []*Node{p.named()}

	p.require(p.accept(newline), "the statement should end here")
	p.require(p.sees("@", "def", "class") || p.seesPair("async", "def"), "a decorator has nothing to decorate")

	return all
}

// clause reads a keyword, a header if one is given, and a body.
func (p *parser) clause(header func() []*Node) *Node {
	keyword := p.take()

	var parts []*Node
	if header != nil {
		parts = header()
	}

	p.expect(":")

	switch {
	case !p.accept(newline):
		parts = append(parts, p.line()...)
	case p.accept(indent):
		parts = append(parts, p.statements()...)
	default:
		p.fail(missingBlock)
	}

	return p.node(Clause, keyword.text, keyword.at, parts...)
}

const missingBlock = "an indented block is missing"

// optional appends a clause without a header, if its keyword is next.
func (p *parser) optional(clauses []*Node, keyword string) []*Node {
	if p.sees(keyword) {
		return append(clauses, p.clause(nil))
	}

	return clauses
}

func (p *parser) test() []*Node { return []*Node{p.named()} }

func (p *parser) try() []*Node {
	all := []*Node{p.clause(nil)}
	p.require(p.sees("except", "finally"), `"except" or "finally" is missing`)

	groups := p.seesPair("except", "*")

	handler := func() []*Node {
		p.require(p.accept("*") == groups, "except and except* are mixed")

		if p.sees(":") && !groups {
			return nil
		}

		return []*Node{p.expression(), p.after("as", p.name)}
	}

	for p.sees("except") {
		all = append(all, p.clause(handler))
	}

	return p.optional(p.optional(all, "else"), "finally")
}

func (p *parser) with() (all []*Node) {
	item := func() {
		n := p.expression()
		if p.accept("as") {
			n = p.node(Assign, "", n.At, p.target(p.starredOr(p.operand), true), n)
		}

		all = append(all, n)
	}

	if p.bracketsHoldAs() {
		p.take()
		p.list(")", item)

		return all
	}

	for more := true; more; more = p.accept(",") {
		item()
	}

	return all
}

// bracketsHoldAs tells brackets around the items of "with" from those of an expression. Without "as", either
// reading will do.
func (p *parser) bracketsHoldAs() bool {
	if !p.sees("(") {
		return false
	}

	depth := 0

	for _, t := range p.tokens[p.next:] {
		switch t.kind {
		case "(":
			depth++
		case ")":
			depth--
		}

		if t.kind == "as" || t.kind == newline || depth == 0 {
			return t.kind == "as"
		}
	}

	return false
}

// opensBlock reports whether the line ends with a colon, as no simple statement does.
func (p *parser) opensBlock() bool {
	last := p.next
	for p.tokens[last+1].kind != newline {
		last++
	}

	return p.tokens[last].kind == ":"
}
