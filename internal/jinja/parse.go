package jinja

import (
	"slices"
	"strconv"
	"strings"
)

type statementForm uint8

const (
	formPrint       statementForm = iota // value
	formIf                               // test, body, otherwise
	formFor                              // target, value, test, body, otherwise
	formSet                              // target, value
	formSetBlock                         // target, body, and value: filters applied to formCaptured
	formFilterBlock                      // body, value
	formWith                             // target and value: tuples of equal length; body
	formMacro                            // name, parameters, defaults, body
	formCallBlock                        // value: the call; parameters, defaults, body
	formGeneration                       // body
	formBreak
	formContinue
	formUnsupported // name
)

type statement struct {
	form                statementForm
	line                int
	name                string
	target, value, test *expression
	body, otherwise     []*statement
	parameters          []string
	defaults            []*expression // of the last parameters
}

type parser struct {
	tokens []token
	depth  int
}

func parse(tokens []token) []*statement {
	p := parser{tokens: tokens}
	body, _ := p.statements()

	return body
}

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) next() token {
	t := p.tokens[0]
	if t.kind != tokenEnd {
		p.tokens = p.tokens[1:]
	}

	return t
}

func (t token) is(words ...string) bool {
	return (t.kind == tokenName || t.kind == tokenSymbol) && slices.Contains(words, t.text)
}

// sees says whether the next tokens are these names or symbols.
func (p *parser) sees(words ...string) bool {
	for i, word := range words {
		if !p.tokens[i].is(word) {
			return false
		}
	}

	return true
}

func (p *parser) accept(words ...string) bool {
	seen := p.sees(words...)
	if seen {
		p.tokens = p.tokens[len(words):]
	}

	return seen
}

func (p *parser) expect(word string) {
	if !p.accept(word) {
		p.unexpected(strconv.Quote(word))
	}
}

func (p *parser) name() string {
	if p.peek().kind != tokenName {
		p.unexpected("a name")
	}

	return p.next().text
}

func (p *parser) unexpected(wanted string) {
	found := strconv.Quote(p.peek().text)
	if p.peek().kind == tokenEnd {
		found = "the end of the template"
	}

	failAt(p.peek().line, "expected %s, found %s", wanted, found)
}

// nest counts one more level of syntax, until the function that it returns is called.
func (p *parser) nest() func() {
	if p.depth++; p.depth > maxDepth {
		failAt(p.peek().line, "the template is nested too deeply")
	}

	return func() { p.depth-- }
}

// statements reads up to and including the name of a tag that ends them, which it returns.
func (p *parser) statements(ends ...string) (body []*statement, end string) {
	for {
		switch t := p.next(); {
		case t.kind == tokenEnd && len(ends) > 0:
			failAt(t.line, "the template ends before %s", ends[len(ends)-1])
		case t.kind == tokenEnd:
			return body, ""
		case t.kind == tokenText:
			body = append(body, &statement{line: t.line, value: constant(own(t.text))})
		case t.is("{{"):
			body = append(body, &statement{line: t.line, value: p.tuple(p.expression)})
			p.expect("}}")
		case p.peek().is(ends...):
			return body, p.next().text
		default:
			body = append(body, p.statement())
			p.expect("%}")
		}
	}
}

// block reads the end of an opening tag, and the statements after it.
func (p *parser) block(ends ...string) (body []*statement, end string) {
	p.accept(":")
	p.expect("%}")

	return p.statements(ends...)
}

func (p *parser) statement() *statement {
	defer p.nest()()
	s := &statement{line: p.peek().line}

	switch tag := p.name(); tag {
	case "if":
		p.ifTag(s)
	case "for":
		p.forTag(s)
	case "set":
		p.setTag(s)
	case "with":
		p.withTag(s)
	case "call":
		p.callTag(s)
	case "macro":
		s.form, s.name = formMacro, p.name()
		p.signature(s)
		s.body, _ = p.block("endmacro")
	case "filter":
		s.form, s.value = formFilterBlock, p.filters(p.filter(&expression{form: formCaptured}))
		s.body, _ = p.block("endfilter")
	case "generation":
		s.form = formGeneration
		s.body, _ = p.block("endgeneration")
	case "break":
		s.form = formBreak
	case "continue":
		s.form = formContinue
	case "include", "import", "from", "extends", "print", "block", "autoescape":
		p.unsupportedTag(s, tag)
	default:
		failAt(s.line, "unexpected tag %q", tag)
	}

	return s
}

func (p *parser) ifTag(s *statement) {
	defer p.nest()()
	s.form, s.test = formIf, p.tuple(p.or)

	var end string
	switch s.body, end = p.block("elif", "else", "endif"); end {
	case "elif":
		s.otherwise = []*statement{{line: p.peek().line}}
		p.ifTag(s.otherwise[0])
	case "else":
		s.otherwise, _ = p.block("endif")
	}
}

func (p *parser) forTag(s *statement) {
	s.form, s.target = formFor, p.target(p.primary)
	p.expect("in")
	s.value = p.tuple(p.or)
	if p.accept("if") {
		s.test = p.expression()
	}
	if p.accept("recursive") {
		s.form, s.name = formUnsupported, "a recursive loop"
	}

	var end string
	if s.body, end = p.block("else", "endfor"); end == "else" {
		s.otherwise, _ = p.block("endfor")
	}
}

func (p *parser) setTag(s *statement) {
	s.target = p.target(func() *expression {
		e := p.primary()
		if e.form == formName && p.accept(".") {
			return p.node(formAttribute, p.name(), e)
		}

		return e
	})

	if p.accept("=") {
		s.form, s.value = formSet, p.tuple(p.expression)
		return
	}

	s.form, s.value = formSetBlock, p.filters(&expression{form: formCaptured})
	s.body, _ = p.block("endset")
}

func (p *parser) withTag(s *statement) {
	var targets, values []*expression
	for !p.sees("%}") {
		if len(targets) > 0 {
			p.expect(",")
		}
		targets = append(targets, p.target(p.primary))
		p.expect("=")
		values = append(values, p.expression())
	}

	s.form, s.target, s.value = formWith, p.node(formTuple, "", targets...), p.node(formTuple, "", values...)
	s.body, _ = p.block("endwith")
}

func (p *parser) callTag(s *statement) {
	if p.sees("(") {
		p.signature(s)
	}

	if s.form, s.value = formCallBlock, p.expression(); s.value.form != formCall {
		failAt(s.line, "expected a call")
	}
	s.body, _ = p.block("endcall")
}

func (p *parser) unsupportedTag(s *statement, tag string) {
	s.form, s.name = formUnsupported, "the tag "+tag
	skipToEnd := func() {
		for !p.sees("%}") && p.peek().kind != tokenEnd {
			p.next()
		}
	}

	skipToEnd()
	if tag == "block" || tag == "autoescape" {
		p.block("end" + tag)
		skipToEnd()
	}
}

func (p *parser) signature(s *statement) {
	for p.expect("("); !p.accept(")"); {
		if len(s.parameters) > 0 {
			p.expect(",")
		}

		name := p.name()
		if slices.Contains(s.parameters, name) {
			failAt(s.line, "two parameters are named %s", name)
		}
		s.parameters = append(s.parameters, name)

		if p.accept("=") {
			s.defaults = append(s.defaults, p.expression())
		} else if len(s.defaults) > 0 {
			failAt(s.line, "the parameter %s needs a default, as one before it has one", name)
		}
	}
}

// target reads what is assigned to.
func (p *parser) target(item func() *expression) *expression {
	return p.tuple(func() *expression {
		bracketed, e := p.sees("("), item()
		if !isTarget(e, bracketed) {
			failAt(p.peek().line, "only names can be assigned to")
		}

		return e
	})
}

func isTarget(e *expression, bracketed bool) bool {
	if e.form == formTuple {
		return !slices.ContainsFunc(e.operands, func(item *expression) bool { return !isTarget(item, true) })
	}

	return e.form == formName || e.form == formAttribute && !bracketed
}

// dottedName reads the name of a filter or a test.
func (p *parser) dottedName() string {
	parts := []string{p.name()}
	for p.accept(".") {
		parts = append(parts, p.name())
	}

	return strings.Join(parts, ".")
}
