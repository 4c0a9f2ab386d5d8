package jinja

func (c *compiler) condition(e *expression) condition {
	switch e.form {
	case formNot:
		holds := c.condition(e.operands[0])
		return func(r *Renderer) bool { return !holds(r) }
	case formAnd, formOr:
		return c.junction(e)
	case formCompare:
		return c.comparison(e)
	case formTest:
		return c.test(e)
	}

	if watched := c.watchedTruth(e); watched != nil {
		return watched
	}
	value := c.value(e)

	return func(r *Renderer) bool { return value(r).truth() }
}

func (c *compiler) junction(e *expression) condition {
	left, right, decisive := c.condition(e.operands[0]), c.condition(e.operands[1]), e.form == formOr

	if mayLead := c.lastMayLead(e); mayLead != nil {
		return func(r *Renderer) bool {
			if mayLead(r) && right(r) == decisive || left(r) == decisive {
				return decisive
			}

			return right(r)
		}
	}

	return func(r *Renderer) bool {
		if left(r) == decisive {
			return decisive
		}

		return right(r)
	}
}

func (c *compiler) comparison(e *expression) condition {
	if len(e.operands) > 2 {
		return c.comparisonChain(e)
	}

	operator := e.words[0]
	if e.operands[1].isText() && (operator == "==" || operator == "!=") {
		left, text, wanted := c.value(e.operands[0]), e.operands[1].value.text(), operator == "=="

		return func(r *Renderer) bool {
			v := left(r)
			return (v.isString() && v.text() == text) == wanted
		}
	}

	if watched := c.watchedComparison(e); watched != nil {
		return watched
	}
	left, right, holds := c.value(e.operands[0]), c.value(e.operands[1]), relationNamed(operator)

	return func(r *Renderer) bool { return holds(r, left(r), right(r)) }
}

func (c *compiler) comparisonChain(e *expression) condition {
	operands, relations := c.values(e.operands), make([]relation, len(e.words))
	for i, operator := range e.words {
		relations[i] = relationNamed(operator)
	}

	return func(r *Renderer) bool {
		left := operands[0](r)
		for i, holds := range relations {
			right := operands[i+1](r)
			if !holds(r, left, right) {
				return false
			}
			left = right
		}

		return true
	}
}

func (c *compiler) test(e *expression) condition {
	if holds := propertyNamed(e.name); holds != nil && len(e.operands) == 1 {
		subject := c.value(e.operands[0])
		return func(r *Renderer) bool { return holds(subject(r)) }
	}

	value := c.apply(e, c.known(e, "test", testNamed(e.name)))

	return func(r *Renderer) bool { return value(r).truth() }
}
