package pysyntax

// arguments reads the rest of a call's brackets. Generator says that a lone generator needs none of its own.
func (p *parser) arguments(generator bool) (all []*Node) {
	const order = "the arguments are out of order"

	var named, spread bool

	p.list(")", func() {
		var argument *Node

		switch t := p.peek(); {
		case p.accept("**"):
			argument, spread = p.node(Other, "", t.at, p.expression()), true
		case p.accept("*"):
			p.require(!spread, order)
			argument = p.node(Starred, "", t.at, p.expression())
		case p.seesPair(name, "="):
			p.next += 2
			argument, named = p.node(Keyword, t.text, t.at, p.expression()), true
		default:
			p.require(!named && !spread, order)

			if argument = p.named(); p.sees("for", "async") {
				argument = p.comprehension(argument)
				p.require(generator && all == nil && p.sees(")"), "a generator needs brackets of its own")
			}
		}

		all = append(all, argument)
	})

	return all
}

// parameters reads those of a function up to ")", or those of a lambda, which have no annotations, up to ":".
func (p *parser) parameters(closer string) (all []*Node) {
	const order = "the parameters are out of order"

	var slash, star, bareStar, spread, defaults bool

	p.list(closer, func() {
		p.require(!spread, order)

		switch {
		case p.accept("/"):
			p.require(all != nil && !slash && !star, order)
			slash = true
		case p.accept("**"):
			all, spread = append(all, p.parameter(closer, p.expression)), true
		case p.accept("*"):
			p.require(!star, order)

			if star, bareStar = true, !p.sees(name); !bareStar {
				all = append(all, p.parameter(closer, func() *Node { return p.starredOr(p.expression) }))
			}
		default:
			parameter, value := p.parameter(closer, p.expression), p.after("=", p.expression)
			p.require(value != nil || !defaults || star, order)

			all = append(all, p.node(Parameter, parameter.Text, parameter.At, parameter.Part(0), value))
			defaults, bareStar = defaults || value != nil, false
		}
	})

	p.require(!bareStar, order)

	return all
}

func (p *parser) parameter(closer string, annotation func() *Node) *Node {
	t := p.expect(name)
	if closer == ":" {
		return p.node(Parameter, t.text, t.at)
	}

	return p.node(Parameter, t.text, t.at, p.after(":", annotation))
}

// definition reads the name of a function, class or type, with its type parameters.
func (p *parser) definition() *Node {
	t := p.expect(name)

	var parts []*Node

	if p.accept("[") {
		p.require(!p.sees("]"), "a type parameter is missing")
		p.list("]", func() { parts = append(parts, p.typeParameter()) })
	}

	return p.node(Definition, t.text, t.at, parts...)
}

func (p *parser) typeParameter() *Node {
	at, value := p.peek().at, p.expression
	if p.sees("*") {
		value = func() *Node { return p.starredOr(p.expression) }
	}

	starred := p.accept("*", "**")
	p.expect(name)
	p.require(!starred || !p.sees(":"), "a starred type parameter has a bound")

	return p.node(Other, "", at, p.after(":", p.expression), p.after("=", value))
}

func (p *parser) function() []*Node {
	header := []*Node{p.definition()}

	p.expect("(")
	header = append(header, p.parameters(")")...)

	return append(header, p.after("->", p.expression))
}

func (p *parser) class() []*Node {
	header := []*Node{p.definition()}
	if p.accept("(") {
		header = append(header, p.arguments(false)...)
	}

	return header
}
