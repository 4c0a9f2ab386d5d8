package pysyntax

import "strings"

const badPattern = "a pattern is malformed"

func (p *parser) match() *Node {
	at := p.take().at
	parts := []*Node{p.tuple(p.item)}

	p.require(parts[0].Kind != Starred, misplacedStar)
	p.expect(":")

	if !p.seesPair(newline, indent) {
		p.fail(missingBlock)

		return p.node(Other, "", at, append(parts, p.line()...)...)
	}

	p.next += 2

	for !p.accept(dedent, end) {
		if p.seesWord("case") {
			parts = append(parts, p.clause(p.caseHeader))
		} else {
			p.fail(`"case" is missing`)
			parts = append(parts, p.statement()...)
		}
	}

	return p.node(Clause, "match", at, parts...)
}

// caseHeader returns the guard. Patterns run no code, so they get no nodes.
func (p *parser) caseHeader() []*Node {
	p.patterns(":", "if")

	return []*Node{p.after("if", p.named)}
}

// patterns reads one pattern or several, up to a closing token. A star needs a comma, unless it is in a list.
func (p *parser) patterns(closers ...string) {
	for first := true; first || p.accept(",") && !p.sees(closers...); first = false {
		if !p.accept("*") {
			p.pattern()

			continue
		}

		p.expect(name)
		p.require(!first || p.sees(",", "]"), misplacedStar)
	}
}

func (p *parser) pattern() {
	for more := true; more; more = p.accept("|") {
		p.nested(p.closedPattern)
	}

	if p.accept("as") {
		p.capture()
	}
}

func (p *parser) capture() {
	p.require(!p.seesWord("_"), badPattern)
	p.expect(name)
}

func (p *parser) closedPattern() *Node {
	switch {
	case p.sees("(", "["):
		closer := "]"
		if p.take().kind == "(" {
			closer = ")"
		}

		if !p.sees(closer) {
			p.patterns(closer)
		}

		p.expect(closer)
	case p.accept("{"):
		p.mappingPattern()
	case p.seesWord("_"):
		p.take()
	case p.sees(name):
		if p.dotted(); p.accept("(") {
			p.classPattern()
		}
	default:
		p.literalPattern()
	}

	return nil
}

func (p *parser) literalPattern() {
	isImaginary := func(t token) bool { return strings.ContainsAny(t.text, "jJ") }

	if p.sees(openQuote, "None", "True", "False") {
		p.atom()

		return
	}

	p.accept("-")

	first := p.peek()
	p.require(p.accept(number), badPattern)

	if p.accept("+", "-") {
		p.require(!isImaginary(first) && isImaginary(p.peek()) && p.accept(number), badPattern)
	}
}

func (p *parser) mappingPattern() {
	rest := false

	p.list("}", func() {
		p.require(!rest, badPattern)

		switch {
		case p.accept("**"):
			p.capture()

			rest = true

			return
		case p.seesPair(name, "."):
			p.dotted()
		default:
			p.literalPattern()
		}

		p.expect(":")
		p.pattern()
	})
}

func (p *parser) classPattern() {
	named := false

	p.list(")", func() {
		if p.seesPair(name, "=") {
			p.next, named = p.next+2, true
		} else {
			p.require(!named, badPattern)
		}

		p.pattern()
	})
}
