package jinja

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A Use is a place where a template takes one of the caller's variables, or a part of one.
type Use struct {
	Line int

	// Path is the variable's name, and then the attributes that lead to the part. [AnyItem] stands for an item that is
	// taken by its index, by a computed key or by a loop.
	Path []string

	// Filter is the one that the part is given to, if any.
	Filter string
}

// AnyItem is a step of a [Use]'s path.
const AnyItem = "[]"

// Inputs returns, sorted, the name of every variable that the template may take from its caller.
func (t *Template) Inputs() []string { return slices.Sorted(maps.Keys(t.inputs)) }

// Uses returns those of a strict template that can be told without running it. It follows a value through loops,
// assignments and filters that pick or order items, but not into a macro.
func (t *Template) Uses() []Use { return t.strict.uses }

// aliases has the names that the template has assigned, each with the path of its value if that is known.
type aliases map[string][]string

type usesFinder struct {
	inputs map[string]int
	line   int
	uses   []Use
}

func usesOf(body []*statement, inputs map[string]int) []Use {
	f := usesFinder{inputs: inputs}
	f.statements(body, aliases{})

	return f.uses
}

func (f *usesFinder) statements(body []*statement, known aliases) {
	for _, s := range body {
		f.line = s.line
		f.statement(s, known)
	}
}

func (f *usesFinder) statement(s *statement, known aliases) {
	if s.form == formIf {
		f.branch(s, known)
		return
	}

	value := f.use(s.value, known, "")
	if s.form == formSet {
		known.assign(s.target, value)
		return
	}

	inner := maps.Clone(known)
	for _, name := range s.parameters {
		inner[name] = nil
	}

	switch s.form {
	case formFor:
		inner.assign(s.target, extended(value, AnyItem))
	case formWith:
		inner.assign(s.target, nil)
	case formSetBlock:
		known.assign(s.target, nil)
	case formMacro:
		// It runs later, when the names around it may have other values.
		known[s.name] = nil
		for name := range known {
			inner[name] = nil
		}
	}

	for _, e := range append([]*expression{s.test}, s.defaults...) {
		f.use(e, inner, "")
	}
	f.statements(s.body, inner)
	f.statements(s.otherwise, maps.Clone(known))
}

func (f *usesFinder) branch(s *statement, known aliases) {
	f.use(s.test, known, "")

	then, otherwise := maps.Clone(known), maps.Clone(known)
	f.statements(s.body, then)
	f.statements(s.otherwise, otherwise)

	maps.Copy(known, otherwise)
	maps.Copy(known, then)
	for name := range known {
		if !slices.Equal(then[name], otherwise[name]) {
			known[name] = nil
		}
	}
}

func (known aliases) assign(target *expression, path []string) {
	switch target.form {
	case formName:
		known[target.name] = path
	case formTuple:
		for _, item := range target.operands {
			known.assign(item, nil)
		}
	}
}

// use notes an expression whose value is taken as a whole, and returns its path.
func (f *usesFinder) use(e *expression, known aliases, filter string) []string {
	if e == nil {
		return nil
	}

	return f.note(f.path(e, known), filter)
}

func (f *usesFinder) note(path []string, filter string) []string {
	if path != nil {
		f.uses = append(f.uses, Use{f.line, path, filter})
	}

	return path
}

func (f *usesFinder) useAll(list []*expression, known aliases) {
	for _, e := range list {
		f.use(e, known, "")
	}
}

// path returns where an expression's value lies in the caller's variables, or nil. It notes all else that it uses.
func (f *usesFinder) path(e *expression, known aliases) []string {
	switch {
	case e.form == formName:
		if path, assigned := known[e.name]; assigned {
			return path
		}
		if _, given := f.inputs[e.name]; given {
			return []string{e.name}
		}
	case e.form == formAttribute:
		return extended(f.path(e.operands[0], known), e.name)
	case e.form == formItem && e.operands[1].isText():
		return extended(f.path(e.operands[0], known), e.operands[1].value.text())
	case e.form == formItem:
		f.useAll(e.operands[1:], known)
		return extended(f.path(e.operands[0], known), AnyItem)
	case e.form == formSlice, e.form == formOr && e.operands[1].form == formList && len(e.operands[1].operands) == 0:
		f.useAll(e.operands[1:], known)
		return f.path(e.operands[0], known)
	case e.form == formFilter:
		return f.filtered(e, known)
	case e.form == formCall && e.operands[0].form == formAttribute:
		f.useAll(slices.Concat(e.operands[0].operands, e.operands[1:]), known)
	default:
		f.useAll(e.operands, known)
	}

	return nil
}

func (f *usesFinder) filtered(e *expression, known aliases) []string {
	subject := f.use(e.operands[0], known, e.name)
	f.useAll(e.operands[1:], known)

	at := 1 + slices.Index(e.words, "attribute")
	if e.isFilter("selectattr", "rejectattr") {
		at = 1
	}

	if 0 < at && at < len(e.operands) && e.operands[at].isText() {
		for attribute := range strings.SplitSeq(e.operands[at].value.text(), ",") {
			f.note(attributePath(extended(subject, AnyItem), attribute), "")
		}
	}

	switch {
	case e.isFilter("list", "reverse", "sort", "unique", "select", "reject", "selectattr", "rejectattr"):
		return subject
	case e.isFilter("first", "last", "min", "max"):
		return extended(subject, AnyItem)
	}

	return nil
}

// attributePath follows an attribute argument, as getter does.
func attributePath(path []string, attribute string) []string {
	for step := range strings.SplitSeq(attribute, ".") {
		if _, err := strconv.ParseUint(step, 10, 62); err == nil {
			step = AnyItem
		}
		path = extended(path, step)
	}

	return path
}

func extended(path []string, step string) []string {
	if path == nil {
		return nil
	}

	return append(slices.Clip(path), step)
}
