package typed

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/rowmill/rowmill/internal/suggest"
	"github.com/rowmill/rowmill/internal/tape"
)

// The keywords of all drafts, by what they hold, and a few notes that other tools add.
var (
	holdNamedSchemas = strings.Fields(`properties patternProperties $defs definitions dependentSchemas dependencies`)

	holdSchemas = strings.Fields(`items prefixItems additionalItems unevaluatedItems contains additionalProperties
		unevaluatedProperties propertyNames allOf anyOf oneOf not if then else contentSchema`)

	holdValues = strings.Fields(`type enum const required dependentRequired format pattern minLength maxLength minimum
		maximum exclusiveMinimum exclusiveMaximum multipleOf minItems maxItems uniqueItems minContains maxContains
		minProperties maxProperties title description default examples deprecated readOnly writeOnly contentEncoding
		contentMediaType $schema $id id $ref $anchor $dynamicRef $dynamicAnchor $recursiveRef $recursiveAnchor $comment
		$vocabulary discriminator example propertyOrdering`)
)

var typeNames = strings.Fields("string integer number boolean object array null")

// outline is what compiling loses of a schema's text.
type outline struct {
	// order has the names under each `properties`, by the JSON pointer of the schema that holds it.
	order map[string][]string

	// names has those of all properties. A log may quote them.
	names map[string]bool
}

func outlineOf(root tape.Value) (*outline, error) {
	o := &outline{order: map[string][]string{}, names: map[string]bool{}}

	return o, o.walk(root, nil)
}

// walk takes in a schema, or a list of them.
func (o *outline) walk(schema tape.Value, path []string) error {
	if schema.Kind() == tape.Array {
		for i, item := range slices.Collect(schema.Items()) {
			if err := o.walk(item, append(path, strconv.Itoa(i))); err != nil {
				return err
			}
		}
	}

	if schema.Kind() == tape.String && slices.Contains(typeNames, string(schema.Text())) &&
		!slices.Contains(path, "dependencies") {
		return fmt.Errorf("%sa type is written as in {type: %s}", at(path), schema.Text())
	}

	if schema.Kind() != tape.Object {
		return nil
	}

	for keyword, value := range schema.Members() {
		if err := o.keyword(string(keyword), value, path); err != nil {
			return err
		}
	}

	return nil
}

func (o *outline) keyword(keyword string, value tape.Value, path []string) error {
	switch {
	case keyword == "type":
		return checkType(value, append(path, keyword))
	case slices.Contains(holdSchemas, keyword):
		return o.walk(value, append(path, keyword))
	case slices.Contains(holdValues, keyword), strings.HasPrefix(keyword, "x-"):
		return nil
	case !slices.Contains(holdNamedSchemas, keyword):
		return unknownKeyword(keyword, path)
	case value.Kind() != tape.Object:
		// The compiler says what is wrong with it.
		return nil
	}

	for key, schema := range value.Members() {
		name := string(key)
		if keyword == "properties" {
			o.order[pointer(path)], o.names[name] = append(o.order[pointer(path)], name), true
		}

		if err := o.walk(schema, append(path, keyword, name)); err != nil {
			return err
		}
	}

	return nil
}

// checkType says more plainly than the compiler what is wrong with a `type`.
func checkType(value tape.Value, path []string) error {
	names := []tape.Value{value}
	if value.Kind() == tape.Array {
		names = slices.Collect(value.Items())
	}

	for _, name := range names {
		if name.Kind() == tape.Null {
			return fmt.Errorf(`%swrite the type "null" in quotes`, at(path))
		}

		if text := string(name.AppendText(nil)); !slices.Contains(typeNames, text) {
			return fmt.Errorf("%sthere is no type %q%s", at(path), text, suggest.Hint(text, typeNames))
		}
	}

	return nil
}

func unknownKeyword(keyword string, path []string) error {
	hint := "fields go under `properties`, as in {type: object, properties: {score: {type: integer}}}"

	if keyword == "nullable" {
		hint = `allow null as in {type: [string, "null"]}`
	} else if near, ok := suggest.Nearest(keyword, slices.Concat(holdNamedSchemas, holdSchemas, holdValues)); ok {
		hint = fmt.Sprintf("did you mean %q?", near)
	}

	return fmt.Errorf("%s%q is no keyword of JSON Schema; %s", at(path), keyword, hint)
}

// properties returns the names of a schema's properties, as they were written.
func (o *outline) properties(schema *jsonschema.Schema) []string {
	return o.order[pointerOf(schema)]
}

func pointerOf(schema *jsonschema.Schema) string {
	fragment, _ := url.PathUnescape(strings.TrimPrefix(schema.Location, address+"#"))

	return fragment
}

func pointer(path []string) string {
	var joined strings.Builder

	for _, step := range path {
		joined.WriteString("/" + strings.ReplaceAll(strings.ReplaceAll(step, "~", "~0"), "/", "~1"))
	}

	return joined.String()
}

// at starts a message about a place in a JSON value.
func at(path []string) string {
	if len(path) == 0 {
		return ""
	}

	return "at " + pointer(path) + ": "
}
