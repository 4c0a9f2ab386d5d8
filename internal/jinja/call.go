package jinja

import (
	"slices"
	"strings"
)

// The arguments of a call lie on the Renderer's stack, so that whoever keeps them must clone them.
type arguments struct {
	values   []Value // those given by position, and then those given by keyword
	keywords []Value // of the last values; they are data if ** gave them
}

// at returns an argument by position, which may be absent.
func (a arguments) at(i int) Value {
	if i < len(a.values) {
		return a.values[i]
	}

	return Value{tag: kindAbsent}
}

func (a arguments) positional() []Value { return a.values[:len(a.values)-len(a.keywords)] }

func (a arguments) named() []Value { return a.values[len(a.values)-len(a.keywords):] }

func (a arguments) keyword(name string) Value {
	for i, keyword := range a.keywords {
		if keyword.text() == name {
			return a.named()[i]
		}
	}

	return Value{tag: kindAbsent}
}

// after returns a copy without the first few positional arguments.
func (a arguments) after(count int) arguments {
	return arguments{slices.Clone(a.values[count:]), a.keywords}
}

// A builtin is a filter, a test, a method or a global function.
type builtin struct {
	name       string
	parameters []string
	required   int
	variadic   bool // it takes its arguments as they come
	byPosition bool
	refused    bool // it fails whenever it is run
	run        builtinFunc
}

type builtinFunc func(r *Renderer, subject Value, a arguments) Value

// define makes a builtin from a signature such as "old new count? /", in which ? marks an optional parameter and /
// forbids keywords. The signature * takes anything. Otherwise run gets the arguments in the order of the parameters.
func define(name, signature string, run builtinFunc) *builtin {
	b := &builtin{name: name, run: run}
	for word := range strings.FieldsSeq(signature) {
		switch parameter, optional := strings.CutSuffix(word, "?"); {
		case word == "*":
			b.variadic = true
		case word == "/":
			b.byPosition = true
		case !optional:
			b.required++
			fallthrough
		default:
			b.parameters = append(b.parameters, parameter)
		}
	}

	return b
}

// refusing makes a builtin that Jinja has and this package does not.
func refusing(what, name string) *builtin {
	b := define(name, "*", func(*Renderer, Value, arguments) Value {
		panic(failure{cause: "the " + what + " " + name + " is not supported"})
	})
	b.refused = true

	return b
}

func (b *builtin) call(r *Renderer, subject Value, a arguments) Value {
	if b.variadic || len(a.keywords) == 0 && b.required <= len(a.values) && len(a.values) <= len(b.parameters) {
		return b.run(r, subject, a)
	}

	given := a.positional()
	if len(given) > len(b.parameters) {
		fail("%s takes at most %d arguments", b.name, len(b.parameters))
	}
	for _, keyword := range a.keywords {
		if b.byPosition || !slices.Contains(b.parameters[len(given):], keyword.text()) {
			fail("%s takes no argument %s, or has it already", b.name, keyword.withheld())
		}
	}

	base := len(r.stack)
	r.stack = append(r.stack, given...)
	for i := len(given); i < len(b.parameters); i++ {
		v := a.keyword(b.parameters[i])
		if v.tag == kindAbsent && i < b.required {
			fail("%s needs the argument %s", b.name, b.parameters[i])
		}
		r.stack = append(r.stack, v)
	}

	v := b.run(r, subject, arguments{values: r.stack[base:]})
	r.stack = r.stack[:base]

	return v
}

// An argumentList pushes the arguments of a call. The caller pops them.
type argumentList func(*Renderer) arguments

func (c *compiler) arguments(e *expression) argumentList {
	values := c.values(e.operands[1:])
	if slices.Contains(e.words, "*") || slices.Contains(e.words, "**") {
		return spreading(values, e.words)
	}

	var keywords []Value
	for _, word := range e.words {
		if word != "" {
			keywords = append(keywords, own(word))
		}
	}

	return func(r *Renderer) arguments {
		base := len(r.stack)
		for _, value := range values {
			v := value(r)
			r.stack = append(r.stack, v)
		}

		return arguments{r.stack[base:], keywords}
	}
}

func spreading(values []evaluator, words []string) argumentList {
	return func(r *Renderer) arguments {
		var positional, keywords, named []Value

		for i, word := range words {
			switch v := values[i](r); word {
			case "":
				positional = append(positional, v)
			case "*":
				positional = append(positional, r.collect(v)...)
			case "**":
				keywords, named = r.spreadKeywords(v, keywords, named)
			default:
				keywords, named = append(keywords, own(word)), append(named, v)
			}
		}

		base := len(r.stack)
		r.stack = append(append(r.stack, positional...), named...)
		r.spend(len(positional))

		return arguments{r.stack[base:], keywords}
	}
}

func (r *Renderer) spreadKeywords(dict Value, keywords, named []Value) (_, _ []Value) {
	if dict.kind() != kindDict {
		fail("** needs a dict, not %s", dict.describe())
	}

	for pair := range slices.Chunk(dict.pairs(), 2) {
		if pair[0].mustText(); r.isIn(pair[0], List(keywords)) {
			fail("the argument %s is given twice", pair[0].withheld())
		}
		keywords, named = append(keywords, pair[0]), append(named, pair[1])
	}

	return keywords, named
}

func (r *Renderer) pop(a arguments) { r.stack = r.stack[:len(r.stack)-len(a.values)] }

// known stands in for a filter or test that does not exist, where Jinja lets that pass until it is reached.
func (c *compiler) known(e *expression, what string, b *builtin) *builtin {
	if c.template.strict != nil {
		c.template.strict.vet(e, what, b)
	}
	if b != nil {
		return b
	}

	cause := "there is no " + what + " named " + e.name
	if !c.lenient {
		failAt(e.line, "%s", cause)
	}

	return define(e.name, "*", func(*Renderer, Value, arguments) Value { panic(failure{cause: cause}) })
}

func (c *compiler) filter(e *expression) evaluator {
	switch {
	case e.isFilter("tojson"):
		return c.cutOff(e)
	case e.isLength():
		subject := c.value(e.operands[0])
		return func(r *Renderer) Value { return integer(r.length(subject(r))) }
	case e.isFilter("list"):
		subject, list, push := c.iterable(e.operands[0]), filterNamed(e.name), c.arguments(e)
		return func(r *Renderer) Value { return r.applyTo(subject(r), list, push) }
	}

	return c.apply(e, c.known(e, "filter", c.template.filterNamed(e.name)))
}

// apply compiles the use of a filter or a test.
func (c *compiler) apply(e *expression, b *builtin) evaluator {
	subject, push := c.value(e.operands[0]), c.arguments(e)

	return func(r *Renderer) Value { return r.applyTo(subject(r), b, push) }
}

func (r *Renderer) applyTo(subject Value, b *builtin, push argumentList) Value {
	r.spendOn(subject)
	a := push(r)
	v := b.call(r, subject, a)
	r.pop(a)

	return v
}

func (c *compiler) call(e *expression) evaluator {
	switch {
	case e.operands[0].form == formAttribute:
		return c.methodCall(e)
	case c.deservesTrace(e):
		return c.tracedCall(e)
	}
	callee, push := c.value(e.operands[0]), c.arguments(e)

	return func(r *Renderer) Value { return r.call(callee(r), push) }
}

// methodCall spares the common calls the making of a bound method.
func (c *compiler) methodCall(e *expression) evaluator {
	name := e.operands[0].name
	holder, push := c.value(e.operands[0].operands[0]), c.arguments(e)
	ofString, ofDict := stringMethod(name), dictMethod(name)

	return func(r *Renderer) Value {
		switch v := holder(r); {
		case ofString != nil && v.isString():
			return r.applyTo(v, ofString, push)
		case ofDict != nil && v.kind() == kindDict:
			return r.applyTo(v, ofDict, push)
		default:
			return r.call(r.attribute(v, name), push)
		}
	}
}

func (r *Renderer) call(callee Value, push argumentList) Value {
	r.acts++

	switch callee.kind() {
	case kindFunction:
		return r.applyTo(Value{}, as[builtin](callee), push)
	case kindMethod:
		return r.applyTo(as[method](callee).subject, as[method](callee).builtin, push)
	case kindUndefined:
		if name := callee.text(); changesCollection(name) {
			fail("cannot call %s: templates may not change lists or dicts", name)
		}
	case kindMacro:
		mark := r.out.len()
		r.runMacro(as[closure](callee), push)

		return r.cut(mark)
	}

	panic(failure{cause: "cannot call " + callee.describe()})
}

// callEmitter lets a macro write straight to the output.
func (c *compiler) callEmitter(function *expression, push argumentList) emitter {
	callee := c.value(function)

	return func(r *Renderer) {
		if v := callee(r); v.kind() == kindMacro {
			r.runMacro(as[closure](v), push)
		} else {
			r.print(r.call(v, push))
		}
	}
}
