package specs

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type formKind int

const (
	textForm formKind = iota
	boolForm
	intForm
	floatForm
	sizeForm
	durationForm
	exprForm
	columnForm
	stepForm
	columnsForm
	jsonForm
	switchForm
	structForm
	listForm
	mapForm
	pointerForm

	// rawForm is a part of the spec that its own code reads, such as a step's with block.
	rawForm
)

// form is what a Go type and its tags accept. Decoding, the reference and the JSON Schema all start from it.
type form struct {
	kind   formKind
	elem   *form   // of a list, a map or a pointer; a switch's options
	fields []field // of a struct
	limits limits  // of a scalar
}

// field is one option of a struct.
type field struct {
	*form

	name     string
	doc      string
	required bool
	index    []int
}

// limits narrow the values of a scalar.
type limits struct {
	enum     []string
	pattern  string
	matcher  *regexp.Regexp
	min, max *float64
}

// switcher is any [Switch].
type switcher interface{ switchType() reflect.Type }

func (Switch[T]) switchType() reflect.Type { return reflect.TypeFor[Switch[T]]() }

// The fields of a [Switch].
const (
	switchOn = iota
	switchOptions
)

// formOfOptions returns the struct that options points to, and its form.
func formOfOptions(options any) (reflect.Value, *form, error) {
	v := reflect.ValueOf(options)
	if v.Kind() != reflect.Pointer || v.Elem().Kind() != reflect.Struct {
		return v, nil, fmt.Errorf("options must be a pointer to a struct, not %T", options)
	}

	fields, err := fieldsOf(v.Elem().Type(), nil)

	return v.Elem(), &form{kind: structForm, fields: fields}, err
}

// formOf returns the form of t, which stands inside the given struct types.
func formOf(t reflect.Type, lim limits, inside []reflect.Type) (*form, error) {
	kind, ok := kindOf(t)
	if !ok || slices.Contains(inside, t) {
		return nil, fmt.Errorf("an option cannot be of type %s", t)
	}

	var err error

	f := &form{kind: kind}

	switch kind {
	case listForm, mapForm, pointerForm:
		if t.Elem() == reflect.TypeFor[JSON]() {
			return nil, fmt.Errorf("an option cannot be of type %s", t)
		}

		f.elem, err = formOf(t.Elem(), lim, append(inside, t))

		return f, err
	case switchForm:
		f.elem = &form{kind: structForm}
		f.elem.fields, err = fieldsOf(t.Field(switchOptions).Type, inside)
	case structForm:
		f.fields, err = fieldsOf(t, inside)
	default:
		f.limits = lim
	}

	return f, errors.Join(err, lim.suit(kind))
}

func kindOf(t reflect.Type) (formKind, bool) {
	switch t {
	case reflect.TypeFor[Expr]():
		return exprForm, true
	case reflect.TypeFor[Column]():
		return columnForm, true
	case reflect.TypeFor[StepRef]():
		return stepForm, true
	case reflect.TypeFor[Columns]():
		return columnsForm, true
	case reflect.TypeFor[Size]():
		return sizeForm, true
	case reflect.TypeFor[Duration]():
		return durationForm, true
	case reflect.TypeFor[JSON]():
		return jsonForm, true
	case reflect.TypeFor[*node]():
		return rawForm, true
	}

	switch t.Kind() {
	case reflect.String:
		return textForm, true
	case reflect.Bool:
		return boolForm, true
	case reflect.Int, reflect.Int64:
		return intForm, true
	case reflect.Float64:
		return floatForm, true
	case reflect.Slice:
		return listForm, true
	case reflect.Map:
		return mapForm, t.Key().Kind() == reflect.String
	case reflect.Pointer:
		return pointerForm, true
	case reflect.Struct:
		// A struct that embeds a Switch has the method too.
		if s, ok := reflect.Zero(t).Interface().(switcher); ok && s.switchType() == t {
			return switchForm, true
		}

		return structForm, true
	default:
		return 0, false
	}
}

func fieldsOf(t reflect.Type, inside []reflect.Type) ([]field, error) {
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("%s is not a struct of options", t)
	}

	var fields []field

	for member := range t.Fields() {
		found, err := fieldsIn(member, append(inside, t))
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", member.Name, err)
		}

		for _, f := range found {
			if slices.Contains(namesOf(fields), f.name) {
				return nil, fmt.Errorf("two options are named %q", f.name)
			}

			f.index = slices.Concat(member.Index, f.index)
			fields = append(fields, f)
		}
	}

	return fields, nil
}

// fieldsIn returns the options that a member of a struct declares: one if it is tagged, all of its own if it is an
// embedded struct, and otherwise none.
func fieldsIn(member reflect.StructField, inside []reflect.Type) ([]field, error) {
	tag, tagged := member.Tag.Lookup("spec")
	name, required := strings.CutSuffix(tag, ",required")

	switch {
	case !tagged && member.Anonymous:
		return fieldsOf(member.Type, inside)
	case !tagged:
		return nil, nil
	case !member.IsExported():
		return nil, errors.New("an option must be exported")
	case name == "" || strings.Contains(name, ","):
		return nil, fmt.Errorf("the spec tag is NAME or NAME,required, not %q", tag)
	case member.Type == reflect.TypeFor[JSON]() && readingOf(name) == plain:
		return nil, fmt.Errorf("the name of a JSON option must be %s or end in %s, and %q does not",
			schemaOption, argsSuffix, name)
	}

	lim, err := limitsOf(member.Tag)
	if err != nil {
		return nil, err
	}

	f, err := formOf(member.Type, lim, inside)

	return []field{{form: f, name: name, doc: member.Tag.Get("doc"), required: required}}, err
}

func namesOf(fields []field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.name
	}

	return names
}

func limitsOf(tag reflect.StructTag) (limits, error) {
	var (
		lim                      = limits{pattern: tag.Get("pattern")}
		badMin, badMax, badMatch error
	)

	if enum := tag.Get("enum"); enum != "" {
		lim.enum = strings.Split(enum, ",")
	}

	if lim.pattern != "" {
		lim.matcher, badMatch = regexp.Compile(`^(?:` + lim.pattern + `)$`)
	}

	lim.min, badMin = boundOf(tag.Get("min"))
	lim.max, badMax = boundOf(tag.Get("max"))

	return lim, errors.Join(badMin, badMax, badMatch)
}

func boundOf(tag string) (*float64, error) {
	if tag == "" {
		return nil, nil
	}

	bound, err := strconv.ParseFloat(tag, 64)

	return &bound, err
}

// suit returns an error if the limits would have no effect on that kind of value.
func (lim limits) suit(kind formKind) error {
	switch {
	case (lim.min != nil || lim.max != nil) && kind != intForm && kind != floatForm:
		return errors.New("min and max are for numbers")
	case (lim.enum != nil || lim.matcher != nil) && kind != textForm && kind != columnForm && kind != stepForm:
		return errors.New("enum and pattern are for text")
	default:
		return nil
	}
}
