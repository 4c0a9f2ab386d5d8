package jinja

import "slices"

// An expression is compiled for the use that is made of it: its value, its truth, or its text in the output.
type (
	evaluator func(*Renderer) Value
	condition func(*Renderer) bool
	emitter   func(*Renderer)
)

func always(v Value) evaluator { return func(*Renderer) Value { return v } }

func (c *compiler) values(list []*expression) []evaluator {
	values := make([]evaluator, len(list))
	for i, e := range list {
		values[i] = c.value(e)
	}

	return values
}

func (c *compiler) value(e *expression) evaluator {
	if watched := c.watchedValue(e); watched != nil {
		return watched
	}

	switch e.form {
	case formConstant:
		return always(e.value)
	case formName:
		return c.name(e.name)
	case formCaptured:
		return c.name(capturedName)
	case formList, formTuple, formDict:
		return c.collection(e)
	case formAttribute:
		return c.attribute(e)
	case formItem:
		return c.item(e)
	case formSlice:
		parts := c.values(e.operands)
		return func(r *Renderer) Value { return r.slice(parts[0](r), parts[1](r), parts[2](r), parts[3](r)) }
	case formCall:
		return c.call(e)
	case formFilter:
		return c.filter(e)
	case formSign:
		operand := c.value(e.operands[0])
		return func(r *Renderer) Value { return signed(e.name, operand(r)) }
	case formArithmetic:
		return c.arithmetic(e)
	case formConcat:
		return c.cutOff(e)
	case formAnd, formOr:
		return c.shortCircuit(e)
	case formChoice:
		return c.choice(e)
	}

	holds := c.condition(e)

	return func(r *Renderer) Value { return Bool(holds(r)) }
}

func (c *compiler) name(name string) evaluator {
	if name == "self" && c.template.strict == nil {
		return failing("the variable self is not supported")
	}

	return c.read(c.resolve(name))
}

func failing(cause string) evaluator {
	return func(*Renderer) Value { panic(failure{cause: cause}) }
}

func (c *compiler) collection(e *expression) evaluator {
	values, k := c.values(e.operands), kindList
	if e.form == formTuple {
		k = kindTuple
	}

	build := func(r *Renderer) Value {
		items := make([]Value, len(values))
		for i, value := range values {
			items[i] = value(r)
		}
		if e.form == formDict {
			return r.dictOf(items)
		}

		return sequence(k, items)
	}

	if e.form != formDict && !slices.ContainsFunc(e.operands, func(e *expression) bool { return e.form != formConstant }) {
		return always(build(nil))
	}

	return build
}

func (c *compiler) attribute(e *expression) evaluator {
	holder, name := c.value(e.operands[0]), e.name
	if field := loopField(name); field != nil {
		return func(r *Renderer) Value {
			v := holder(r)
			if v.kind() == kindLoop {
				return field(r, as[loop](v))
			}

			return r.attribute(v, name)
		}
	}
	if isDictAttribute(name) && c.template.strict == nil {
		return func(r *Renderer) Value { return r.attribute(holder(r), name) }
	}

	return func(r *Renderer) Value {
		v := holder(r)
		if v.kind() == kindDict {
			return v.lookup(name).or(undefined(name))
		}

		return r.attribute(v, name)
	}
}

func (c *compiler) item(e *expression) evaluator {
	if key := e.operands[1]; key.isText() && !isDictAttribute(key.value.text()) {
		return c.attribute(&expression{name: key.value.text(), operands: e.operands[:1]})
	}
	holder, key := c.value(e.operands[0]), c.value(e.operands[1])

	return func(r *Renderer) Value { return r.item(holder(r), key(r)) }
}

func (e *expression) isName(name string) bool { return e.form == formName && e.name == name }

func (e *expression) isSum() bool {
	return e.form == formArithmetic && (e.name == "+" || e.name == "-")
}

func (e *expression) isText() bool { return e.form == formConstant && e.value.isString() }

func (e *expression) isFilter(names ...string) bool {
	return e.form == formFilter && slices.Contains(names, e.name)
}

func (e *expression) isLength() bool { return e.isFilter("length", "count") && len(e.operands) == 1 }

// terms returns the operands of a + b + …, or else the expression itself.
func (e *expression) terms() []*expression {
	if e.form == formArithmetic && e.name == "+" {
		return append(e.operands[0].terms(), e.operands[1])
	}

	return []*expression{e}
}

func (c *compiler) arithmetic(e *expression) evaluator {
	if terms := e.terms(); len(terms) > 2 {
		sum := c.sum(terms)

		return func(r *Renderer) Value {
			mark := r.out.len()
			if v := sum(r); v.tag != kindAbsent {
				return v
			}

			return r.cut(mark)
		}
	}

	left, right, operator := c.value(e.operands[0]), c.value(e.operands[1]), e.name

	return func(r *Renderer) Value { return r.calculate(operator, left(r), right(r)) }
}

// sum compiles a + b + …. While the terms are plain strings it writes them out, and if all are, its value is absent.
func (c *compiler) sum(terms []*expression) evaluator {
	values := c.values(terms)

	return func(r *Renderer) Value {
		mark := r.out.len()
		for i, value := range values {
			total := value(r)
			if total.isPlainString() {
				r.out.string(total)
				continue
			}

			if i > 0 {
				total = r.calculate("+", r.cut(mark), total)
			}
			for _, value := range values[i+1:] {
				total = r.calculate("+", total, value(r))
			}

			return total
		}

		return Value{tag: kindAbsent}
	}
}

func (c *compiler) shortCircuit(e *expression) evaluator {
	left, right, decisive := c.value(e.operands[0]), c.value(e.operands[1]), e.form == formOr

	return func(r *Renderer) Value {
		if v := left(r); v.truth() == decisive {
			return v
		}

		return right(r)
	}
}

func (c *compiler) choice(e *expression) evaluator {
	defer c.keepPlace()()
	c.lenient = true
	then, holds, otherwise := c.value(e.operands[0]), c.condition(e.operands[1]), c.value(e.operands[2])
	if last := e.operands[2]; c.template.strict != nil && last.form == formConstant && last.value.tag == kindUndefined {
		otherwise = always(undefined(noElse))
	}

	return func(r *Renderer) Value {
		if holds(r) {
			return then(r)
		}

		return otherwise(r)
	}
}

// cutOff compiles an expression whose value is the text that it prints.
func (c *compiler) cutOff(e *expression) evaluator {
	defer c.keepPlace()()
	c.captured = true
	emit := c.emitter(e)

	return func(r *Renderer) Value {
		mark := r.out.len()
		emit(r)

		return r.cut(mark)
	}
}

func (c *compiler) emitter(e *expression) emitter {
	switch {
	case e.isText():
		text := e.value.text()
		return func(r *Renderer) { r.out.own(text) }
	case c.deservesTrace(e):
		return c.tracedEmitter(e)
	case e.form == formConcat:
		return c.concatEmitter(e)
	case e.isFilter("tojson"):
		return discarding(c.apply(e, jsonWriter()))
	case e.form == formCall && e.operands[0].form == formName:
		return c.callEmitter(e.operands[0], c.arguments(e))
	case len(e.terms()) > 1:
		return printing(c.sum(e.terms()))
	}

	return printing(c.value(e))
}

func printing(value evaluator) emitter {
	return func(r *Renderer) {
		if v := value(r); v.tag != kindAbsent {
			r.print(v)
		}
	}
}

func discarding(value evaluator) emitter { return func(r *Renderer) { value(r) } }

func (c *compiler) concatEmitter(e *expression) emitter {
	parts := make([]emitter, len(e.operands))
	for i, operand := range e.operands {
		parts[i] = c.emitter(operand)
	}

	return func(r *Renderer) {
		for _, emit := range parts {
			emit(r)
		}
	}
}
