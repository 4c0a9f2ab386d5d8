package compat_test

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/rowmill/rowmill/internal/compat"
)

type object = map[string]any

// dice makes schemas and values out of so few names, numbers and strings that they often meet.
type dice struct {
	*rand.Rand

	// plain leaves out additionalProperties and all that negates, to try the assumption that callers keep to the
	// names that a schema lists. Otherwise each object says what it allows besides, and nothing is assumed.
	plain bool

	// few, if set, chooses the only keywords to use. Those then meet each other far more often than among all.
	few []int
}

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) name() string { return pick(d, "a", "b", "ab") }

func (d dice) number() any { return pick[any](d, -1, -0.5, 0, 0.5, 1, 1.5, 2, 3, 4) }

func (d dice) value(depth int) any {
	switch kind := d.IntN(8); {
	case kind == 0:
		return pick[any](d, nil, true, false)
	case kind < 3:
		return d.number()
	case kind < 5 || depth == 0:
		return pick(d, "", "a", "b", "ab", "ba", "aaa", "A", "1", "a\n", "2024-01-01", "1.2.3.4")
	case kind == 5:
		return many(d.IntN(4), func() any { return d.value(depth - 1) })
	default:
		fields := object{}
		for range d.IntN(4) {
			fields[pick(d, d.name(), d.name(), d.name(), "c")] = d.value(depth - 1)
		}

		return fields
	}
}

func many(count int, one func() any) []any {
	list := make([]any, count)
	for i := range list {
		list[i] = one()
	}

	return list
}

func (d dice) schema(depth int) any {
	if d.IntN(12) == 0 {
		return d.IntN(3) > 0
	}

	schema := object{}
	for range 1 + d.IntN(3) {
		d.addKeyword(schema, depth)
	}

	return schema
}

func (d dice) addKeyword(s object, depth int) {
	inner := func() any { return d.schema(depth - 1) }
	types := func() any { return pick(d, "null", "boolean", "integer", "number", "string", "array", "object") }

	keywords := []func(){
		func() { s["type"] = types() },
		func() { s["type"] = slices.Compact(many(2, types)) },
		func() { s["enum"] = many(1+d.IntN(3), func() any { return d.value(1) }) },
		func() { s["const"] = d.value(0) },
		func() { s[pick(d, "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")] = d.number() },
		func() { s["minimum"], s["maximum"] = d.number(), d.number() },
		func() { s["multipleOf"] = pick[any](d, 0.5, 1, 1.5, 2) },
		func() { s[pick(d, "min", "max")+pick(d, "Length", "Items", "Properties")] = d.IntN(3) },
		func() { s["pattern"] = pick(d, "a", "^a", "a$", "^[ab]*$", "^.+$", "(?i)^a", `\d`, `a\b`) },
		func() { s["format"] = pick(d, "date", "ipv4") },
		func() { s["uniqueItems"] = true },
		func() { s["required"] = []any{d.name()} },
		func() { s["$ref"] = pick(d, "#/$defs/x", "#/$defs/y") },
	}

	if depth > 0 {
		properties := func() { s["properties"] = object{d.name(): inner(), d.name(): inner()} }
		keywords = append(keywords, properties, properties, properties,
			func() { s["items"] = inner() },
			func() { s["prefixItems"] = many(1+d.IntN(2), inner) },
			func() { s[pick(d, "anyOf", "allOf")] = many(1+d.IntN(2), inner) })
	}

	if depth > 0 && !d.plain {
		keywords = append(keywords,
			func() { s["oneOf"] = many(1+d.IntN(3), inner) },
			func() { s["additionalProperties"] = pick(d, inner(), false) },
			func() { s["patternProperties"] = object{pick(d, "^a", "b", "c"): inner()} },
			func() { s[pick(d, "not", "propertyNames", "unevaluatedProperties", "unevaluatedItems")] = inner() },
			func() { s["if"], s[pick(d, "then", "else")] = inner(), inner() },
			func() { s["contains"], s[pick(d, "minContains", "maxContains")] = inner(), d.IntN(3) },
			func() { s["dependentRequired"] = object{d.name(): []any{d.name()}} },
			func() { s["dependentSchemas"] = object{d.name(): inner()} })
	}

	if d.few != nil {
		keywords[pick(d, d.few...)%len(keywords)]()
	} else {
		pick(d, keywords...)()
	}

	if s["properties"] != nil && s["additionalProperties"] == nil && !d.plain {
		s["additionalProperties"] = d.IntN(3) > 0
	}
}

// subschemas lists the schemas that are objects, in a fixed order.
func subschemas(value any) []object {
	schema, ok := value.(object)
	if !ok {
		return nil
	}

	all := []object{schema}

	for _, key := range slices.Sorted(maps.Keys(schema)) {
		switch key {
		case "enum", "const", "dependentRequired":
		case "properties", "patternProperties", "dependentSchemas", "$defs":
			for _, name := range slices.Sorted(maps.Keys(schema[key].(object))) {
				all = append(all, subschemas(schema[key].(object)[name])...)
			}
		default:
			list, _ := schema[key].([]any)
			for _, inner := range append(slices.Clone(list), schema[key]) {
				all = append(all, subschemas(inner)...)
			}
		}
	}

	return all
}

// pair returns a schema of calls with one parameter, and the same after a change or two.
func (d dice) pair(t *testing.T) (before, after object) {
	before = object{"properties": object{"v": d.schema(2)}, "$defs": object{"x": d.schema(2), "y": d.schema(1)}}
	if err := json.Unmarshal(marshal(t, before), &after); err != nil {
		t.Fatal(err)
	}

	for range 1 + d.IntN(2) {
		targets := subschemas(after)[1:]
		if own := subschemas(after["properties"].(object)["v"]); d.IntN(3) > 0 {
			targets = own
		}

		if len(targets) == 0 {
			continue
		}

		target := pick(d, targets...)
		if key := pick(d, append(slices.Sorted(maps.Keys(target)), "")...); key != "additionalProperties" {
			delete(target, key)
		}

		if d.IntN(3) > 0 {
			d.addKeyword(target, 1)
		}
	}

	return before, after
}

func marshal(t *testing.T, value any) []byte {
	t.Helper()

	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}

	return text
}

// validator compiles a schema as it is written, with none of the code under test.
func validator(t *testing.T, schema object) *jsonschema.Schema {
	t.Helper()

	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()

	document, err := jsonschema.UnmarshalJSON(strings.NewReader(string(marshal(t, schema))))
	if err != nil {
		t.Fatal(err)
	}

	if err := compiler.AddResource("test:///schema", document); err != nil {
		t.Fatal(err)
	}

	return compiler.MustCompile("test:///schema")
}

// keptToNames closes each object that lists properties, so that it takes only the calls that the assumption covers.
func keptToNames(schema object) object {
	for _, s := range subschemas(schema) {
		if s["properties"] != nil {
			s["additionalProperties"] = false
		}
	}

	return schema
}

func TestCompatibleMeansThatNoValueIsLost(t *testing.T) {
	rounds := 20_000
	if testing.Short() {
		rounds = 1_000
	}

	fixed := dice{Rand: rand.New(rand.NewPCG(0, 0))}
	values := many(400, func() any { return object{"v": fixed.value(3)} })
	compatible := 0

	for seed := range rounds {
		d := dice{Rand: rand.New(rand.NewPCG(uint64(seed), 1)), plain: seed%4 == 0}
		if seed%3 > 0 {
			first := d.IntN(1000)
			d.few = []int{first, first + 1, d.IntN(1000)}
		}

		inner, outer := d.pair(t)

		if d.IntN(2) == 0 {
			inner, outer = outer, inner
		}

		before, after := compat.Tool{Input: marshal(t, inner)}, compat.Tool{Input: marshal(t, outer)}
		if d.IntN(4) == 0 {
			before, after = compat.Tool{Input: []byte("{}"), Output: after.Input},
				compat.Tool{Input: []byte("{}"), Output: before.Input}
		}

		if len(compat.Compare([]compat.Tool{before}, []compat.Tool{after})) > 0 {
			continue
		}

		compatible++

		if d.plain {
			inner = keptToNames(inner)
		}

		took, takes := validator(t, inner), validator(t, outer)
		if i := slices.IndexFunc(values, func(v any) bool {
			return took.Validate(v) == nil && takes.Validate(v) != nil
		}); i >= 0 {
			t.Errorf("seed %d: %s meets\n%s\nand not\n%s", seed, marshal(t, values[i]), marshal(t, inner), marshal(t, outer))
		}
	}

	t.Logf("%d of %d pairs were compatible", compatible, rounds)

	if compatible < rounds/3 {
		t.Error("too few pairs were compatible for the test to mean much")
	}
}
