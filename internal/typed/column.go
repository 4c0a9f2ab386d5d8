package typed

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/suggest"
)

// maxColumns bounds the parts of a type, which references can double at each level.
const maxColumns = 10_000

// column is how the values of a schema are held.
type column struct {
	dataType arrow.DataType

	// asJSON marks a string that holds any value, as JSON.
	asJSON bool

	// noNull marks a struct whose schema has properties but no `type`. Null would meet it, without what is required.
	noNull bool

	// parts has a struct's fields, or a list's item.
	parts []*column
}

func jsonColumn() *column { return &column{dataType: arrow.BinaryTypes.String, asJSON: true} }

// mapper finds the columns of schemas.
type mapper struct {
	outline *outline
	open    []*jsonschema.Schema
	count   int
}

func (m *mapper) columnOf(schema *jsonschema.Schema) (*column, error) {
	if schema == nil || slices.Contains(m.open, schema) {
		return jsonColumn(), nil
	}

	if m.count++; m.count > maxColumns {
		return nil, fmt.Errorf("it has more than %d fields in all; ask for less in one answer", maxColumns)
	}

	m.open = append(m.open, schema)
	defer func() { m.open = m.open[:len(m.open)-1] }()

	switch soleType(schema) {
	case "boolean":
		return &column{dataType: arrow.FixedWidthTypes.Boolean}, nil
	case "integer":
		return &column{dataType: arrow.PrimitiveTypes.Int64}, nil
	case "number":
		return &column{dataType: arrow.PrimitiveTypes.Float64}, nil
	case "string":
		return &column{dataType: arrow.BinaryTypes.String}, nil
	case "array":
		return m.listOf(schema)
	case "object":
		return m.structOf(schema)
	default:
		return m.commonTo(schema)
	}
}

// soleType returns the one type, beside null, that a schema itself gives its values, or else "".
func soleType(schema *jsonschema.Schema) string {
	var types []string

	switch {
	case schema.Types != nil:
		types = schema.Types.ToStrings()
	case schema.Const != nil:
		types = []string{typeOf(*schema.Const)}
	case schema.Enum != nil:
		for _, value := range schema.Enum.Values {
			types = append(types, typeOf(value))
		}
	case schema.Properties != nil:
		return "object"
	}

	slices.Sort(types)

	switch types = slices.DeleteFunc(slices.Compact(types), func(t string) bool { return t == "null" }); {
	case len(types) == 1:
		return types[0]
	case slices.Equal(types, []string{"integer", "number"}):
		return "number"
	default:
		return ""
	}
}

func typeOf(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case bool:
		return "boolean"
	case string:
		return "string"
	case json.Number:
		if _, err := value.Int64(); err == nil {
			return "integer"
		}

		return "number"
	default:
		return "nested"
	}
}

// alternatives returns schemas of which every value but null meets one.
func alternatives(schema *jsonschema.Schema) []*jsonschema.Schema {
	switch {
	case len(combined(schema)) == 1:
		return combined(schema)
	case len(combined(schema)) > max(len(schema.AnyOf), len(schema.OneOf)):
		return nil
	}

	return slices.DeleteFunc(combined(schema), func(s *jsonschema.Schema) bool {
		return s.Types != nil && slices.Equal(s.Types.ToStrings(), []string{"null"})
	})
}

// combined returns the other schemas that a schema applies to the same value.
func combined(schema *jsonschema.Schema) []*jsonschema.Schema {
	all := slices.Concat(schema.AllOf, schema.AnyOf, schema.OneOf, []*jsonschema.Schema{schema.Ref})

	return slices.DeleteFunc(all, func(s *jsonschema.Schema) bool { return s == nil })
}

// commonTo returns the column that holds the values of all a schema's alternatives.
func (m *mapper) commonTo(of *jsonschema.Schema) (*column, error) {
	common := jsonColumn()

	for i, schema := range alternatives(of) {
		c, err := m.columnOf(schema)

		switch {
		case err != nil:
			return nil, err
		case i == 0, common.is(arrow.INT64) && c.is(arrow.FLOAT64):
			common = c
		case !common.equal(c) && (!common.is(arrow.FLOAT64) || !c.is(arrow.INT64)):
			return jsonColumn(), nil
		}
	}

	// The alternatives may have left out one that is null.
	common.noNull = common.noNull && len(combined(of)) == 1

	return common, nil
}

func (c *column) is(id arrow.Type) bool { return c.dataType.ID() == id }

func (c *column) equal(other *column) bool {
	return c.asJSON == other.asJSON && arrow.TypeEqual(c.dataType, other.dataType) &&
		slices.EqualFunc(c.parts, other.parts, (*column).equal)
}

func (m *mapper) listOf(schema *jsonschema.Schema) (*column, error) {
	items := schema.Items2020
	if single, ok := schema.Items.(*jsonschema.Schema); ok {
		items = single
	}

	if _, tuple := schema.Items.([]*jsonschema.Schema); tuple || schema.PrefixItems != nil {
		return jsonColumn(), nil
	}

	item, err := m.columnOf(items)
	if err != nil {
		return nil, err
	}

	return &column{dataType: columns.ListOf(item.dataType), parts: []*column{item}}, nil
}

func (m *mapper) structOf(schema *jsonschema.Schema) (*column, error) {
	names := m.outline.properties(schema)

	switch {
	case len(names) == 0 && !m.invitesOthers(schema, nil), !distinct(names):
		return jsonColumn(), nil
	case len(names) == 0 && schema.AdditionalProperties == nil && schema.PatternProperties == nil:
		return m.commonTo(schema)
	case m.invitesOthers(schema, names):
		return jsonColumn(), nil
	}

	for _, name := range schema.Required {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("at %s/required: %q is not among the properties%s",
				pointerOf(schema), name, suggest.Hint(name, names))
		}
	}

	fields, parts := make([]arrow.Field, len(names)), make([]*column, len(names))

	for i, name := range names {
		part, err := m.columnOf(schema.Properties[name])
		if err != nil {
			return nil, err
		}

		fields[i], parts[i] = columns.Field(name, part.dataType), part
	}

	return &column{dataType: arrow.StructOf(fields...), parts: parts, noNull: schema.Types == nil}, nil
}

// invitesOthers reports whether a schema asks for properties beside the named ones, which a struct would lose.
func (m *mapper) invitesOthers(root *jsonschema.Schema, names []string) bool {
	queue := []*jsonschema.Schema{root}

	for i := 0; i < len(queue); i++ {
		schema := queue[i]

		unevaluated := schema.UnevaluatedProperties
		if schema.AdditionalProperties != nil && schema.AdditionalProperties != false ||
			schema.PatternProperties != nil || unevaluated != nil && (unevaluated.Bool == nil || *unevaluated.Bool) {
			return true
		}

		for name := range schema.Properties {
			if !slices.Contains(names, name) {
				return true
			}
		}

		further := append(combined(schema), schema.Then, schema.Else)
		for _, dependent := range schema.DependentSchemas {
			further = append(further, dependent)
		}

		for _, next := range further {
			if next != nil && !slices.Contains(queue, next) {
				queue = append(queue, next)
			}
		}
	}

	return false
}

// distinct reports whether SQL can tell the names apart.
func distinct(names []string) bool {
	seen := map[string]bool{"": true}

	for _, name := range names {
		if name = strings.ToLower(name); seen[name] {
			return false
		}

		seen[name] = true
	}

	return true
}
