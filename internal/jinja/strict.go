package jinja

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/rowmill/rowmill/internal/suggest"
)

// noElse names what "a if b" gives when b is false. It is the one undefined value that is meant to print as nothing.
const noElse = "result of an if without an else"

// strictness is what a template of the strict dialect has beside the others.
type strictness struct {
	filters map[string]*builtin
	uses    []Use

	// mentioned has the names of the filters that it applies, and what it asks map to apply.
	mentioned []string
}

// A Filter is one of the caller's own. It is never given a subject that is missing.
type Filter struct {
	Name string

	// Signature lists the parameters, the optional ones with a question mark, as in "width first?".
	Signature string

	// Run returns text of the caller's. Its error must not quote a value.
	Run func(subject Operand, arguments []Operand) (string, error)
}

// A MissingError says that a strict template had to have a value, and found a Null, none or nothing.
type MissingError struct {
	Line int

	// Name is that of the Null, or else of what was looked for. It may be empty.
	Name string
	Null bool
}

func (e *MissingError) Error() string {
	state := "undefined"
	if e.Null {
		state = "null"
	}

	return fmt.Sprintf("line %d needs %s, which is %s", e.Line, cmp.Or(e.Name, "a value"), state)
}

// ParseStrict is like Parse, with these differences:
//
//   - To print, count or loop over what is none or undefined is a [*MissingError].
//   - Lists and dicts print as JSON, and dict.items is an item unless it is called.
//   - A filter, test or tag that could only fail is refused at once, wherever it stands.
func ParseStrict(name, source string, filters ...Filter) (_ *Template, err error) {
	defer func() { err = asError(recover(), name, 1) }()

	strict, body := &strictness{filters: map[string]*builtin{}}, parse(lex(source))
	for _, filter := range filters {
		strict.filters[filter.Name] = filter.builtin()
	}

	t := compile(name, body, strict)
	strict.uses = usesOf(body, t.inputs)

	return t, nil
}

// Null returns a None that stands for data which is missing, under a name that must not be empty. Its attributes and
// items are itself, the filter default replaces it, and whatever fails for it is a [*MissingError].
func Null(name string) Value {
	v := undefined(name)
	v.tag = kindNone

	return v
}

func (v Value) isNull() bool { return v.tag == kindNone && v.n > 0 }

func (v Value) refuseNull() {
	if v.isNull() {
		panic(&MissingError{Name: v.text(), Null: true})
	}
}

// require fails a strict template for a value that is missing.
func (r *Renderer) require(v Value) {
	if r.template.strict != nil && (v.tag == kindNone || v.tag == kindUndefined) && v.text() != noElse {
		panic(&MissingError{Name: v.text(), Null: v.tag == kindNone})
	}
}

func (r *Renderer) printStrictly(v Value) {
	switch r.require(v); {
	case v.isSequence() || v.kind() == kindDict:
		r.writeJSON(v, &jsonStyle{comma: own(", "), colon: own(": ")}, 0)
	case v.tag != kindUndefined:
		r.repr(v, 0)
	}
}

func (t *Template) filterNamed(name string) *builtin {
	if t.strict != nil && t.strict.filters[name] != nil {
		return t.strict.filters[name]
	}

	return filterNamed(name)
}

// Mentions reports whether a strict template names a [Filter].
func (t *Template) Mentions(filter string) bool { return slices.Contains(t.strict.mentioned, filter) }

// vet notes a name, and refuses the use of a filter or a test that no value could pass.
func (s *strictness) vet(e *expression, what string, b *builtin) {
	s.mentioned = append(s.mentioned, e.name)
	if e.isFilter("map") && len(e.operands) > 1 && e.operands[1].isText() && e.words[0] == "" {
		s.mentioned = append(s.mentioned, e.operands[1].value.text())
	}

	switch {
	case b == nil:
		if near, ok := suggest.Nearest(e.name, slices.Sorted(maps.Keys(s.filters))); ok {
			failAt(e.line, "there is no %s named %s; did you mean %q?", what, e.name, near)
		}
		failAt(e.line, "there is no %s named %s", what, e.name)
	case b.refused:
		failAt(e.line, "the %s %s is not supported", what, e.name)
	case b.variadic || slices.Contains(e.words, "*") || slices.Contains(e.words, "**"):
		return
	case len(e.operands)-1 > len(b.parameters):
		failAt(e.line, "%s takes at most %d arguments", b.name, len(b.parameters))
	}

	for _, word := range e.words {
		if word != "" && !slices.Contains(b.parameters, word) {
			failAt(e.line, "%s takes no argument %s%s", b.name, word, suggest.Hint(word, b.parameters))
		}
	}
}

func (f Filter) builtin() *builtin {
	const callers Origin = 1

	var b *builtin
	b = define(f.Name, f.Signature, func(r *Renderer, v Value, a arguments) Value {
		r.require(v)

		operands := make([]Operand, len(b.parameters))
		for i := range operands {
			operands[i] = Operand{r, a.at(i)}
		}

		text, err := f.Run(Operand{r, v}, operands)
		if err != nil {
			fail("%s: %v", f.Name, err)
		}
		r.spend(len(text) / bytesPerStep)

		return String(text, callers)
	})

	return b
}

// An Operand is a value as a [Filter] sees it while it runs.
type Operand struct {
	r *Renderer
	v Value
}

// Given reports whether there is a value, and one other than none.
func (o Operand) Given() bool { return o.v.kind() > kindNone }

// Truth reports whether an if would take the value for true.
func (o Operand) Truth() bool { return o.v.truth() }

// Int returns the value if it is an integer.
func (o Operand) Int() (int, bool) { return int(o.v.n), o.v.tag == kindInt }

// Text returns the value as it prints, or "" if none is given.
func (o Operand) Text() string {
	if !o.Given() {
		return ""
	}

	return o.r.str(o.v).text()
}

// Field returns a dict's item, which is not given if there is none.
func (o Operand) Field(name string) Operand {
	if o.v.kind() != kindDict {
		return Operand{r: o.r}
	}

	return Operand{o.r, o.v.lookup(name)}
}

// Items returns those of a list or a generator.
func (o Operand) Items() ([]Operand, bool) {
	if !o.v.isSequence() && o.v.kind() != kindGenerator {
		return nil, false
	}

	var items []Operand
	for _, item := range o.r.collect(o.v) {
		items = append(items, Operand{o.r, item})
	}

	return items, true
}
