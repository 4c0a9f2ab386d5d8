package jinja

import "slices"

// propertyNamed returns a test that asks only about a value's type, or nil.
func propertyNamed(name string) func(Value) bool {
	kinds := func(list ...kind) func(Value) bool {
		var set uint32
		for _, k := range list {
			set |= 1 << k
		}

		return func(v Value) bool { return set>>v.kind()&1 != 0 }
	}
	sequences := []kind{kindUndefined, kindString, kindList, kindTuple, kindRange, kindDict}

	switch name {
	case "defined":
		return func(v Value) bool { return v.tag != kindUndefined }
	case "undefined":
		return kinds(kindUndefined)
	case "none":
		return kinds(kindNone)
	case "boolean":
		return kinds(kindBool)
	case "true", "false":
		return func(v Value) bool { return v.tag == kindBool && v.truth() == (name == "true") }
	case "integer":
		return kinds(kindInt, kindBigInt)
	case "float":
		return kinds(kindFloat)
	case "number":
		return Value.isNumber
	case "string":
		return Value.isString
	case "escaped":
		return func(v Value) bool { return v.tag&markup != 0 }
	case "mapping":
		return kinds(kindDict)
	case "sequence":
		return kinds(sequences...)
	case "iterable":
		return kinds(slices.Concat(sequences, []kind{kindKeys, kindValues, kindItems, kindGenerator, kindLoop})...)
	case "callable":
		return kinds(kindUndefined, kindLoop, kindMacro, kindFunction, kindMethod)
	}

	return nil
}

// testNamed returns nil if Jinja has no such test.
func testNamed(name string) *builtin {
	test := func(signature string, holds relation) *builtin {
		return define(name, signature, func(r *Renderer, v Value, a arguments) Value { return Bool(holds(r, v, a.at(0))) })
	}
	leaves := func(r *Renderer, v, divisor Value, remainder int64) bool {
		return r.equal(r.calculate("%", v, divisor), Int(remainder))
	}

	if holds := propertyNamed(name); holds != nil {
		return test("", func(_ *Renderer, v, _ Value) bool { return holds(v) })
	}

	switch name {
	case "odd":
		return test("", func(r *Renderer, v, _ Value) bool { return leaves(r, v, Int(2), 1) })
	case "even":
		return test("", func(r *Renderer, v, _ Value) bool { return leaves(r, v, Int(2), 0) })
	case "divisibleby":
		return test("num", func(r *Renderer, v, divisor Value) bool { return leaves(r, v, divisor, 0) })
	case "lower", "upper":
		return test("", func(r *Renderer, v, _ Value) bool { return isAll("is"+name, r.str(v).text()) })
	case "filter":
		return test("", func(_ *Renderer, v, _ Value) bool { return filterNamed(v.mustText()) != nil })
	case "test":
		return test("", func(_ *Renderer, v, _ Value) bool { return testNamed(v.mustText()) != nil })
	case "sameas":
		return test("other", isSameObject)
	case "in":
		return test("seq", (*Renderer).isIn)
	}

	if holds := relationNamed(name); holds != nil && name != "not in" {
		return test("other /", holds)
	}

	return nil
}

// isSameObject is Python's is, where that does not depend on how the interpreter shares objects.
func isSameObject(r *Renderer, a, b Value) bool {
	switch {
	case a.kind() != b.kind() || !r.equalItems(a, b, 0):
		return false
	case a.tag == kindNone || a.tag == kindBool || a.tag == kindInt && -5 <= a.n && a.n <= 256:
		return true
	case a.kind() < kindNamespace:
		unsupported("sameas between %s and an equal one", a.describe())
	}

	return true
}
