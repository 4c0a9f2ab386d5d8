package jinja

import (
	"slices"
	"strings"
)

type expressionForm uint8

const (
	formConstant expressionForm = iota // value
	formName                           // name
	formCaptured                       // the text of the block that a filter is applied to
	formList
	formTuple
	formDict      // keys and values by turns
	formAttribute // object; name
	formItem      // object, key
	formSlice     // object, start, stop, step
	formCall      // callee, arguments…; words
	formFilter    // subject, arguments…; name, words
	formTest      // subject, arguments…; name, words
	formNot
	formSign       // name: + or -
	formArithmetic // left, right; name: the operator
	formConcat
	formCompare // words: the operators between the operands
	formAnd
	formOr
	formChoice // then, test, otherwise
)

type expression struct {
	form     expressionForm
	line     int
	height   int
	name     string
	value    Value
	operands []*expression
	words    []string // for each argument its keyword, "" if it has none, or * or ** if it is spread
}

func constant(v Value) *expression { return &expression{value: v} }

func (p *parser) node(form expressionForm, name string, operands ...*expression) *expression {
	e := &expression{form: form, line: p.peek().line, name: name, operands: operands}
	for _, operand := range operands {
		e.height = max(e.height, operand.height+1)
	}
	if e.height > maxDepth {
		failAt(e.line, "the expression is nested too deeply")
	}

	return e
}

// tuple reads one item, or several with commas and without brackets.
func (p *parser) tuple(item func() *expression) *expression {
	items := []*expression{item()}
	if !p.sees(",") {
		return items[0]
	}

	for p.accept(",") && !p.peek().is("}}", "%}", ")") {
		items = append(items, item())
	}

	return p.node(formTuple, "", items...)
}

func (p *parser) expression() *expression {
	defer p.nest()()

	e := p.or()
	for p.accept("if") {
		test, otherwise := p.or(), constant(Value{})
		if p.accept("else") {
			otherwise = p.expression()
		}
		e = p.node(formChoice, "", e, test, otherwise)
	}

	return e
}

// chain reads operands joined by operators that bind to the left.
func (p *parser) chain(form expressionForm, operand func() *expression, operators ...string) *expression {
	e := operand()
	for p.peek().is(operators...) {
		e = p.node(form, p.next().text, e, operand())
	}

	return e
}

func (p *parser) or() *expression { return p.chain(formOr, p.and, "or") }

func (p *parser) and() *expression { return p.chain(formAnd, p.not, "and") }

func (p *parser) not() *expression {
	if !p.accept("not") {
		return p.comparison()
	}
	defer p.nest()()

	return p.node(formNot, "", p.not())
}

func (p *parser) comparison() *expression {
	var operators []string

	for operands := []*expression{p.sum()}; ; operands = append(operands, p.sum()) {
		switch {
		case p.peek().is("==", "!=", "<", "<=", ">", ">=", "in"):
			operators = append(operators, p.next().text)
		case p.accept("not", "in"):
			operators = append(operators, "not in")
		case len(operands) == 1:
			return operands[0]
		default:
			e := p.node(formCompare, "", operands...)
			e.words = operators

			return e
		}
	}
}

func (p *parser) sum() *expression { return p.chain(formArithmetic, p.concat, "+", "-") }

func (p *parser) concat() *expression {
	operands := []*expression{p.product()}
	for p.accept("~") {
		operands = append(operands, p.product())
	}
	if len(operands) == 1 {
		return operands[0]
	}

	return p.node(formConcat, "", operands...)
}

func (p *parser) product() *expression { return p.chain(formArithmetic, p.power, "*", "/", "//", "%") }

func (p *parser) power() *expression { return p.chain(formArithmetic, p.filtered, "**") }

func (p *parser) filtered() *expression {
	for e := p.signed(); ; {
		switch {
		case p.sees("|"):
			e = p.filters(e)
		case p.accept("is"):
			e = p.test(e)
		case p.sees("("):
			e = p.call(formCall, "", e)
		default:
			return e
		}
	}
}

func (p *parser) signed() *expression {
	if !p.peek().is("-", "+") {
		return p.postfix(p.primary())
	}
	defer p.nest()()

	sign, operand := p.next().text, p.signed()
	if operand.form == formConstant && operand.value.isNumber() {
		return constant(signed(sign, operand.value))
	}

	return p.node(formSign, sign, operand)
}

func (p *parser) primary() *expression {
	switch t := p.peek(); {
	case t.is("true", "True", "false", "False"):
		return constant(Bool(p.next().is("true", "True")))
	case p.accept("none") || p.accept("None"):
		return constant(None())
	case t.kind == tokenName:
		return p.node(formName, p.name())
	case t.kind == tokenNumber:
		return constant(p.next().value)
	case t.kind == tokenString:
		var text strings.Builder
		for p.peek().kind == tokenString {
			text.WriteString(p.next().text)
		}

		return constant(own(text.String()))
	case p.accept("(", ")"):
		return p.node(formTuple, "")
	case p.accept("("):
		e := p.tuple(p.expression)
		p.expect(")")

		return e
	case p.accept("["):
		return p.collection(formList, "]")
	case !p.accept("{"):
		p.unexpected("an expression")
	}

	return p.collection(formDict, "}")
}

func (p *parser) collection(form expressionForm, closing string) *expression {
	var items []*expression
	p.commaSeparated(closing, func() {
		items = append(items, p.expression())
		if form == formDict {
			p.expect(":")
			items = append(items, p.expression())
		}
	})

	return p.node(form, "", items...)
}

func (p *parser) commaSeparated(closing string, item func()) {
	for !p.accept(closing) {
		if item(); !p.sees(closing) {
			p.expect(",")
		}
	}
}

func (p *parser) postfix(e *expression) *expression {
	for {
		switch {
		case p.accept("."):
			if t := p.peek(); t.kind == tokenNumber && t.value.tag == kindInt {
				e = p.node(formItem, "", e, constant(p.next().value))
			} else {
				e = p.node(formAttribute, p.name(), e)
			}
		case p.accept("["):
			e = p.subscript(e)
			p.expect("]")
		case p.sees("("):
			e = p.call(formCall, "", e)
		default:
			return e
		}
	}
}

func (p *parser) subscript(object *expression) *expression {
	bound := func() *expression {
		if p.peek().is(":", "]") {
			return constant(None())
		}

		return p.expression()
	}
	if p.sees("]") {
		return p.node(formItem, "", object, p.node(formTuple, ""))
	}

	keys := []*expression{bound()}
	if p.accept(":") {
		stop, step := bound(), constant(None())
		if p.accept(":") {
			step = bound()
		}

		return p.node(formSlice, "", object, keys[0], stop, step)
	}

	for p.accept(",") {
		keys = append(keys, p.expression())
	}
	if len(keys) > 1 {
		return p.node(formItem, "", object, p.node(formTuple, "", keys...))
	}

	return p.node(formItem, "", object, keys[0])
}

// call reads the arguments in brackets, if there are any, of a call, a filter or a test.
func (p *parser) call(form expressionForm, name string, subject *expression) *expression {
	operands, words := []*expression{subject}, []string(nil)

	if p.accept("(") {
		p.commaSeparated(")", func() {
			words = append(words, p.keyword(words))
			operands = append(operands, p.expression())
		})
	}

	e := p.node(form, name, operands...)
	e.words = words

	return e
}

// keyword reads what stands before an argument, given what stood before the earlier ones.
func (p *parser) keyword(earlier []string) (word string) {
	switch t := p.peek(); {
	case t.is("*", "**"):
		word = p.next().text
	case t.kind == tokenName && p.tokens[1].is("="):
		word = p.name()
		p.next()
	}

	misplaced := func(before string) bool { return before == "**" || before != "" && (word == "" || word == before) }
	if slices.ContainsFunc(earlier, misplaced) {
		failAt(p.peek().line, "an argument is repeated or out of order")
	}

	return word
}

func (p *parser) filter(subject *expression) *expression {
	return p.call(formFilter, p.dottedName(), subject)
}

func (p *parser) filters(e *expression) *expression {
	for p.accept("|") {
		e = p.filter(e)
	}

	return e
}

func (p *parser) test(subject *expression) (e *expression) {
	negated, name := p.accept("not"), p.dottedName()

	switch t := p.peek(); {
	case t.is("is"):
		failAt(t.line, "tests cannot be chained")
	case t.is("[", "{") || t.kind != tokenSymbol && t.kind != tokenEnd && !t.is("else", "or", "and"):
		e = p.node(formTest, name, subject, p.postfix(p.primary()))
		e.words = []string{""}
	default:
		e = p.call(formTest, name, subject)
	}

	if negated {
		return p.node(formNot, "", e)
	}

	return e
}
