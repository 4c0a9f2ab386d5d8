package specs

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// Module is what [JSONSchema] needs to know of one.
type Module struct {
	Name    string
	Summary string

	// Options points to the struct that declares the module's options and holds their defaults.
	Options any
}

// schema is a JSON Schema. Keys are written in sorted order, so equal modules give equal bytes.
type schema = map[string]any

// JSONSchema returns a schema of specs that use the given modules, for editors to complete and check them with. It is
// in draft 7, which editors know best. Only [Parse] and [Step.Decode] have the last word: an editor cannot see the
// value of a param, and types YAML's scalars before the schema gets them.
func JSONSchema(modules []Module) ([]byte, error) {
	definitions := schema{
		"param":  schema{"type": "string", "pattern": `\$\{(?:` + paramNamePattern + `|window\.[^{}]+)\}`},
		"scalar": schema{"type": scalarTypes()},

		// An editor takes 10_000 for text.
		"digits": schema{"type": "string", "pattern": number.String()},
	}

	step, err := stepSchema(modules, definitions)
	if err != nil {
		return nil, err
	}

	root, err := optionsSchema(newSpecKeys())
	if err != nil {
		return nil, err
	}

	maps.Copy(root, schema{
		"$schema":     "http://json-schema.org/draft-07/schema#",
		"title":       "Rowmill spec",
		"definitions": definitions,
	})
	maps.Copy(property(root, "steps"), schema{"type": "array", "minItems": 1, "items": step})
	maps.Copy(property(root, "params"), schema{
		"type":                 []string{"object", "null"},
		"propertyNames":        schema{"pattern": paramName.String()},
		"additionalProperties": schema{"type": append(scalarTypes(), "null")},
	})

	var out bytes.Buffer

	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")

	if err := encoder.Encode(root); err != nil {
		return nil, fmt.Errorf("write the schema: %w", err)
	}

	return out.Bytes(), nil
}

// stepSchema returns the schema of a step, and adds those of the modules' options to definitions.
func stepSchema(modules []Module, definitions schema) (schema, error) {
	step, err := optionsSchema(newStepKeys())
	if err != nil {
		return nil, err
	}

	var names, cases []schema

	for _, module := range modules {
		with, err := optionsSchema(module.Options)
		if err != nil {
			return nil, fmt.Errorf("module %q: %w", module.Name, err)
		}

		then := schema{"properties": schema{"with": ref("with." + module.Name)}}
		if with["required"] != nil {
			then["required"] = []string{"with"}
		} else {
			orNull(with)
		}

		with["description"] = module.Summary
		definitions["with."+module.Name] = with

		names = append(names, schema{"const": module.Name, "description": module.Summary})
		cases = append(cases, schema{
			"if":   schema{"properties": schema{"uses": schema{"const": module.Name}}, "required": []string{"uses"}},
			"then": then,
		})
	}

	uses := property(step, "uses")
	delete(uses, "type")
	uses["anyOf"] = append(names, ref("param"))

	if len(cases) > 0 {
		step["allOf"] = cases
	}

	return step, nil
}

func optionsSchema(options any) (schema, error) {
	v, f, err := formOfOptions(options)
	if err != nil {
		return nil, err
	}

	return f.schema(v), nil
}

// schema returns the schema of a value whose defaults v holds.
func (f *form) schema(v reflect.Value) schema {
	switch f.kind {
	case rawForm:
		return schema{}
	case pointerForm:
		return f.elem.schema(f.inner(v))
	case structForm:
		return f.structSchema(v)
	case switchForm:
		return anyOf(schema{"type": "boolean"}, f.elem.schema(f.inner(v)), ref("param"))
	case listForm:
		item := f.elem.schema(f.inner(v))
		return anyOf(schema{"type": "array", "items": item}, item)
	case mapForm:
		return schema{"type": "object", "additionalProperties": f.elem.schema(f.inner(v))}
	case jsonForm:
		return schema{"type": "object"}
	case columnsForm:
		return schema{
			"type":                 append(scalarTypes(), "array", "object"),
			"items":                ref("scalar"),
			"additionalProperties": ref("scalar"),
		}
	default:
		return f.scalarSchema()
	}
}

func (f *form) structSchema(v reflect.Value) schema {
	properties := schema{}
	s := schema{"type": "object", "properties": properties, "additionalProperties": false}

	var required []string

	for _, member := range f.fields {
		value := v.FieldByIndex(member.index)
		option := member.schema(value)
		properties[member.name] = option

		if member.doc != "" {
			option["description"] = member.doc
		}

		if written := member.defaultOf(value); written != nil {
			option["default"] = written
		}

		if member.required {
			required = append(required, member.name)
			s["required"] = required
		} else {
			orNull(option)
		}
	}

	return s
}

func (f *form) scalarSchema() schema {
	switch lim := f.limits; {
	case f.kind == boolForm:
		return anyOf(schema{"type": "boolean"}, ref("param"))
	case f.kind == intForm:
		return lim.numberSchema("integer")
	case f.kind == floatForm:
		return lim.numberSchema("number")
	case f.kind == durationForm:
		return anyOf(schema{"type": "string", "pattern": durationPattern}, ref("param"))
	case lim.enum != nil:
		return anyOf(schema{"enum": lim.enum}, ref("param"))
	case lim.matcher != nil:
		return anyOf(schema{"type": scalarTypes(), "pattern": lim.matcher.String()}, ref("param"))
	default:
		return schema{"type": scalarTypes()}
	}
}

func (lim limits) numberSchema(jsonType string) schema {
	s := schema{"type": jsonType}

	if lim.min != nil {
		s["minimum"] = *lim.min
	}

	if lim.max != nil {
		s["maximum"] = *lim.max
	}

	return anyOf(s, ref("digits"), ref("param"))
}

// scalarTypes are the types that an editor may give to what a spec reads as text.
func scalarTypes() []string {
	return []string{"string", "number", "boolean"}
}

// orNull makes s accept null too.
func orNull(s schema) {
	if choices, ok := s["anyOf"].([]schema); ok {
		s["anyOf"] = append(choices, schema{"type": "null"})
	}

	switch types := s["type"].(type) {
	case string:
		s["type"] = []string{types, "null"}
	case []string:
		s["type"] = slices.Concat(types, []string{"null"})
	}
}

func anyOf(choices ...schema) schema {
	return schema{"anyOf": choices}
}

func ref(definition string) schema {
	return schema{"$ref": "#/definitions/" + definition}
}

func property(s schema, name string) schema {
	return s["properties"].(schema)[name].(schema)
}
