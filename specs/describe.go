package specs

import (
	"encoding/json"
	"reflect"
)

// Option describes one option of a module, for people to read.
type Option struct {
	Name string `json:"name"`

	// Type is in words, such as "whole number" or "list of column names".
	Type string `json:"type"`

	Required bool `json:"required"`

	// Default is the value as a spec would have it, in the types that encoding/json writes. It is nil where leaving
	// the option out means nothing, or nothing more than an empty text, list or map.
	Default any `json:"default,omitempty"`

	// On a list or a map, the limits are those of each value in it.
	Enum    []string `json:"enum,omitempty"`
	Min     *float64 `json:"min,omitempty"`
	Max     *float64 `json:"max,omitempty"`
	Pattern string   `json:"pattern,omitempty"`

	Doc string `json:"doc"`

	// Options are those of a nested map, or of each map in a list.
	Options []Option `json:"options,omitempty"`
}

// Describe lists the options of the struct that options points to, in the order declared. It returns nil for a struct
// that is declared wrongly; [JSONSchema] and [Step.Decode] say why.
func Describe(options any) []Option {
	v, f, err := formOfOptions(options)
	if err != nil {
		return nil
	}

	return describeFields(f, v)
}

func describeFields(f *form, v reflect.Value) []Option {
	var options []Option

	for _, member := range f.fields {
		value := v.FieldByIndex(member.index)
		core, coreValue := member.core(value)

		options = append(options, Option{
			Name:     member.name,
			Type:     member.words(),
			Required: member.required,
			Default:  member.defaultOf(value),
			Enum:     core.limits.enum,
			Min:      core.limits.min,
			Max:      core.limits.max,
			Pattern:  core.limits.pattern,
			Doc:      member.doc,
			Options:  describeFields(core, coreValue),
		})
	}

	return options
}

// core returns the scalar or struct inside any lists, maps, pointers and switches, with the value that holds its
// defaults.
func (f *form) core(v reflect.Value) (*form, reflect.Value) {
	if f.elem == nil {
		return f, v
	}

	return f.elem.core(f.inner(v))
}

// inner returns the value that decoding f.elem starts from.
func (f *form) inner(v reflect.Value) reflect.Value {
	switch {
	case f.kind == switchForm:
		return v.Field(switchOptions)
	case f.kind == pointerForm && !v.IsNil():
		return v.Elem()
	default:
		return reflect.Zero(v.Type().Elem())
	}
}

// words names the values that the form accepts.
func (f *form) words() string {
	switch f.kind {
	case boolForm:
		return "true or false"
	case intForm:
		return "whole number"
	case floatForm:
		return "number"
	case sizeForm:
		return "size"
	case durationForm:
		return "duration"
	case exprForm:
		return "SQL"
	case columnForm:
		return "column name"
	case stepForm:
		return "step id"
	case columnsForm:
		return "list of column names, or a map from name to SQL"
	case jsonForm:
		return "map of any values"
	case switchForm:
		return "true, false or a map of options"
	case structForm:
		return "map of options"
	case listForm:
		return "list of " + f.elem.plural()
	case mapForm:
		return "map from name to " + f.elem.words()
	case pointerForm:
		return f.elem.words()
	default:
		return "text"
	}
}

func (f *form) plural() string {
	switch f.kind {
	case intForm, floatForm, sizeForm, durationForm, columnForm, stepForm:
		return f.words() + "s"
	case structForm:
		return "maps of options"
	case exprForm:
		return "SQL expressions"
	default:
		return f.words()
	}
}

// expected is words as it reads after "must be".
func (f *form) expected() string {
	switch f.kind {
	case textForm, boolForm, exprForm, switchForm:
		return f.words()
	case sizeForm:
		return "a " + sizeWords
	case durationForm:
		return "a " + durationWords
	default:
		return "a " + f.words()
	}
}

// defaultOf returns the default that is worth showing for an option whose initial value is v, or nil.
func (f field) defaultOf(v reflect.Value) any {
	// A struct's defaults are shown with its own options. A zero that the limits forbid only marks absence.
	if f.required || f.kind == structForm || v.IsZero() && f.limits.min != nil && *f.limits.min > 0 {
		return nil
	}

	return f.written(v)
}

// written returns v as a spec would have it, or nil if it is empty.
func (f *form) written(v reflect.Value) any {
	switch f.kind {
	case boolForm:
		return v.Bool()
	case intForm:
		return v.Int()
	case floatForm:
		return v.Float()
	case switchForm:
		return v.Field(switchOn).Bool()
	}

	if v.IsZero() {
		return nil
	}

	switch f.kind {
	case textForm:
		return v.String()
	case sizeForm:
		return Size(v.Int()).String()
	case durationForm:
		return Duration(v.Int()).String()
	case exprForm, columnForm, stepForm:
		return v.Field(0).String()
	case jsonForm:
		return json.RawMessage(v.Interface().(JSON).Text)
	case pointerForm:
		return f.elem.written(v.Elem())
	case columnsForm:
		return v.Interface().(Columns).written()
	case listForm:
		return f.writtenList(v)
	default:
		return f.writtenMap(v)
	}
}

func (f *form) writtenList(v reflect.Value) any {
	if v.Len() == 0 {
		return nil
	}

	list := make([]any, v.Len())
	for i := range list {
		list[i] = f.elem.written(v.Index(i))
	}

	return list
}

// writtenMap is for both maps and structs.
func (f *form) writtenMap(v reflect.Value) any {
	entries := map[string]any{}

	for _, member := range f.fields {
		if value := member.written(v.FieldByIndex(member.index)); value != nil {
			entries[member.name] = value
		}
	}

	if f.kind == mapForm {
		for key, value := range v.Seq2() {
			entries[key.String()] = f.elem.written(value)
		}
	}

	if len(entries) == 0 {
		return nil
	}

	return entries
}

func (cs Columns) written() any {
	names, exprs := []any{}, map[string]any{}

	for _, column := range cs {
		names = append(names, column.Name)
		if column.Expr.Given() {
			exprs[column.Name] = column.Expr.SQL
		}
	}

	if len(exprs) > 0 {
		return exprs
	}

	return names
}
