package compat

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"
)

// The keywords of JSON Schema, by what their values are.
var (
	holdOne = strings.Fields(`additionalProperties unevaluatedProperties propertyNames items unevaluatedItems contains
		not if then else`)
	holdList  = strings.Fields(`allOf anyOf oneOf prefixItems`)
	holdMap   = strings.Fields(`properties patternProperties dependentSchemas $defs definitions`)
	holdCount = strings.Fields(`minLength maxLength minItems maxItems minProperties maxProperties
		minContains maxContains`)
	holdValues = strings.Fields(`$id $anchor $ref type enum const default format pattern required dependentRequired
		uniqueItems minimum maximum exclusiveMinimum exclusiveMaximum multipleOf`)
	remarks = strings.Fields(`$schema $comment $dynamicAnchor $recursiveAnchor title description markdownDescription
		enumDescriptions examples example deprecated readOnly writeOnly contentEncoding contentMediaType contentSchema
		discriminator externalDocs propertyOrdering property_ordering`)
)

// rewriter turns a schema of any draft, of OpenAPI or of Gemini into one of draft 2020-12, in place.
//
// The compiler drops keywords that it does not know, though they may bind callers. They are kept as JSON in $comment.
type rewriter struct {
	refsAlone bool     // as before draft 2019-09, the keywords beside a $ref do not count
	unread    []string // references that were taken out
	formats   []string
}

func (r *rewriter) rewrite(value any) {
	schema, ok := value.(object)
	if !ok {
		return
	}

	maps.DeleteFunc(schema, func(key string, value any) bool {
		return slices.Contains(remarks, key) || strings.HasPrefix(key, "x-") ||
			value == nil && key != "const" && key != "default"
	})

	r.references(schema)
	rewriteTypes(schema)
	rewriteNullable(schema)
	rewriteOldKeywords(schema)

	if format := textAt(schema, "format"); format != "" {
		r.formats = append(r.formats, format)
	}

	unknown := object{}

	for key, value := range schema {
		switch {
		case slices.Contains(holdOne, key):
			r.rewrite(value)
		case slices.Contains(holdList, key), slices.Contains(holdMap, key):
			for _, inner := range elements(value) {
				r.rewrite(inner)
			}
		case slices.Contains(holdCount, key):
			schema[key] = clamp(value)
		case !slices.Contains(holdValues, key):
			unknown[key] = value
		}
	}

	if len(unknown) > 0 {
		schema["$comment"] = string(encode(unknown))
	}
}

func (r *rewriter) references(schema object) {
	if anchor, ok := strings.CutPrefix(textAt(schema, "$id"), "#"); ok {
		delete(schema, "$id")

		if anchor != "" && anchor[0] != '/' {
			schema["$anchor"] = anchor
		}
	}

	if r.refsAlone && schema["$ref"] != nil {
		maps.DeleteFunc(schema, func(key string, _ any) bool {
			return !slices.Contains([]string{"$ref", "$defs", "definitions", "default", "nullable"}, key)
		})
	}

	for _, key := range []string{"$ref", "$dynamicRef", "$recursiveRef"} {
		if address, ok := schema[key].(string); ok && (key != "$ref" || !strings.HasPrefix(address, "#")) {
			r.unread = append(r.unread, address)
			delete(schema, key)
		}
	}
}

// typeName returns the JSON type that a name stands for, in capitals or in Python too, or "".
func typeName(name string) string {
	switch name = strings.ToLower(name); name {
	case "null", "boolean", "integer", "number", "string", "array", "object":
		return name
	default:
		return map[string]string{
			"bool": "boolean", "int": "integer", "float": "number", "str": "string",
			"list": "array", "tuple": "array", "dict": "object",
		}[name]
	}
}

func rewriteTypes(schema object) {
	if name, ok := schema["type"].(string); ok {
		schema["type"] = []any{name}
	}

	types, _ := schema["type"].([]any)
	for i, written := range types {
		switch name, _ := written.(string); {
		case written == nil: // YAML's null, without quotes
			types[i] = "null"
		case strings.EqualFold(name, "any"):
			delete(schema, "type")
		case typeName(name) != "":
			types[i] = typeName(name)
		}
	}
}

func rewriteNullable(schema object) {
	nullable, ok := schema["nullable"].(bool)
	if !ok {
		return
	}

	delete(schema, "nullable")

	if !nullable {
		return
	}

	for key, null := range (object{"type": "null", "enum": nil}) {
		if list, ok := schema[key].([]any); ok && !slices.Contains(list, null) {
			schema[key] = append(list, null)
		}
	}

	rest := object{}

	for _, key := range present(schema, []string{"$ref", "allOf", "anyOf", "oneOf", "const"}) {
		rest[key] = schema[key]
		delete(schema, key)
	}

	if len(rest) > 0 {
		schema["anyOf"] = []any{rest, object{"type": "null"}}
	}
}

func rewriteOldKeywords(schema object) {
	move := func(from, to string) {
		delete(schema, to)

		if value, ok := schema[from]; ok {
			schema[to] = value
			delete(schema, from)
		}
	}

	for flag, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if exclusive, ok := schema[flag].(bool); exclusive {
			move(bound, flag)
		} else if ok {
			delete(schema, flag)
		}
	}

	if _, tuple := schema["items"].([]any); tuple {
		move("items", "prefixItems")
		move("additionalItems", "items")
	}

	dependencies, _ := schema["dependencies"].(object)
	for _, name := range slices.Sorted(maps.Keys(dependencies)) {
		key := "dependentSchemas"
		if _, ok := dependencies[name].([]any); ok {
			key = "dependentRequired"
		}

		schema["allOf"] = append(elements(schema["allOf"]), object{key: object{name: dependencies[name]}})
		delete(schema, "dependencies")
	}
}

// clamp keeps a count within an int, which the compiler would let overflow.
func clamp(count any) any {
	if number, ok := count.(json.Number); ok {
		if size, _ := number.Float64(); size >= math.MaxInt {
			return math.MaxInt
		}
	}

	return count
}

// checkNumbers refuses a number whose exponent is too large to calculate with.
func checkNumbers(value any) error {
	if number, ok := value.(json.Number); ok {
		if _, ok := new(big.Rat).SetString(number.String()); !ok {
			return fmt.Errorf("the number %s is out of range", brief(number))
		}
	}

	for _, inner := range elements(value) {
		if err := checkNumbers(inner); err != nil {
			return err
		}
	}

	return nil
}

// elements returns what an array or an object holds.
func elements(value any) []any {
	if fields, ok := value.(object); ok {
		return slices.Collect(maps.Values(fields))
	}

	list, _ := value.([]any)

	return list
}
